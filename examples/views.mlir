// Three views of one 4 x 6 image. None of them copies an element.
func.func @views(%image: memref<4x6xf32>) {
  %turned = memref.transpose %image (i, j) -> (j, i)
      : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  %flipped = memref.subview %turned[5, 0] [3, 4] [-2, 1]
      : memref<6x4xf32, strided<[1, 6]>> to memref<3x4xf32, strided<[-2, 6], offset: 5>>
  %windows = memref.reinterpret_cast %image to offset: [6], sizes: [4, 3], strides: [1, 1]
      : memref<4x6xf32> to memref<4x3xf32, strided<[1, 1], offset: 6>>
  return
}
