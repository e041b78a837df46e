// The row of a table for each token, as torch-mlir lowers it.
!m = memref<?x?xf32>
#token = affine_map<(t, d) -> (t)>
#id = affine_map<(t, d) -> (t, d)>
func.func @kernel(%table: !m, %tokens: memref<?xi64>, %out: !m) {
  linalg.generic {indexing_maps = [#token, #id], iterator_types = ["parallel", "parallel"]}
      ins(%tokens : memref<?xi64>) outs(%out : !m) {
  ^bb0(%token: i64, %old: f32):
    %row = arith.index_cast %token : i64 to index
    %d = linalg.index 1 : index
    %v = memref.load %table[%row, %d] : !m
    linalg.yield %v : f32
  }
  return
}
