// A block of a larger matrix packed for a GEMM into panels of 6 rows: (m, k) -> (m / 6, k, 6).
!block = memref<?x?xf64, strided<[?, 1], offset: ?>>
!rows = memref<6x?xf64, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !block, %out: memref<?x?x6xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c6 = arith.constant 6 : index
  %panels = memref.dim %out, %c0 : memref<?x?x6xf64>
  %depth = memref.dim %out, %c1 : memref<?x?x6xf64>
  scf.for %p = %c0 to %panels step %c1 {
    %top = arith.muli %p, %c6 : index
    %rows = memref.subview %a[%top, 0] [6, %depth] [1, 1] : !block to !rows
    scf.for %k = %c0 to %depth step %c1 {
      scf.for %r = %c0 to %c6 step %c1 {
        %v = memref.load %rows[%r, %k] : !rows
        memref.store %v, %out[%p, %k, %r] : memref<?x?x6xf64>
      }
    }
  }
  return
}
