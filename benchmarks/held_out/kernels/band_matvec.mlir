// A banded matrix, stored as a run-time count of diagonals, times a vector with padded ends.
!diagonals = memref<?x?xf64>
!vector = memref<?xf64>
!shifted = memref<?x?xf64, strided<[1, 1]>>
func.func @kernel(%a: !diagonals, %x: !vector, %out: !vector) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %width = memref.dim %a, %c0 : !diagonals
  %n = memref.dim %a, %c1 : !diagonals
  %shifted = memref.reinterpret_cast %x to offset: [0], sizes: [%width, %n], strides: [1, 1]
      : !vector to !shifted
  affine.for %i = 0 to %n {
    %total = affine.for %d = 0 to %width iter_args(%acc = %zero) -> f64 {
      %entry = affine.load %a[%d, %i] : !diagonals
      %v = affine.load %shifted[%d, %i] : !shifted
      %p = arith.mulf %entry, %v : f64
      %s = arith.addf %acc, %p : f64
      affine.yield %s : f64
    }
    affine.store %total, %out[%i] : !vector
  }
  return
}
