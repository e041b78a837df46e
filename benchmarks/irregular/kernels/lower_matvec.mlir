// The lower triangle of a matrix times a vector, as in BLAS's trmv.
!m = memref<?x?xf32>
!v = memref<?xf32>
func.func @kernel(%a: !m, %x: !v, %out: !v) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %a, %c0 : !m
  scf.for %i = %c0 to %n step %c1 {
    %end = arith.addi %i, %c1 : index
    %sum = scf.for %j = %c0 to %end step %c1 iter_args(%s = %zero) -> f32 {
      %l = memref.load %a[%i, %j] : !m
      %r = memref.load %x[%j] : !v
      %product = arith.mulf %l, %r : f32
      %next = arith.addf %s, %product : f32
      scf.yield %next : f32
    }
    memref.store %sum, %out[%i] : !v
  }
  return
}
