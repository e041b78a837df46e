// (n, c, h, w) -> (n, c / 8, h, w, 8), the blocked layout of a direct convolution.
!plain = memref<?x?x?x?xf32>
!split = memref<?x?x8x?x?xf32>
!blocked = memref<?x?x?x?x8xf32>
func.func @kernel(%a: !plain, %out: !blocked) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %n = memref.dim %out, %c0 : !blocked
  %blocks = memref.dim %out, %c1 : !blocked
  %h = memref.dim %out, %c2 : !blocked
  %w = memref.dim %out, %c3 : !blocked
  %e = memref.expand_shape %a [[0], [1, 2], [3], [4]] output_shape [%n, %blocks, 8, %h, %w]
      : !plain into !split
  linalg.transpose ins(%e : !split) outs(%out : !blocked) permutation = [0, 1, 3, 4, 2]
  return
}
