// out = L @ x, where L is the unit lower triangle of a Fortran-ordered LU factorization.
!matrix = memref<?x?xf64, strided<[1, ?]>>
#same = affine_map<(i) -> (i)>
func.func @kernel(%a: !matrix, %x: memref<?xf64>, %out: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !matrix
  affine.for %i = 0 to %n {
    %diagonal = affine.load %x[%i] : memref<?xf64>
    %sum = affine.for %j = 0 to #same(%i) iter_args(%acc = %diagonal) -> f64 {
      %l = affine.load %a[%i, %j] : !matrix
      %v = affine.load %x[%j] : memref<?xf64>
      %product = arith.mulf %l, %v : f64
      %next = arith.addf %acc, %product : f64
      affine.yield %next : f64
    }
    affine.store %sum, %out[%i] : memref<?xf64>
  }
  return
}
