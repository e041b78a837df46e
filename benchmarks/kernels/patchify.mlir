// (3, h, w) -> (patches, 3 * 14 * 14): the input of a vision transformer's patch embedding.
!image = memref<3x?x?xf32>
!cut = memref<3x?x14x?x14xf32>
!moved = memref<?x?x3x14x14xf32, strided<[?, 14, ?, ?, 1]>>
!rows = memref<?x588xf32>
!patches = memref<?x?x3x14x14xf32>
func.func @kernel(%a: !image, %out: !rows) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c14 = arith.constant 14 : index
  %h = memref.dim %a, %c1 : !image
  %w = memref.dim %a, %c2 : !image
  %down = arith.divui %h, %c14 : index
  %across = arith.divui %w, %c14 : index
  %cut = memref.expand_shape %a [[0], [1, 2], [3, 4]] output_shape [3, %down, 14, %across, 14]
      : !image into !cut
  %moved = memref.transpose %cut (c, i, p, j, q) -> (i, j, c, p, q) : !cut to !moved
  %patches = memref.expand_shape %out [[0, 1], [2, 3, 4]] output_shape [%down, %across, 3, 14, 14]
      : !rows into !patches
  memref.copy %moved, %patches : !moved to !patches
  return
}
