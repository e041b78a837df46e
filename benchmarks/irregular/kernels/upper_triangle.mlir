// A copy with zeros below the diagonal, chosen by a comparison of indices.
!m = memref<?x?xi16>
#id = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: !m, %out: !m) {
  %zero = arith.constant 0 : i16
  linalg.generic {indexing_maps = [#id, #id], iterator_types = ["parallel", "parallel"]}
      ins(%a : !m) outs(%out : !m) {
  ^bb0(%x: i16, %old: i16):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %is_kept = arith.cmpi sge, %j, %i : index
    %y = arith.select %is_kept, %x, %zero : i16
    linalg.yield %y : i16
  }
  return
}
