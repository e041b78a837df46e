// 3x3 convolution weights, (out, in, 3, 3) -> (3, 3, in, out).
!oihw = memref<?x?x3x3xf32>
!hwio = memref<3x3x?x?xf32>
func.func @kernel(%a: !oihw, %out: !hwio) {
  %x = memref.collapse_shape %a [[0], [1], [2, 3]] : !oihw into memref<?x?x9xf32>
  %y = memref.collapse_shape %out [[0, 1], [2], [3]] : !hwio into memref<9x?x?xf32>
  linalg.transpose ins(%x : memref<?x?x9xf32>) outs(%y : memref<9x?x?xf32>) permutation = [2, 1, 0]
  return
}
