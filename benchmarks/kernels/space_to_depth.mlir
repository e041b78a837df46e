// (2h, 2w, c) -> (h, w, 2, 2, c), for a short run-time channel count.
!blocks = memref<?x?x2x2x?xf32, strided<[?, ?, ?, ?, 1]>>
func.func @kernel(%a: memref<?x?x?xf32>, %out: memref<?x?x2x2x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %h = memref.dim %out, %c0 : memref<?x?x2x2x?xf32>
  %w = memref.dim %out, %c1 : memref<?x?x2x2x?xf32>
  %c = memref.dim %a, %c2 : memref<?x?x?xf32>
  %e = memref.expand_shape %a [[0, 1], [2, 3], [4]] output_shape [%h, 2, %w, 2, %c]
      : memref<?x?x?xf32> into memref<?x2x?x2x?xf32>
  %t = memref.transpose %e (h, p, w, q, c) -> (h, w, p, q, c) : memref<?x2x?x2x?xf32> to !blocks
  memref.copy %t, %out : !blocks to memref<?x?x2x2x?xf32>
  return
}
