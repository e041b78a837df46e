// One query's attention scores against a (seq, heads, 64) key cache: (heads, seq).
!cache = memref<?x?x64xf32>
!by_head = memref<?x?x64xf32, strided<[64, ?, 1]>>
func.func @kernel(%keys: !cache, %query: memref<?x64xf32>, %out: memref<?x?xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.transpose %keys (s, h, d) -> (h, s, d) : !cache to !by_head
  linalg.fill ins(%zero : f32) outs(%out : memref<?x?xf32>)
  linalg.batch_matvec ins(%t, %query : !by_head, memref<?x64xf32>) outs(%out : memref<?x?xf32>)
  return
}
