// A (c, h, w) feature map plus the (h * w, c) tokens that an attention block made from it.
!maps = memref<96x?x?xf32>
!flat = memref<96x?xf32>
!tokens = memref<?x96xf32>
!turned = memref<96x?xf32, strided<[1, 96]>>
func.func @kernel(%a: !maps, %tokens: !tokens, %out: !maps) {
  %x = memref.collapse_shape %a [[0], [1, 2]] : !maps into !flat
  %y = memref.collapse_shape %out [[0], [1, 2]] : !maps into !flat
  %turned = memref.transpose %tokens (t, c) -> (c, t) : !tokens to !turned
  linalg.add ins(%x, %turned : !flat, !turned) outs(%y : !flat)
  return
}
