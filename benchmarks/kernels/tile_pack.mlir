// A matrix packed into 8x8 tiles, with the indices that a tiled layout map is normalized to.
func.func @kernel(%a: memref<?x?xf32>, %out: memref<?x?x8x8xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : memref<?x?xf32>
  %n = memref.dim %a, %c1 : memref<?x?xf32>
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      %v = affine.load %a[%i, %j] : memref<?x?xf32>
      affine.store %v, %out[%i floordiv 8, %j floordiv 8, %i mod 8, %j mod 8] : memref<?x?x8x8xf32>
    }
  }
  return
}
