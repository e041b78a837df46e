// One level of the integer Haar transform along rows: (sums | differences).
!matrix = memref<?x?xi32>
!even = memref<?x?xi32, strided<[?, 2]>>
!odd = memref<?x?xi32, strided<[?, 2], offset: 1>>
!left = memref<?x?xi32, strided<[?, 1]>>
!right = memref<?x?xi32, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !matrix, %out: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %h = memref.dim %a, %c0 : !matrix
  %columns = memref.dim %a, %c1 : !matrix
  %w = arith.divui %columns, %c2 : index
  %even = memref.subview %a[0, 0] [%h, %w] [1, 2] : !matrix to !even
  %odd = memref.subview %a[0, 1] [%h, %w] [1, 2] : !matrix to !odd
  %low = memref.subview %out[0, 0] [%h, %w] [1, 1] : !matrix to !left
  %high = memref.subview %out[0, %w] [%h, %w] [1, 1] : !matrix to !right
  linalg.add ins(%even, %odd : !even, !odd) outs(%low : !left)
  linalg.sub ins(%even, %odd : !even, !odd) outs(%high : !right)
  return
}
