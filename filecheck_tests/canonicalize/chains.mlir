// RUN: xdsl-opt -f memref-ext %s -p canonicalize,memref-ext-verify | filecheck %s

!any = memref<?xf32, strided<[?], offset: ?>>
!four = memref<4xf32, strided<[?], offset: ?>>

// CHECK-LABEL: @views_that_change_nothing
// CHECK-NEXT: return %m
func.func @views_that_change_nothing(%m: !any) -> !any {
  %zero = arith.constant 0 : index
  %size = memref.dim %m, %zero : !any
  %s = memref.subview %m[0] [%size] [1] : !any to !any
  %t = memref.transpose %s (i) -> (i) : !any to !any
  %base, %offset, %n, %step = memref.extract_strided_metadata %t : !any -> memref<f32>, index, index, index
  %r = memref.reinterpret_cast %base to offset: [%offset], sizes: [%n], strides: [%step] : memref<f32> to !any
  return %r : !any
}

// CHECK-LABEL: @offset_counts_from_the_base
// CHECK-NEXT: memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [1] : memref<8xf32>
func.func @offset_counts_from_the_base(%m: memref<8xf32>) -> memref<4xf32> {
  %s = memref.subview %m[4] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 4>>
  %r = memref.reinterpret_cast %s to offset: [0], sizes: [4], strides: [1]
    : memref<4xf32, strided<[1], offset: 4>> to memref<4xf32>
  return %r : memref<4xf32>
}

// CHECK-LABEL: @moved_base_stays
// CHECK-NEXT: %flat = memref.reshape %u
// CHECK-NEXT: memref.reinterpret_cast %flat
func.func @moved_base_stays(%u: memref<*xf32>, %shape: memref<1xindex>) -> memref<4xf32> {
  %flat = memref.reshape %u(%shape) : (memref<*xf32>, memref<1xindex>) -> memref<?xf32>
  %r = memref.reinterpret_cast %flat to offset: [0], sizes: [4], strides: [1] : memref<?xf32> to memref<4xf32>
  return %r : memref<4xf32>
}

// CHECK-LABEL: @subview_of_subview
// CHECK-NEXT: memref.subview %m[%i, 15] [1, 4] [1, -4] : memref<8x16xf32> to memref<4xf32, strided<[-4], offset: ?>>
func.func @subview_of_subview(%m: memref<8x16xf32>, %i: index) -> memref<4xf32, strided<[-4], offset: ?>> {
  %row = memref.subview %m[%i, 1] [1, 8] [1, 2] : memref<8x16xf32> to memref<8xf32, strided<[2], offset: ?>>
  %s = memref.subview %row[7] [4] [-2] : memref<8xf32, strided<[2], offset: ?>> to memref<4xf32, strided<[-4], offset: ?>>
  return %s : memref<4xf32, strided<[-4], offset: ?>>
}

// CHECK-LABEL: @subview_within_loop_bounds
// CHECK: scf.for
// CHECK: memref.subview %m
// CHECK-NOT: memref.subview
func.func @subview_within_loop_bounds(%m: !any, %start: index, %out: !four) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %five = arith.constant 5 : index
  %tile = memref.subview %m[%start] [8] [1] : !any to memref<8xf32, strided<[?], offset: ?>>
  scf.for %i = %zero to %five step %one {
    %s = memref.subview %tile[%i] [4] [1] : memref<8xf32, strided<[?], offset: ?>> to !four
    memref.copy %s, %out : !four to !four
  }
  return
}

// CHECK-LABEL: @subview_that_may_leave_its_source_stays
// CHECK-NEXT: %tile = memref.subview %m
// CHECK-NEXT: memref.subview %tile[%i]
func.func @subview_that_may_leave_its_source_stays(%m: !any, %i: index) -> !four {
  %tile = memref.subview %m[2] [8] [1] : !any to memref<8xf32, strided<[?], offset: ?>>
  %s = memref.subview %tile[%i] [4] [1] : memref<8xf32, strided<[?], offset: ?>> to !four
  return %s : !four
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: memref.transpose %m (d0, d1, d2) -> (d1, d2, d0)
func.func @transposes(%m: memref<2x3x4xf32>) -> memref<3x4x2xf32, strided<[4, 1, 12]>> {
  %a = memref.transpose %m (i, j, k) -> (j, i, k) : memref<2x3x4xf32> to memref<3x2x4xf32, strided<[4, 12, 1]>>
  %b = memref.transpose %a (i, j, k) -> (i, k, j)
    : memref<3x2x4xf32, strided<[4, 12, 1]>> to memref<3x4x2xf32, strided<[4, 1, 12]>>
  return %b : memref<3x4x2xf32, strided<[4, 1, 12]>>
}

// CHECK-LABEL: @collapses
// CHECK-NEXT: memref.collapse_shape %m {{\[}}[0, 1, 2]]
func.func @collapses(%m: memref<2x3x4xf32>) -> memref<24xf32> {
  %a = memref.collapse_shape %m [[0], [1, 2]] : memref<2x3x4xf32> into memref<2x12xf32>
  %b = memref.collapse_shape %a [[0, 1]] : memref<2x12xf32> into memref<24xf32>
  return %b : memref<24xf32>
}

// CHECK-LABEL: @expands_and_collapses
// CHECK-NEXT: %b = memref.expand_shape %m {{\[}}[0, 1, 2]] output_shape [%n, 3, 4]
// CHECK-NEXT: return %b, %m
func.func @expands_and_collapses(%m: memref<?xf32>, %n: index) -> (memref<?x3x4xf32>, memref<?xf32>) {
  %a = memref.expand_shape %m [[0, 1]] output_shape [%n, 12] : memref<?xf32> into memref<?x12xf32>
  %b = memref.expand_shape %a [[0], [1, 2]] output_shape [%n, 3, 4] : memref<?x12xf32> into memref<?x3x4xf32>
  %c = memref.collapse_shape %b [[0, 1, 2]] : memref<?x3x4xf32> into memref<?xf32>
  return %b, %c : memref<?x3x4xf32>, memref<?xf32>
}

// CHECK-LABEL: @expand_of_collapse
// CHECK-NEXT: %flat = memref.collapse_shape %m {{\[}}[0, 1, 2]]
// CHECK-NEXT: %a = memref.collapse_shape %m {{\[}}[0, 1], [2]]
// CHECK-NEXT: %b = memref.expand_shape %flat
func.func @expand_of_collapse(%m: memref<2x3x4xf32>) -> (memref<6x4xf32>, memref<4x6xf32>) {
  %flat = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x4xf32> into memref<24xf32>
  %a = memref.expand_shape %flat [[0, 1]] output_shape [6, 4] : memref<24xf32> into memref<6x4xf32>
  %b = memref.expand_shape %flat [[0, 1]] output_shape [4, 6] : memref<24xf32> into memref<4x6xf32>
  return %a, %b : memref<6x4xf32>, memref<4x6xf32>
}

// The types agree, but the sizes need not.
// CHECK-LABEL: @other_dynamic_sizes_stay
// CHECK-NEXT: memref.collapse_shape
// CHECK-NEXT: memref.expand_shape
func.func @other_dynamic_sizes_stay(%m: memref<?x?xf32>, %n: index) -> memref<?x?xf32> {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %e = memref.expand_shape %flat [[0, 1]] output_shape [%n, %n] : memref<?xf32> into memref<?x?xf32>
  return %e : memref<?x?xf32>
}
