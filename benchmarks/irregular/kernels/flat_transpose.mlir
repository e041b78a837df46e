// A transpose as one loop over the elements of the result.
!m = memref<?x?xf64>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %out, %c0 : !m
  %w = memref.dim %out, %c1 : !m
  %count = arith.muli %h, %w : index
  scf.for %k = %c0 to %count step %c1 {
    %i = arith.divui %k, %w : index
    %j = arith.remui %k, %w : index
    %v = memref.load %a[%j, %i] : !m
    memref.store %v, %out[%i, %j] : !m
  }
  return
}
