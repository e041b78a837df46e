// (batch, heads, seq, d) -> (batch, seq, heads * d) on 16-bit values, written through a view.
!heads = memref<?x?x?x?xi16, strided<[?, ?, ?, 1]>>
func.func @kernel(%a: memref<?x?x?x?xi16>, %out: memref<?x?x?xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %b = memref.dim %a, %c0 : memref<?x?x?x?xi16>
  %h = memref.dim %a, %c1 : memref<?x?x?x?xi16>
  %s = memref.dim %a, %c2 : memref<?x?x?x?xi16>
  %d = memref.dim %a, %c3 : memref<?x?x?x?xi16>
  %token = arith.muli %h, %d : index
  %sequence = arith.muli %s, %token : index
  %t = memref.reinterpret_cast %out to offset: [0], sizes: [%b, %h, %s, %d],
      strides: [%sequence, %d, %token, 1] : memref<?x?x?xi16> to !heads
  memref.copy %a, %t : memref<?x?x?x?xi16> to !heads
  return
}
