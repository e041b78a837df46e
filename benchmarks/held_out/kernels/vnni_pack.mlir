// 8-bit weights, (k, n) -> (n / 16, k / 4, 16, 4), for instructions that sum four products.
!weights = memref<?x?xi8>
!cut = memref<?x4x?x16xi8>
!packed = memref<?x?x16x4xi8>
func.func @kernel(%a: !weights, %out: !packed) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %panels = memref.dim %out, %c0 : !packed
  %quads = memref.dim %out, %c1 : !packed
  %cut = memref.expand_shape %a [[0, 1], [2, 3]] output_shape [%quads, 4, %panels, 16]
      : !weights into !cut
  linalg.transpose ins(%cut : !cut) outs(%out : !packed) permutation = [2, 0, 3, 1]
  return
}
