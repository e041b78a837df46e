// A 32-bit depth map from a camera mounted on its side, turned a quarter to the right.
!padded = memref<?x?xf32, strided<[?, 1]>>
!map = memref<?x?xf32>
func.func @kernel(%a: !padded, %out: !map) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !padded
  %w = memref.dim %a, %c1 : !padded
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %v = affine.load %a[%i, %j] : !padded
      affine.store %v, %out[%j, symbol(%h) - %i - 1] : !map
    }
  }
  return
}
