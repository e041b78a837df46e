// a.T + b as bufferization leaves it, with a temporary.
!m = memref<?x?xf32>
func.func @kernel(%a: !m, %b: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %b, %c0 : !m
  %w = memref.dim %b, %c1 : !m
  %t = memref.alloc(%h, %w) : !m
  linalg.transpose ins(%a : !m) outs(%t : !m) permutation = [1, 0]
  linalg.add ins(%t, %b : !m, !m) outs(%out : !m)
  memref.dealloc %t : !m
  return
}
