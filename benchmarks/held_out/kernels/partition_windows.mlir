// (h, w, c) -> (windows, 49, c): the 7x7 windows of a Swin transformer, in affine loops.
!image = memref<?x?x?xf32>
!windows = memref<?x?x7x7x?xf32>
func.func @kernel(%a: !image, %out: memref<?x49x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %h = memref.dim %a, %c0 : !image
  %w = memref.dim %a, %c1 : !image
  %channels = memref.dim %a, %c2 : !image
  %down = arith.divui %h, %c7 : index
  %across = arith.divui %w, %c7 : index
  %y = memref.expand_shape %out [[0, 1], [2, 3], [4]] output_shape [%down, %across, 7, 7, %channels]
      : memref<?x49x?xf32> into !windows
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      affine.for %c = 0 to %channels {
        %v = affine.load %a[%i, %j, %c] : !image
        affine.store %v, %y[%i floordiv 7, %j floordiv 7, %i mod 7, %j mod 7, %c] : !windows
      }
    }
  }
  return
}
