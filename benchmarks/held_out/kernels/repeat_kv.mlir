// Grouped-query attention: each of 2 heads in the used part of a 16-bit cache, repeated 4 times.
!cache = memref<2x?x64xi16>
!used = memref<2x?x64xi16, strided<[?, 64, 1]>>
!heads = memref<8x?x64xi16>
!groups = memref<2x4x?x64xi16>
func.func @kernel(%cache: !cache, %out: !heads) {
  %c1 = arith.constant 1 : index
  %s = memref.dim %out, %c1 : !heads
  %used = memref.subview %cache[0, 0, 0] [2, %s, 64] [1, 1, 1] : !cache to !used
  %groups = memref.expand_shape %out [[0, 1], [2], [3]] output_shape [2, 4, %s, 64]
      : !heads into !groups
  linalg.broadcast ins(%used : !used) outs(%groups : !groups) dimensions = [1]
  return
}
