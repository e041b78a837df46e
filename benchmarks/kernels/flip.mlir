// out = a[:, ::-1] for an 8-bit grey image.
!mirrored = memref<?x?xi8, strided<[?, -1], offset: ?>>
func.func @kernel(%a: memref<?x?xi8>, %out: memref<?x?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : memref<?x?xi8>
  %w = memref.dim %a, %c1 : memref<?x?xi8>
  %last = arith.subi %w, %c1 : index
  %m = memref.subview %a[0, %last] [%h, %w] [1, -1] : memref<?x?xi8> to !mirrored
  memref.copy %m, %out : !mirrored to memref<?x?xi8>
  return
}
