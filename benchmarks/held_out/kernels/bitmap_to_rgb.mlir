// A bottom-up 8-bit BGRA bitmap to top-down RGB, without its alpha.
!bitmap = memref<?x?x4xi8>
!colours = memref<?x?x3xi8, strided<[?, 4, -1], offset: ?>>
!image = memref<?x?x3xi8>
func.func @kernel(%a: !bitmap, %out: !image) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !bitmap
  %w = memref.dim %a, %c1 : !bitmap
  %last = arith.subi %h, %c1 : index
  %colours = memref.subview %a[%last, 0, 2] [%h, %w, 3] [-1, 1, -1] : !bitmap to !colours
  memref.copy %colours, %out : !colours to !image
  return
}
