// The second difference of 64-bit timestamps, as two differences through a temporary.
!series = memref<?xi64>
!head = memref<?xi64, strided<[1]>>
!tail = memref<?xi64, strided<[1], offset: 1>>
func.func @kernel(%a: !series, %out: !series) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %out, %c0 : !series
  %m = arith.addi %n, %c1 : index
  %delta = memref.alloc(%m) : !series
  %a0 = memref.subview %a[0] [%m] [1] : !series to !head
  %a1 = memref.subview %a[1] [%m] [1] : !series to !tail
  linalg.sub ins(%a1, %a0 : !tail, !head) outs(%delta : !series)
  %d0 = memref.subview %delta[0] [%n] [1] : !series to !head
  %d1 = memref.subview %delta[1] [%n] [1] : !series to !tail
  linalg.sub ins(%d1, %d0 : !tail, !head) outs(%out : !series)
  memref.dealloc %delta : !series
  return
}
