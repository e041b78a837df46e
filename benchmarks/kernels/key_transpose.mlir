// Attention keys, (batch, seq, heads, 64) -> (batch, heads, 64, seq).
func.func @kernel(%a: memref<?x?x?x64xf32>, %out: memref<?x?x64x?xf32>) {
  linalg.transpose ins(%a : memref<?x?x?x64xf32>) outs(%out : memref<?x?x64x?xf32>)
      permutation = [0, 2, 3, 1]
  return
}
