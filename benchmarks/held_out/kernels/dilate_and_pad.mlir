// (n, c, h, w) -> (n, c, 2h + 1, 2w + 1) with zeros in the gaps, for a transposed convolution.
!maps = memref<?x?x?x?xf32>
!sites = memref<?x?x?x?xf32, strided<[?, ?, ?, 2], offset: ?>>
func.func @kernel(%a: !maps, %out: !maps) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %a, %c0 : !maps
  %c = memref.dim %a, %c1 : !maps
  %h = memref.dim %a, %c2 : !maps
  %w = memref.dim %a, %c3 : !maps
  linalg.fill ins(%zero : f32) outs(%out : !maps)
  %sites = memref.subview %out[0, 0, 1, 1] [%n, %c, %h, %w] [1, 1, 2, 2] : !maps to !sites
  memref.copy %a, %sites : !maps to !sites
  return
}
