// The lower triangle of a square matrix, with zeros above it.
!m = memref<?x?xf64>
#next = affine_map<(i) -> (i + 1)>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f64
  %n = memref.dim %a, %c0 : !m
  affine.for %i = 0 to %n {
    affine.for %j = 0 to #next(%i) {
      %v = affine.load %a[%i, %j] : !m
      affine.store %v, %out[%i, %j] : !m
    }
    affine.for %j = #next(%i) to %n {
      affine.store %zero, %out[%i, %j] : !m
    }
  }
  return
}
