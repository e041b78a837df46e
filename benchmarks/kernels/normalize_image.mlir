// An interleaved 8-bit RGB image to f32 planes: (a - mean[c]) * scale[c].
func.func @kernel(%a: memref<?x?x3xi8>, %mean: memref<3xf32>, %scale: memref<3xf32>,
                  %out: memref<3x?x?xf32>) {
  linalg.generic {indexing_maps = [affine_map<(c, h, w) -> (h, w, c)>,
                                   affine_map<(c, h, w) -> (c)>, affine_map<(c, h, w) -> (c)>,
                                   affine_map<(c, h, w) -> (c, h, w)>],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%a, %mean, %scale : memref<?x?x3xi8>, memref<3xf32>, memref<3xf32>)
      outs(%out : memref<3x?x?xf32>) {
  ^bb0(%v: i8, %m: f32, %s: f32, %old: f32):
    %f = arith.uitofp %v : i8 to f32
    %centred = arith.subf %f, %m : f32
    %scaled = arith.mulf %centred, %s : f32
    linalg.yield %scaled : f32
  }
  return
}
