// A block of an 8-bit matrix packed for dot-product instructions: (k, n) -> (n / 16, k / 4, 16, 4).
!block = memref<?x?xi8, strided<[?, 1], offset: ?>>
!tile = memref<4x16xi8, strided<[?, 1], offset: ?>>
!packed = memref<?x?x16x4xi8>
func.func @kernel(%a: !block, %out: !packed) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %panels = memref.dim %out, %c0 : !packed
  %quads = memref.dim %out, %c1 : !packed
  scf.for %p = %c0 to %panels step %c1 {
    %left = arith.muli %p, %c16 : index
    scf.for %q = %c0 to %quads step %c1 {
      %top = arith.muli %q, %c4 : index
      %tile = memref.subview %a[%top, %left] [4, 16] [1, 1] : !block to !tile
      scf.for %j = %c0 to %c16 step %c1 {
        scf.for %k = %c0 to %c4 step %c1 {
          %v = memref.load %tile[%k, %j] : !tile
          memref.store %v, %out[%p, %q, %j, %k] : !packed
        }
      }
    }
  }
  return
}
