// 8-bit weights to f32, with one scale for each group of 32 along a row.
#same = affine_map<(i, g, k) -> (i, g, k)>
#group = affine_map<(i, g, k) -> (i, g)>
func.func @kernel(%a: memref<?x?xi8>, %scale: memref<?x?xf32>, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %scale, %c0 : memref<?x?xf32>
  %groups = memref.dim %scale, %c1 : memref<?x?xf32>
  %x = memref.expand_shape %a [[0], [1, 2]] output_shape [%m, %groups, 32]
      : memref<?x?xi8> into memref<?x?x32xi8>
  %y = memref.expand_shape %out [[0], [1, 2]] output_shape [%m, %groups, 32]
      : memref<?x?xf32> into memref<?x?x32xf32>
  linalg.generic {indexing_maps = [#same, #group, #same],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %scale : memref<?x?x32xi8>, memref<?x?xf32>) outs(%y : memref<?x?x32xf32>) {
  ^bb0(%q: i8, %s: f32, %old: f32):
    %v = arith.sitofp %q : i8 to f32
    %r = arith.mulf %v, %s : f32
    linalg.yield %r : f32
  }
  return
}
