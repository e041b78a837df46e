// 16-bit keys, (seq, groups, 128) -> (groups * 4, seq, 128), for grouped-query attention.
!keys = memref<?x?x128xi16>
!by_group = memref<?x?x128xi16, strided<[128, ?, 1]>>
!heads = memref<?x?x128xi16>
!shared = memref<?x4x?x128xi16>
func.func @kernel(%a: !keys, %out: !heads) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tokens = memref.dim %a, %c0 : !keys
  %groups = memref.dim %a, %c1 : !keys
  %t = memref.transpose %a (s, g, d) -> (g, s, d) : !keys to !by_group
  %shared = memref.expand_shape %out [[0, 1], [2], [3]] output_shape [%groups, 4, %tokens, 128]
      : !heads into !shared
  linalg.broadcast ins(%t : !by_group) outs(%shared : !shared) dimensions = [1]
  return
}
