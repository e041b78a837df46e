// An 8-bit RGB image turned a quarter to the left: a mirror, then a transpose.
!mirrored = memref<?x?x3xi8, strided<[?, -3, 1], offset: ?>>
!turned = memref<?x?x3xi8, strided<[-3, ?, 1], offset: ?>>
func.func @kernel(%a: memref<?x?x3xi8>, %out: memref<?x?x3xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : memref<?x?x3xi8>
  %w = memref.dim %a, %c1 : memref<?x?x3xi8>
  %last = arith.subi %w, %c1 : index
  %m = memref.subview %a[0, %last, 0] [%h, %w, 3] [1, -1, 1] : memref<?x?x3xi8> to !mirrored
  %t = memref.transpose %m (h, w, c) -> (w, h, c) : !mirrored to !turned
  memref.copy %t, %out : !turned to memref<?x?x3xi8>
  return
}
