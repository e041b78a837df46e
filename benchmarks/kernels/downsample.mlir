// out = a[::2, ::2], as for one colour of a 16-bit Bayer image.
!even = memref<?x?xi16, strided<[?, 2]>>
func.func @kernel(%a: memref<?x?xi16>, %out: memref<?x?xi16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %out, %c0 : memref<?x?xi16>
  %w = memref.dim %out, %c1 : memref<?x?xi16>
  %s = memref.subview %a[0, 0] [%h, %w] [2, 2] : memref<?x?xi16> to !even
  memref.copy %s, %out : !even to memref<?x?xi16>
  return
}
