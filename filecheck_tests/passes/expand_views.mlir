// RUN: xdsl-opt -f memref-ext -p memref-ext-expand-views %s | filecheck %s

// CHECK-LABEL: @chain
// CHECK-NEXT:    %0, %1, %2, %3, %4, %5 = memref.extract_strided_metadata %m
// CHECK-NEXT:    %[[VIEW:\w+]] = memref.reinterpret_cast %0 to offset: [8], sizes: [2, 2, 4], strides: [4, 8, 1]
// CHECK-NEXT:    func.return %[[VIEW]]
func.func @chain(%m: memref<4x8xf32>) -> memref<2x2x4xf32, strided<[4, 8, 1], offset: 8>> {
  %rows = memref.subview %m[1, 0] [2, 8] [1, 1] : memref<4x8xf32> to memref<2x8xf32, strided<[8, 1], offset: 8>>
  %flat = memref.collapse_shape %rows [[0, 1]] : memref<2x8xf32, strided<[8, 1], offset: 8>> into memref<16xf32, strided<[1], offset: 8>>
  %cube = memref.expand_shape %flat [[0, 1, 2]] output_shape [2, 2, 4] : memref<16xf32, strided<[1], offset: 8>> into memref<2x2x4xf32, strided<[8, 4, 1], offset: 8>>
  %t = memref.transpose %cube (i, j, k) -> (j, i, k) : memref<2x2x4xf32, strided<[8, 4, 1], offset: 8>> to memref<2x2x4xf32, strided<[4, 8, 1], offset: 8>>
  return %t : memref<2x2x4xf32, strided<[4, 8, 1], offset: 8>>
}

// A unit axis that is known only at run time does not give the stride.
// CHECK-LABEL: @run_time_unit_axis
// CHECK:         %[[STRIDE:\w+]] = arith.select
// CHECK:         memref.reinterpret_cast {{.*}} strides: [%[[STRIDE]]]
func.func @run_time_unit_axis(%m: memref<?x?xf32, strided<[?, ?]>>) -> memref<?xf32, strided<[?]>> {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32, strided<[?, ?]>> into memref<?xf32, strided<[?]>>
  return %flat : memref<?xf32, strided<[?]>>
}

// CHECK-LABEL: @reshape
// CHECK:         %[[ENTRY:\w+]] = memref.load %shape
// CHECK-NEXT:    %[[SIZE:\w+]] = arith.index_cast %[[ENTRY]] : i32 to index
// CHECK-NEXT:    memref.reinterpret_cast {{.*}} sizes: [3, %[[SIZE]]], strides: [%[[SIZE]], 1]
func.func @reshape(%m: memref<?xf32>, %shape: memref<2xi32>) -> memref<3x?xf32> {
  %r = memref.reshape %m(%shape) : (memref<?xf32>, memref<2xi32>) -> memref<3x?xf32>
  return %r : memref<3x?xf32>
}

// CHECK-LABEL: @linalg_reshape
// CHECK:         memref.reinterpret_cast {{.*}} sizes: [12], strides: [1] : memref<f32> to memref<12xf32>
func.func @linalg_reshape(%m: memref<3x4xf32>) -> memref<12xf32> {
  %r = linalg.reshape %m [affine_map<(i, j) -> (i, j)>] : memref<3x4xf32> into memref<12xf32>
  return %r : memref<12xf32>
}

// CHECK-LABEL: @kept
// CHECK-NEXT:    memref.view %bytes
// CHECK-NEXT:    memref.cast
// CHECK-NEXT:    memref.reshape
// CHECK-NEXT:    memref.reinterpret_cast %bytes
// CHECK-NEXT:    func.return
func.func @kept(%bytes: memref<64xi8>, %at: index, %shape: memref<1xindex>) -> (memref<?xf32>, memref<2xi8>) {
  %floats = memref.view %bytes[%at][] : memref<64xi8> to memref<4xf32>
  %any = memref.cast %floats : memref<4xf32> to memref<*xf32>
  %r = memref.reshape %any(%shape) : (memref<*xf32>, memref<1xindex>) -> memref<?xf32>
  %two = memref.reinterpret_cast %bytes to offset: [0], sizes: [2], strides: [1] : memref<64xi8> to memref<2xi8>
  return %r, %two : memref<?xf32>, memref<2xi8>
}
