// scores[h, q, k] + table[h, k - q + tokens - 1], through a Toeplitz view of the table.
!scores = memref<?x?x?xf32>
!table = memref<?x?xf32>
!toeplitz = memref<?x?x?xf32, strided<[?, -1, 1], offset: ?>>
func.func @kernel(%a: !scores, %table: !table, %out: !scores) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %heads = memref.dim %a, %c0 : !scores
  %tokens = memref.dim %a, %c1 : !scores
  %distances = memref.dim %table, %c1 : !table
  %centre = arith.subi %tokens, %c1 : index
  %bias = memref.reinterpret_cast %table to offset: [%centre], sizes: [%heads, %tokens, %tokens],
      strides: [%distances, -1, 1] : !table to !toeplitz
  linalg.add ins(%a, %bias : !scores, !toeplitz) outs(%out : !scores)
  return
}
