// The sum and the sum of squares of each feature of a table whose first column is a label.
!table = memref<?x?xf64>
!features = memref<?x?xf64, strided<[?, 1], offset: 1>>
!moments = memref<2x?xf64>
func.func @kernel(%a: !table, %out: !moments) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %rows = memref.dim %a, %c0 : !table
  %columns = memref.dim %out, %c1 : !moments
  %features = memref.subview %a[0, 1] [%rows, %columns] [1, 1] : !table to !features
  affine.for %j = 0 to %columns {
    %sum, %squares = affine.for %i = 0 to %rows iter_args(%s = %zero, %q = %zero) -> (f64, f64) {
      %v = affine.load %features[%i, %j] : !features
      %square = arith.mulf %v, %v : f64
      %next_s = arith.addf %s, %v : f64
      %next_q = arith.addf %q, %square : f64
      affine.yield %next_s, %next_q : f64, f64
    }
    affine.store %sum, %out[0, %j] : !moments
    affine.store %squares, %out[1, %j] : !moments
  }
  return
}
