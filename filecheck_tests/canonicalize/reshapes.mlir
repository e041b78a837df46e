// RUN: xdsl-opt -f memref-ext %s -p canonicalize,memref-ext-verify | filecheck %s

// CHECK-LABEL: @linalg_collapse
// CHECK-NEXT: memref.collapse_shape %m {{\[}}[0, 1], [2]] : memref<?x?x4xf32> into memref<?x4xf32>
func.func @linalg_collapse(%m: memref<?x?x4xf32>) -> memref<?x4xf32> {
  %r = linalg.reshape %m [(i, j, k) -> (i, j), (i, j, k) -> (k)] : memref<?x?x4xf32> into memref<?x4xf32>
  return %r : memref<?x4xf32>
}

// CHECK-LABEL: @linalg_expand
// CHECK: memref.dim %m
// CHECK: %[[ROWS:.*]] = arith.divui
// CHECK: memref.expand_shape %m {{\[}}[0, 1]] output_shape [%[[ROWS]], 3]
func.func @linalg_expand(%m: memref<?xf32>) -> memref<?x3xf32> {
  %r = linalg.reshape %m [(i, j) -> (i, j)] : memref<?xf32> into memref<?x3xf32>
  return %r : memref<?x3xf32>
}

memref.global "private" constant @fixed : memref<2xi32> = dense<[4, 3]>
memref.global "private" @mutable : memref<2xi32> = dense<[4, 3]>

// CHECK-LABEL: @global_shapes
// CHECK-NEXT: memref.expand_shape %m {{\[}}[0, 1]] output_shape [4, 3]
// CHECK: memref.reshape %m(%mutable)
func.func @global_shapes(%m: memref<12xf32>) -> (memref<?x?xf32>, memref<?x?xf32>) {
  %fixed = memref.get_global @fixed : memref<2xi32>
  %a = memref.reshape %m(%fixed) : (memref<12xf32>, memref<2xi32>) -> memref<?x?xf32>
  %mutable = memref.get_global @mutable : memref<2xi32>
  %b = memref.reshape %m(%mutable) : (memref<12xf32>, memref<2xi32>) -> memref<?x?xf32>
  return %a, %b : memref<?x?xf32>, memref<?x?xf32>
}

// The second shape has too many elements, which is left for run time to report.
// CHECK-LABEL: @stored_shapes
// CHECK: memref.collapse_shape %m {{\[}}[0, 1]]
// CHECK: %b = memref.reshape %m(%shape)
func.func @stored_shapes(%m: memref<3x4xf32>) -> (memref<?xf32>, memref<?xf32>) {
  %zero = arith.constant 0 : index
  %right = arith.constant 12 : index
  %wrong = arith.constant 13 : index
  %shape = memref.alloca() : memref<1xindex>
  memref.store %right, %shape[%zero] : memref<1xindex>
  %a = memref.reshape %m(%shape) : (memref<3x4xf32>, memref<1xindex>) -> memref<?xf32>
  memref.store %wrong, %shape[%zero] : memref<1xindex>
  %b = memref.reshape %m(%shape) : (memref<3x4xf32>, memref<1xindex>) -> memref<?xf32>
  return %a, %b : memref<?xf32>, memref<?xf32>
}

func.func private @change(memref<1xindex>)

// CHECK-LABEL: @shape_that_escapes
// CHECK: memref.reshape %m(%shape) : {{.*}} -> memref<?xf32>
func.func @shape_that_escapes(%m: memref<?x4xf32>) -> memref<?xf32> {
  %zero = arith.constant 0 : index
  %size = arith.constant 12 : index
  %shape = memref.alloca() : memref<1xindex>
  memref.store %size, %shape[%zero] : memref<1xindex>
  func.call @change(%shape) : (memref<1xindex>) -> ()
  %r = memref.reshape %m(%shape) : (memref<?x4xf32>, memref<1xindex>) -> memref<?xf32>
  return %r : memref<?xf32>
}

// CHECK-LABEL: @unranked_source
// CHECK: memref.reshape %u(%fixed) : (memref<*xf32>, memref<2xi32>) -> memref<4x3xf32>
func.func @unranked_source(%u: memref<*xf32>) -> memref<?x?xf32> {
  %fixed = memref.get_global @fixed : memref<2xi32>
  %r = memref.reshape %u(%fixed) : (memref<*xf32>, memref<2xi32>) -> memref<?x?xf32>
  return %r : memref<?x?xf32>
}

// A ranked result would have another base pointer.
// CHECK-LABEL: @unranked_result_stays
// CHECK: memref.reshape %u(%shape) : {{.*}} -> memref<*xf32>
func.func @unranked_result_stays(%u: memref<*xf32>) -> memref<*xf32> {
  %fixed = memref.get_global @fixed : memref<2xi32>
  %shape = memref.cast %fixed : memref<2xi32> to memref<?xi32>
  %r = memref.reshape %u(%shape) : (memref<*xf32>, memref<?xi32>) -> memref<*xf32>
  return %r : memref<*xf32>
}
