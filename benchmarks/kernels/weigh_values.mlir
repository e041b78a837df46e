// One query's (heads, seq) attention weights times the values in a fused (seq, 2, 8, 64) KV cache.
!cache = memref<?x2x8x64xf32>
!values = memref<?x8x64xf32, strided<[1024, 64, 1], offset: 512>>
!weights = memref<8x?xf32>
!heads = memref<8x64xf32>
#weight = affine_map<(h, d, s) -> (h, s)>
#value = affine_map<(h, d, s) -> (s, h, d)>
#result = affine_map<(h, d, s) -> (h, d)>
func.func @kernel(%weights: !weights, %cache: !cache, %out: memref<512xf32>) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %seq = memref.dim %weights, %c1 : !weights
  %values = memref.subview %cache[0, 1, 0, 0] [%seq, 1, 8, 64] [1, 1, 1, 1] : !cache to !values
  %heads = memref.expand_shape %out [[0, 1]] output_shape [8, 64] : memref<512xf32> into !heads
  linalg.fill ins(%zero : f32) outs(%heads : !heads)
  linalg.generic {indexing_maps = [#weight, #value, #result],
                  iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%weights, %values : !weights, !values) outs(%heads : !heads) {
  ^bb0(%p: f32, %v: f32, %acc: f32):
    %product = arith.mulf %p, %v : f32
    %next = arith.addf %acc, %product : f32
    linalg.yield %next : f32
  }
  return
}
