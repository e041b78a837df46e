// Turns an image a quarter turn to the left: a transpose, read from its last row up.
!turned = memref<?x?xi8, strided<[1, ?]>>
!rotated = memref<?x?xi8, strided<[-1, ?], offset: ?>>

func.func @rotate(%image: memref<?x?xi8>) -> memref<?x?xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = memref.dim %image, %c0 : memref<?x?xi8>
  %width = memref.dim %image, %c1 : memref<?x?xi8>
  %last = arith.subi %width, %c1 : index
  %turned = memref.transpose %image (i, j) -> (j, i) : memref<?x?xi8> to !turned
  %rotated = memref.subview %turned[%last, 0] [%width, %height] [-1, 1] : !turned to !rotated
  %new = memref.alloc(%width, %height) : memref<?x?xi8>
  memref.copy %rotated, %new : !rotated to memref<?x?xi8>
  return %new : memref<?x?xi8>
}
