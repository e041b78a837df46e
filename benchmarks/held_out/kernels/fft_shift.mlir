// The quadrants of a complex spectrum with even sides, swapped to put zero frequency in the middle.
!matrix = memref<?x?xcomplex<f32>>
!first = memref<?x?xcomplex<f32>, strided<[?, 1]>>
!other = memref<?x?xcomplex<f32>, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !matrix, %out: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.dim %a, %c0 : !matrix
  %columns = memref.dim %a, %c1 : !matrix
  %h = arith.divui %rows, %c2 : index
  %w = arith.divui %columns, %c2 : index
  %a00 = memref.subview %a[0, 0] [%h, %w] [1, 1] : !matrix to !first
  %a01 = memref.subview %a[0, %w] [%h, %w] [1, 1] : !matrix to !other
  %a10 = memref.subview %a[%h, 0] [%h, %w] [1, 1] : !matrix to !other
  %a11 = memref.subview %a[%h, %w] [%h, %w] [1, 1] : !matrix to !other
  %b00 = memref.subview %out[0, 0] [%h, %w] [1, 1] : !matrix to !first
  %b01 = memref.subview %out[0, %w] [%h, %w] [1, 1] : !matrix to !other
  %b10 = memref.subview %out[%h, 0] [%h, %w] [1, 1] : !matrix to !other
  %b11 = memref.subview %out[%h, %w] [%h, %w] [1, 1] : !matrix to !other
  memref.copy %a11, %b00 : !other to !first
  memref.copy %a10, %b01 : !other to !other
  memref.copy %a01, %b10 : !other to !other
  memref.copy %a00, %b11 : !first to !other
  return
}
