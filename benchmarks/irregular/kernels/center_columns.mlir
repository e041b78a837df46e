// Subtracts from each column its mean: fill, reduce, divide, subtract.
!m = memref<?x?xf64>
!v = memref<?xf64>
#each = affine_map<(j) -> (j)>
#id = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  %h64 = arith.index_cast %h : index to i64
  %count = arith.sitofp %h64 : i64 to f64
  %means = memref.alloc(%w) : !v
  linalg.fill ins(%zero : f64) outs(%means : !v)
  linalg.reduce { arith.addf } ins(%a : !m) outs(%means : !v) dimensions = [0]
  linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]} outs(%means : !v) {
  ^bb0(%sum: f64):
    %mean = arith.divf %sum, %count : f64
    linalg.yield %mean : f64
  }
  linalg.generic {indexing_maps = [#id, #column, #id], iterator_types = ["parallel", "parallel"]}
      ins(%a, %means : !m, !v) outs(%out : !m) {
  ^bb0(%v: f64, %mean: f64, %old: f64):
    %centered = arith.subf %v, %mean : f64
    linalg.yield %centered : f64
  }
  memref.dealloc %means : !v
  return
}
