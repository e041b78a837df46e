// Cuts a 16-bit raster into tiles of 32x32. What an edge tile does not cover is left alone.
!m = memref<?x?xi16>
!tiles = memref<?x?x32x32xi16>
!from = memref<?x?xi16, strided<[?, 1], offset: ?>>
!to = memref<?x?xi16, strided<[32, 1], offset: ?>>
#size = affine_map<(t)[n] -> (n - 32 * t, 32)>
func.func @kernel(%a: !m, %out: !tiles) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  %down = arith.ceildivui %h, %c32 : index
  %across = arith.ceildivui %w, %c32 : index
  scf.for %i = %c0 to %down step %c1 {
    scf.for %j = %c0 to %across step %c1 {
      %y = arith.muli %i, %c32 : index
      %x = arith.muli %j, %c32 : index
      %rows = affine.min #size(%i)[%h]
      %columns = affine.min #size(%j)[%w]
      %from = memref.subview %a[%y, %x] [%rows, %columns] [1, 1] : !m to !from
      %to = memref.subview %out[%i, %j, 0, 0] [1, 1, %rows, %columns] [1, 1, 1, 1] : !tiles to !to
      memref.copy %from, %to : !from to !to
    }
  }
  return
}
