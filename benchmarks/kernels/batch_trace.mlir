// The trace of each of many 4x4 matrices, through a view of their diagonals.
!matrices = memref<?x4x4xf64>
!diagonals = memref<?x4xf64, strided<[16, 5]>>
func.func @kernel(%a: !matrices, %out: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %a, %c0 : !matrices
  %d = memref.reinterpret_cast %a to offset: [0], sizes: [%n, 4], strides: [16, 5]
      : !matrices to !diagonals
  affine.for %i = 0 to %n {
    %trace = affine.for %k = 0 to 4 iter_args(%acc = %zero) -> f64 {
      %v = affine.load %d[%i, %k] : !diagonals
      %next = arith.addf %acc, %v : f64
      affine.yield %next : f64
    }
    affine.store %trace, %out[%i] : memref<?xf64>
  }
  return
}
