// The transpose between the two passes of a 2-D FFT, on 8-byte complex numbers.
!matrix = memref<?x?xcomplex<f32>>
!turned = memref<?x?xcomplex<f32>, strided<[1, ?]>>
func.func @kernel(%a: !matrix, %out: !matrix) {
  %t = memref.transpose %a (i, j) -> (j, i) : !matrix to !turned
  memref.copy %t, %out : !turned to !matrix
  return
}
