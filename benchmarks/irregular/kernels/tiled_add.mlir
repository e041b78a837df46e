// A sum in tiles of 16x64, as tiling a linalg op writes it.
!m = memref<?x?xi32>
!tile = memref<?x?xi32, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !m, %b: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  scf.for %i = %c0 to %h step %c16 {
    scf.for %j = %c0 to %w step %c64 {
      %rows = affine.min affine_map<(i)[n] -> (n - i, 16)>(%i)[%h]
      %columns = affine.min affine_map<(j)[n] -> (n - j, 64)>(%j)[%w]
      %ta = memref.subview %a[%i, %j] [%rows, %columns] [1, 1] : !m to !tile
      %tb = memref.subview %b[%i, %j] [%rows, %columns] [1, 1] : !m to !tile
      %to = memref.subview %out[%i, %j] [%rows, %columns] [1, 1] : !m to !tile
      linalg.add ins(%ta, %tb : !tile, !tile) outs(%to : !tile)
    }
  }
  return
}
