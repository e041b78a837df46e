// 16-bit RGB planes sampled into an RGGB mosaic, one colour site at a time.
!planes = memref<3x?x?xi16>
!mosaic = memref<?x?xi16>
!first = memref<?x?xi16, strided<[?, 2]>>
!second = memref<?x?xi16, strided<[?, 2], offset: 1>>
!sites = memref<?x?xi16, strided<[?, 2], offset: ?>>
func.func @kernel(%a: !planes, %out: !mosaic) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.dim %out, %c0 : !mosaic
  %columns = memref.dim %out, %c1 : !mosaic
  %h = arith.divui %rows, %c2 : index
  %w = arith.divui %columns, %c2 : index
  %r = memref.subview %a[0, 0, 0] [1, %h, %w] [1, 2, 2] : !planes to !first
  %gr = memref.subview %a[1, 0, 1] [1, %h, %w] [1, 2, 2] : !planes to !sites
  %gb = memref.subview %a[1, 1, 0] [1, %h, %w] [1, 2, 2] : !planes to !sites
  %b = memref.subview %a[2, 1, 1] [1, %h, %w] [1, 2, 2] : !planes to !sites
  %to_r = memref.subview %out[0, 0] [%h, %w] [2, 2] : !mosaic to !first
  %to_gr = memref.subview %out[0, 1] [%h, %w] [2, 2] : !mosaic to !second
  %to_gb = memref.subview %out[1, 0] [%h, %w] [2, 2] : !mosaic to !sites
  %to_b = memref.subview %out[1, 1] [%h, %w] [2, 2] : !mosaic to !sites
  memref.copy %r, %to_r : !first to !first
  memref.copy %gr, %to_gr : !sites to !second
  memref.copy %gb, %to_gb : !sites to !sites
  memref.copy %b, %to_b : !sites to !sites
  return
}
