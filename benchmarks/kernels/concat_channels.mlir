// Two NHWC tensors joined along their run-time channel counts, as in a skip connection.
!tensor = memref<?x?x?x?xf32>
!front = memref<?x?x?x?xf32, strided<[?, ?, ?, 1]>>
!back = memref<?x?x?x?xf32, strided<[?, ?, ?, 1], offset: ?>>
func.func @kernel(%a: !tensor, %b: !tensor, %out: !tensor) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %n = memref.dim %a, %c0 : !tensor
  %h = memref.dim %a, %c1 : !tensor
  %w = memref.dim %a, %c2 : !tensor
  %ca = memref.dim %a, %c3 : !tensor
  %cb = memref.dim %b, %c3 : !tensor
  %front = memref.subview %out[0, 0, 0, 0] [%n, %h, %w, %ca] [1, 1, 1, 1] : !tensor to !front
  %back = memref.subview %out[0, 0, 0, %ca] [%n, %h, %w, %cb] [1, 1, 1, 1] : !tensor to !back
  linalg.copy ins(%a : !tensor) outs(%front : !front)
  linalg.copy ins(%b : !tensor) outs(%back : !back)
  return
}
