// out += a correlated with a small filter whose size is known only at run time.
func.func @kernel(%a: memref<?x?xf32>, %filter: memref<?x?xf32>, %out: memref<?x?xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j, p, q) -> (i + p, j + q)>,
                                   affine_map<(i, j, p, q) -> (p, q)>,
                                   affine_map<(i, j, p, q) -> (i, j)>],
                  iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %filter : memref<?x?xf32>, memref<?x?xf32>) outs(%out : memref<?x?xf32>) {
  ^bb0(%v: f32, %f: f32, %acc: f32):
    %p = arith.mulf %v, %f : f32
    %s = arith.addf %acc, %p : f32
    linalg.yield %s : f32
  }
  return
}
