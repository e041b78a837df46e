// RUN: xdsl-opt -f memref-ext %s -p canonicalize,memref-ext-verify | filecheck %s

!any = memref<?xf32, strided<[?], offset: ?>>

// CHECK-LABEL: @subview
// CHECK-NEXT: memref.subview %m[6] [3] [-2] : memref<8xf32> to memref<3xf32, strided<[-2], offset: 6>>
func.func @subview(%m: memref<8xf32>) -> !any {
  %offset = arith.constant 6 : index
  %size = arith.constant 3 : index
  %step = arith.constant -2 : index
  %s = memref.subview %m[%offset] [%size] [%step] : memref<8xf32> to !any
  return %s : !any
}

// CHECK-LABEL: @out_of_range_stays_dynamic
// CHECK: memref.subview %m[%eight] [8] [1]
// CHECK: memref.subview %m[%minus] [%minus] [-1]
func.func @out_of_range_stays_dynamic(%m: memref<8xf32>) -> (!any, !any) {
  %one = arith.constant 1 : index
  %eight = arith.constant 8 : index
  %minus = arith.constant -1 : index
  %a = memref.subview %m[%eight] [%eight] [%one] : memref<8xf32> to !any
  %b = memref.subview %m[%minus] [%minus] [%minus] : memref<8xf32> to !any
  return %a, %b : !any, !any
}

// CHECK-LABEL: @reinterpret_cast
// CHECK-NEXT: memref.reinterpret_cast %m to offset: [2], sizes: [%n], strides: [2]
func.func @reinterpret_cast(%m: memref<8xf32>, %n: index) -> !any {
  %two = arith.constant 2 : index
  %r = memref.reinterpret_cast %m to offset: [%two], sizes: [%n], strides: [%two] : memref<8xf32> to !any
  return %r : !any
}

// The cast keeps the check of the element count.
// CHECK-LABEL: @expand_shape
// CHECK-NEXT: memref.cast %m : memref<?xf32> to memref<6xf32>
// CHECK-NEXT: output_shape [2, 3] : memref<6xf32> into memref<2x3xf32>
func.func @expand_shape(%m: memref<?xf32>) -> memref<?x3xf32> {
  %two = arith.constant 2 : index
  %e = memref.expand_shape %m [[0, 1]] output_shape [%two, 3] : memref<?xf32> into memref<?x3xf32>
  return %e : memref<?x3xf32>
}

// CHECK-LABEL: @view
// CHECK-NEXT: memref.view %m[%n][%n] : memref<?xi8> to memref<2x?xf32>
func.func @view(%m: memref<?xi8>, %n: index) -> memref<?x?xf32> {
  %two = arith.constant 2 : index
  %v = memref.view %m[%n][%two, %n] : memref<?xi8> to memref<?x?xf32>
  return %v : memref<?x?xf32>
}
