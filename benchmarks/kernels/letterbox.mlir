// An 8-bit RGB image padded with grey, in the middle of a larger canvas.
!image = memref<?x?x3xi8>
!window = memref<?x?x3xi8, strided<[?, 3, 1], offset: ?>>
func.func @kernel(%a: !image, %out: !image) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %grey = arith.constant 114 : i8
  %h = memref.dim %a, %c0 : !image
  %w = memref.dim %a, %c1 : !image
  %rows = memref.dim %out, %c0 : !image
  %columns = memref.dim %out, %c1 : !image
  %spare_rows = arith.subi %rows, %h : index
  %spare_columns = arith.subi %columns, %w : index
  %top = arith.divui %spare_rows, %c2 : index
  %left = arith.divui %spare_columns, %c2 : index
  linalg.fill ins(%grey : i8) outs(%out : !image)
  %window = memref.subview %out[%top, %left, 0] [%h, %w, 3] [1, 1, 1] : !image to !window
  memref.copy %a, %window : !image to !window
  return
}
