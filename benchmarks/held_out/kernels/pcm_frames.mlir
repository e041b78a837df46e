// Planar f32 stereo scaled, clipped and written as 16-bit frames.
!frames = memref<?x2xi16>
!planes = memref<2x?xi16, strided<[1, 2]>>
#same = affine_map<(c, i) -> (c, i)>
func.func @kernel(%a: memref<2x?xf32>, %out: !frames) {
  %gain = arith.constant 7.0e4 : f32
  %low = arith.constant -32768.0 : f32
  %high = arith.constant 32767.0 : f32
  %t = memref.transpose %out (i, c) -> (c, i) : !frames to !planes
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<2x?xf32>) outs(%t : !planes) {
  ^bb0(%v: f32, %old: i16):
    %scaled = arith.mulf %v, %gain : f32
    %raised = arith.maximumf %scaled, %low : f32
    %clipped = arith.minimumf %raised, %high : f32
    %r = arith.fptosi %clipped : f32 to i16
    linalg.yield %r : i16
  }
  return
}
