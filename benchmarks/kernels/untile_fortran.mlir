// Row-major 16x16 tiles written back to a Fortran-ordered matrix with a leading dimension.
!tiles = memref<?x?x16x16xf64>
!tile = memref<16x16xf64, strided<[16, 1], offset: ?>>
!matrix = memref<?x?xf64, strided<[1, ?]>>
!block = memref<16x16xf64, strided<[1, ?], offset: ?>>
func.func @kernel(%a: !tiles, %out: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %down = memref.dim %a, %c0 : !tiles
  %across = memref.dim %a, %c1 : !tiles
  scf.parallel (%i, %j) = (%c0, %c0) to (%down, %across) step (%c1, %c1) {
    %top = arith.muli %i, %c16 : index
    %left = arith.muli %j, %c16 : index
    %tile = memref.subview %a[%i, %j, 0, 0] [1, 1, 16, 16] [1, 1, 1, 1] : !tiles to !tile
    %block = memref.subview %out[%top, %left] [16, 16] [1, 1] : !matrix to !block
    memref.copy %tile, %block : !tile to !block
    scf.reduce
  }
  return
}
