// RUN: xdsl-opt -f memref-ext %s -p canonicalize,memref-ext-verify | filecheck %s

!u = memref<*xf32>

// CHECK-LABEL: @load_comes_before_the_overwrite
// CHECK: %[[SIZE:.*]] = memref.load %shape
// CHECK-NEXT: memref.store
// CHECK-NEXT: return %[[SIZE]]
func.func @load_comes_before_the_overwrite(%m: !u, %shape: memref<?xindex>) -> index {
  %three = arith.constant 3 : index
  %r = memref.reshape %m(%shape) : (!u, memref<?xindex>) -> !u
  memref.store %three, %shape[%three] : memref<?xindex>
  %size = memref.dim %r, %three : !u
  return %size : index
}

// CHECK-LABEL: @late_index_and_narrow_shape
// CHECK-NEXT: %axis = arith.addi
// CHECK-NEXT: memref.load %shape[%axis]
// CHECK-NEXT: arith.index_cast {{.*}} : i32 to index
func.func @late_index_and_narrow_shape(%m: !u, %shape: memref<?xi32>, %i: index, %j: index) -> index {
  %r = memref.reshape %m(%shape) : (!u, memref<?xi32>) -> !u
  %axis = arith.addi %i, %j : index
  %size = memref.dim %r, %axis : !u
  return %size : index
}

// CHECK-LABEL: @late_index_after_an_overwrite_stays
// CHECK: memref.dim %r, %axis
func.func @late_index_after_an_overwrite_stays(%m: !u, %shape: memref<?xindex>, %i: index) -> index {
  %r = memref.reshape %m(%shape) : (!u, memref<?xindex>) -> !u
  memref.store %i, %shape[%i] : memref<?xindex>
  %axis = arith.muli %i, %i : index
  %size = memref.dim %r, %axis : !u
  return %size : index
}

// CHECK-LABEL: @guarded_dim_stays
// CHECK-NOT: memref.load
// CHECK: %rank = memref.dim %shape
// CHECK: scf.if
// CHECK-NEXT: memref.dim %r, %three
func.func @guarded_dim_stays(%m: !u, %shape: memref<?xindex>) -> index {
  %three = arith.constant 3 : index
  %r = memref.reshape %m(%shape) : (!u, memref<?xindex>) -> !u
  %rank = memref.rank %r : !u
  %has_axis = arith.cmpi slt, %three, %rank : index
  %size = scf.if %has_axis -> (index) {
    %known = memref.dim %r, %three : !u
    scf.yield %known : index
  } else {
    scf.yield %three : index
  }
  return %size : index
}

// CHECK-LABEL: @dim_through_views
// CHECK-NEXT: arith.muli
// CHECK-NEXT: return
func.func @dim_through_views(%a: index, %b: index) -> index {
  %zero = arith.constant 0 : index
  %m = memref.alloc(%a, %b) : memref<?x?xf32>
  %t = memref.transpose %m (i, j) -> (j, i) : memref<?x?xf32> to memref<?x?xf32, strided<[1, ?]>>
  %flat = memref.collapse_shape %t [[0, 1]] : memref<?x?xf32, strided<[1, ?]>> into memref<?xf32, strided<[?]>>
  %u = memref.cast %flat : memref<?xf32, strided<[?]>> to !u
  %size = memref.dim %u, %zero : !u
  memref.dealloc %m : memref<?x?xf32>
  return %size : index
}

// CHECK-LABEL: @dim_skips_dropped_axes
// CHECK-NEXT: return %n
func.func @dim_skips_dropped_axes(%m: memref<4x8xf32>, %n: index) -> index {
  %zero = arith.constant 0 : index
  %row = memref.subview %m[0, 0] [1, %n] [1, 1] : memref<4x8xf32> to memref<?xf32, strided<[1]>>
  %size = memref.dim %row, %zero : memref<?xf32, strided<[1]>>
  return %size : index
}

// CHECK-LABEL: @dim_past_the_rank_stays
// CHECK: memref.dim %m, %minus
func.func @dim_past_the_rank_stays(%m: memref<4x8xf32>) -> index {
  %minus = arith.constant -1 : index
  %size = memref.dim %m, %minus : memref<4x8xf32>
  return %size : index
}

// CHECK-LABEL: @rank_and_metadata
// CHECK-NEXT: %[[RANK:.*]] = arith.constant 1
// CHECK-NEXT: %[[STEP:.*]] = arith.constant 3
// CHECK-NEXT: return %[[RANK]], %[[STEP]]
func.func @rank_and_metadata(%m: memref<?xf32, strided<[3]>>) -> (index, index) {
  %u = memref.cast %m : memref<?xf32, strided<[3]>> to !u
  %rank = memref.rank %u : !u
  %base, %offset, %n, %step = memref.extract_strided_metadata %m
    : memref<?xf32, strided<[3]>> -> memref<f32>, index, index, index
  return %rank, %step : index, index
}
