// RUN: xdsl-opt -f memref-ext %s --split-input-file --verify-diagnostics | filecheck %s

func @f(%m: memref<f32>) {
  // CHECK: error: 'linalg.reshape' op expected non-zero memref ranks
  %0 = linalg.reshape %m [()->(0)] : memref<f32> into memref<f32>
}

// -----

func @f(%m: memref<?x?x?xf32>) {
  // CHECK: error: 'linalg.reshape' op expected rank of the result view(2) to be the number of reassociation maps(1)
  %0 = linalg.reshape %m [(i, j, k) -> (i, j)] : memref<?x?x?xf32> into memref<?x?xf32, offset: 0, strides: [?, 1]>
}

// -----

func @f(%m: memref<?x?x?xf32>) {
  // CHECK: error: 'linalg.reshape' op expected reassociation map #0 of same rank as source memref(3), but got 1
  %0 = linalg.reshape %m [(i) -> (i), (i, j, k) -> (k)] : memref<?x?x?xf32> into memref<?x?xf32, offset: 0, strides: [?, 1]>
}

// -----

func @f(%m: memref<?x?x?xf32>) {
  // CHECK: error: 'linalg.reshape' op expected reassociation map #1 to be valid and contiguous
  %0 = linalg.reshape %m [(i, j, k) -> (i, j), (i, j, k) -> (k, j)] : memref<?x?x?xf32> into memref<?x?xf32, offset: 0, strides: [?, 1]>
}

// -----

func.func @f(%m: memref<2x3x4xf32, strided<[24, 8, 1]>>) {
  // CHECK: error: 'linalg.reshape' op axes [0, 1, 2] are not contiguous: axis 0 has stride 24, but needs 12
  %0 = linalg.reshape %m [(i, j, k) -> (i, j, k)] : memref<2x3x4xf32, strided<[24, 8, 1]>> into memref<24xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32, strided<[6, 2]>>) {
  // CHECK: error: 'linalg.reshape' op expected result type 'memref<6xf32, strided<[2]>>', but got 'memref<6xf32, strided<[6]>>'
  %0 = linalg.reshape %m [(i, j) -> (i, j)] : memref<2x3xf32, strided<[6, 2]>> into memref<6xf32, strided<[6]>>
  return
}

// -----

func.func @f(%m: memref<?xf32>) {
  // CHECK: error: 'linalg.reshape' op expected at most one dynamic size in reassociation map #0, but got 2
  %0 = linalg.reshape %m [(i, j) -> (i, j)] : memref<?xf32> into memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // CHECK: error: 'memref.cast' op cannot cast 'memref<4xf32>' to 'memref<5xf32>'
  %0 = memref.cast %m : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // CHECK: error: 'memref.cast' op cannot change the element type: expected result type 'memref<*xf32>'
  %0 = memref.cast %m : memref<4xf32> to memref<*xi32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // CHECK: error: 'memref.cast' op cannot change the memory space: expected result type 'memref<?xf32>'
  %0 = memref.cast %m : memref<4xf32> to memref<?xf32, 1>
  return
}

// -----

func.func @f(%m: memref<*xf32>) {
  // CHECK: error: 'memref.cast' op cannot cast an unranked memref to an unranked memref
  %0 = memref.cast %m : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // CHECK: error: 'memref.collapse_shape' op expected result type 'memref<8xf32>', but got 'memref<9xf32>'
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32> into memref<9xf32>
  return
}

// -----

func.func @f(%m: memref<2x4x2xf32>) {
  // CHECK: error: 'memref.collapse_shape' op expected reassociation group #1 to be valid and contiguous
  %0 = memref.collapse_shape %m [[0], [2, 1]] : memref<2x4x2xf32> into memref<2x8xf32>
  return
}

// -----

func.func @f(%m: memref<2x1xf32>) {
  // CHECK: error: 'memref.collapse_shape' op expected only axes of size 1 to or from rank 0
  %0 = memref.collapse_shape %m [] : memref<2x1xf32> into memref<f32>
  return
}

// -----

func.func @f(%m: memref<4294967296x4294967296xi8>) {
  // CHECK: error: 'memref.collapse_shape' op sizes [4294967296, 4294967296] overflow
  %0 = memref.collapse_shape %m [[0, 1]] : memref<4294967296x4294967296xi8> into memref<0xi8>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // CHECK: error: 'memref.expand_shape' op sizes do not match: 'memref<3x3xf32>' expands 'memref<9xf32>'
  %0 = memref.expand_shape %m [[0, 1]] output_shape [3, 3] : memref<8xf32> into memref<3x3xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // CHECK: error: 'memref.expand_shape' op expected 2 output_shape values, one for each result axis, but got 1
  %0 = memref.expand_shape %m [[0, 1]] output_shape [8] : memref<8xf32> into memref<2x4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // CHECK: error: 'memref.subview' op expected result type 'memref<3xf32, strided<[2], offset: 2>>'
  %0 = memref.subview %m[2] [3] [2] : memref<8xf32> to memref<3xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // CHECK: error: 'memref.subview' op slice reaches index 9, which is out of bounds for axis 0 of size 8
  %0 = memref.subview %m[6] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 6>>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // CHECK: error: 'memref.subview' op expected offsets to be non-negative, but got -1
  %0 = memref.subview %m[-1] [4] [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %i: index) {
  // CHECK: error: 'memref.reinterpret_cast' op expected result type 'memref<4xf32, strided<[1], offset: ?>>'
  %0 = memref.reinterpret_cast %m to offset: [%i], sizes: [4], strides: [1] : memref<8xf32> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // CHECK: error: 'memref.transpose' op expected result type 'memref<3x2xf32, strided<[1, 3]>>'
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // CHECK: error: 'memref.transpose' op expected a permutation of the source's 2 axes, but got [0, 0]
  %0 = memref.transpose %m (i, j) -> (i, i) : memref<2x3xf32> to memref<2x2xf32>
  return
}

// -----

func.func @f(%m: memref<10xf32>, %s: memref<2xindex>) {
  // CHECK: error: 'memref.reshape' op element counts differ: cannot reshape 10 elements to [3, 4], which has 12
  %0 = memref.reshape %m(%s) : (memref<10xf32>, memref<2xindex>) -> memref<3x4xf32>
  return
}

// -----

func.func @f(%m: memref<10xf32>, %s: memref<2xindex>) {
  // CHECK: error: 'memref.reshape' op expected a result of rank 2, the shape's static length
  %0 = memref.reshape %m(%s) : (memref<10xf32>, memref<2xindex>) -> memref<*xf32>
  return
}

// -----

func.func @f(%m: memref<6xf32, strided<[2]>>, %s: memref<2xindex>) {
  // CHECK: error: 'memref.reshape' op expected the identity layout in the source type
  %0 = memref.reshape %m(%s) : (memref<6xf32, strided<[2]>>, memref<2xindex>) -> memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<64xi8>, %i: index) {
  // CHECK: error: 'memref.view' op expected 1 size operands for 'memref<?xf32>', but got 0
  %0 = memref.view %m[%i][] : memref<64xi8> to memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %i: index) {
  // CHECK: error: 'memref.dim' op expected a memref that has an axis
  %0 = memref.dim %m, %i : memref<f32>
  return
}
