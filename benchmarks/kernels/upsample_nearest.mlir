// (c, h, w) -> (c, 2h, 2w) by repeating each element, as in a feature pyramid.
!maps = memref<?x?x?xf32>
!blocks = memref<?x?x2x?x2xf32>
func.func @kernel(%a: !maps, %out: !maps) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c = memref.dim %a, %c0 : !maps
  %h = memref.dim %a, %c1 : !maps
  %w = memref.dim %a, %c2 : !maps
  %blocks = memref.expand_shape %out [[0], [1, 2], [3, 4]] output_shape [%c, %h, 2, %w, 2]
      : !maps into !blocks
  linalg.broadcast ins(%a : !maps) outs(%blocks : !blocks) dimensions = [2, 4]
  return
}
