// The rank-1 update of one step of LU factorization, in place in a Fortran-ordered matrix.
!matrix = memref<?x?xf64, strided<[1, ?]>>
!column = memref<?xf64, strided<[1], offset: 1>>
!row = memref<?xf64, strided<[?], offset: ?>>
!trailing = memref<?x?xf64, strided<[1, ?], offset: ?>>
func.func @kernel(%a: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : !matrix
  %rest = arith.subi %n, %c1 : index
  %column = memref.subview %a[1, 0] [%rest, 1] [1, 1] : !matrix to !column
  %row = memref.subview %a[0, 1] [1, %rest] [1, 1] : !matrix to !row
  %trailing = memref.subview %a[1, 1] [%rest, %rest] [1, 1] : !matrix to !trailing
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>,
                                   affine_map<(i, j) -> (i, j)>],
                  iterator_types = ["parallel", "parallel"]}
      ins(%column, %row : !column, !row) outs(%trailing : !trailing) {
  ^bb0(%l: f64, %u: f64, %old: f64):
    %p = arith.mulf %l, %u : f64
    %r = arith.subf %old, %p : f64
    linalg.yield %r : f64
  }
  return
}
