// Each 3-vector of an (h, w, 3) point map times one 3x3 matrix.
!map = memref<?x?x3xf32>
!points = memref<?x3xf32>
!turned = memref<3x3xf32, strided<[1, 3]>>
func.func @kernel(%a: !map, %matrix: memref<3x3xf32>, %out: !map) {
  %zero = arith.constant 0.0 : f32
  %x = memref.collapse_shape %a [[0, 1], [2]] : !map into !points
  %y = memref.collapse_shape %out [[0, 1], [2]] : !map into !points
  %t = memref.transpose %matrix (i, j) -> (j, i) : memref<3x3xf32> to !turned
  linalg.fill ins(%zero : f32) outs(%y : !points)
  linalg.matmul ins(%x, %t : !points, !turned) outs(%y : !points)
  return
}
