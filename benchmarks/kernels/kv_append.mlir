// cache[:, position : position + tokens] = the 16-bit keys of a fused (tokens, 3, 8, 64) QKV.
!qkv = memref<?x3x8x64xi16>
!keys = memref<?x8x64xi16, strided<[1536, 64, 1], offset: 512>>
!by_head = memref<8x?x64xi16, strided<[64, 1536, 1], offset: 512>>
!cache = memref<8x?x64xi16>
!slot = memref<8x?x64xi16, strided<[?, 64, 1], offset: ?>>
func.func @kernel(%qkv: !qkv, %position: memref<1xi64>, %cache: !cache) {
  %c0 = arith.constant 0 : index
  %tokens = memref.dim %qkv, %c0 : !qkv
  %p = memref.load %position[%c0] : memref<1xi64>
  %start = arith.index_cast %p : i64 to index
  %keys = memref.subview %qkv[0, 1, 0, 0] [%tokens, 1, 8, 64] [1, 1, 1, 1] : !qkv to !keys
  %t = memref.transpose %keys (s, h, d) -> (h, s, d) : !keys to !by_head
  %slot = memref.subview %cache[0, %start, 0] [8, %tokens, 64] [1, 1, 1] : !cache to !slot
  memref.copy %t, %slot : !by_head to !slot
  return
}
