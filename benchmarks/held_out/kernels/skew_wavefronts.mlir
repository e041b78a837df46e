// out[i + j, i] = a[i, j], which makes a row of each antidiagonal of a table of alignment scores.
!scores = memref<?x?xi32>
func.func @kernel(%a: !scores, %out: !scores) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !scores
  %w = memref.dim %a, %c1 : !scores
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %v = affine.load %a[%i, %j] : !scores
      affine.store %v, %out[%i + %j, %i] : !scores
    }
  }
  return
}
