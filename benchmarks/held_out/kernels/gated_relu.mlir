// max(gate, 0) * up, where a fused (batch, seq, 2 * 344) projection holds the two side by side.
!fused = memref<?x?x688xf32>
!rows = memref<?x688xf32>
!gate = memref<?x344xf32, strided<[688, 1]>>
!up = memref<?x344xf32, strided<[688, 1], offset: 344>>
!hidden = memref<?x?x344xf32>
!result = memref<?x344xf32>
#same = affine_map<(t, d) -> (t, d)>
func.func @kernel(%a: !fused, %out: !hidden) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = memref.collapse_shape %a [[0, 1], [2]] : !fused into !rows
  %result = memref.collapse_shape %out [[0, 1], [2]] : !hidden into !result
  %tokens = memref.dim %rows, %c0 : !rows
  %gate = memref.subview %rows[0, 0] [%tokens, 344] [1, 1] : !rows to !gate
  %up = memref.subview %rows[0, 344] [%tokens, 344] [1, 1] : !rows to !up
  linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%gate, %up : !gate, !up) outs(%result : !result) {
  ^bb0(%g: f32, %u: f32, %old: f32):
    %open = arith.maximumf %g, %zero : f32
    %r = arith.mulf %open, %u : f32
    linalg.yield %r : f32
  }
  return
}
