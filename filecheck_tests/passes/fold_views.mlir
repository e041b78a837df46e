// RUN: xdsl-opt -f memref-ext -p memref-ext-fold-views %s | filecheck %s

// CHECK-LABEL: @subview_and_transpose
// CHECK-NEXT:    %[[ONE:\w+]] = arith.constant 1
// CHECK-NEXT:    %[[ROW:\w+]] = arith.addi %j, %[[ONE]]
// CHECK-NEXT:    %[[COLUMN:\w+]] = arith.addi {{%i, %at|%at, %i}}
// CHECK-NEXT:    memref.load %m[%[[ROW]], %[[COLUMN]]]
func.func @subview_and_transpose(%m: memref<8x8xf32>, %at: index, %i: index, %j: index) -> f32 {
  %s = memref.subview %m[1, %at] [4, 2] [1, 1] : memref<8x8xf32> to memref<4x2xf32, strided<[8, 1], offset: ?>>
  %t = memref.transpose %s (i, j) -> (j, i) : memref<4x2xf32, strided<[8, 1], offset: ?>> to memref<2x4xf32, strided<[1, 8], offset: ?>>
  %x = memref.load %t[%i, %j] : memref<2x4xf32, strided<[1, 8], offset: ?>>
  return %x : f32
}

// CHECK-LABEL: @affine_stays_affine
// CHECK-NEXT:    affine.for %i
// CHECK-NEXT:      affine.store %x, %m[%i * 4 + 1]
func.func @affine_stays_affine(%m: memref<12xf32>, %x: f32) {
  %e = memref.expand_shape %m [[0, 1]] output_shape [3, 4] : memref<12xf32> into memref<3x4xf32>
  affine.for %i = 0 to 3 {
    affine.store %x, %e[%i, 1] : memref<3x4xf32>
  }
  return
}

// A product of two unknowns is not affine.
// CHECK-LABEL: @run_time_step
// CHECK:         %[[INDEX:\w+]] = arith.muli
// CHECK-NEXT:    memref.store %x, %m[%[[INDEX]]]
func.func @run_time_step(%m: memref<12xf32>, %step: index, %x: f32) {
  %s = memref.subview %m[0] [3] [%step] : memref<12xf32> to memref<3xf32, strided<[?]>>
  affine.for %i = 0 to 3 {
    affine.store %x, %s[%i] : memref<3xf32, strided<[?]>>
  }
  return
}

// CHECK-LABEL: @merged_axes_need_no_division
// CHECK-NOT:     {{div|rem|mod}}
// CHECK:         %[[FLAT:\w+]] = memref.reinterpret_cast %m to offset: [0], sizes: [%{{\w+}}], strides: [1]
// CHECK-NEXT:    memref.load %[[FLAT]][%i]
func.func @merged_axes_need_no_division(%m: memref<?x6xf32>, %i: index) -> f32 {
  %c = memref.collapse_shape %m [[0, 1]] : memref<?x6xf32> into memref<?xf32>
  %x = memref.load %c[%i] : memref<?xf32>
  return %x : f32
}

// CHECK-LABEL: @loop_bounds_split_the_index
// CHECK:           affine.store %x, %m[%i, %j]
func.func @loop_bounds_split_the_index(%m: memref<3x4xf32>, %x: f32) {
  %c = memref.collapse_shape %m [[0, 1]] : memref<3x4xf32> into memref<12xf32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      affine.store %x, %c[%i * 4 + %j] : memref<12xf32>
    }
  }
  return
}

// CHECK-LABEL: @quotient_and_remainder_cancel
// CHECK-NEXT:    affine.load %m[%i]
func.func @quotient_and_remainder_cancel(%m: memref<12xf32>, %i: index) -> f32 {
  %e = memref.expand_shape %m [[0, 1]] output_shape [3, 4] : memref<12xf32> into memref<3x4xf32>
  %x = affine.load %e[%i floordiv 4, %i mod 4] : memref<3x4xf32>
  return %x : f32
}

// The buffer may be larger than the argument, and the element type changes at `memref.view`.
// CHECK-LABEL: @kept
// CHECK:         memref.load %wide[%i]
// CHECK-NEXT:    memref.load %floats[%i]
func.func @kept(%m: memref<4xf32>, %bytes: memref<64xi8>, %i: index) -> (f32, f32) {
  %wide = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<4xf32> to memref<8xf32>
  %floats = memref.view %bytes[%i][] : memref<64xi8> to memref<4xf32>
  %x = memref.load %wide[%i] : memref<8xf32>
  %y = memref.load %floats[%i] : memref<4xf32>
  return %x, %y : f32, f32
}
