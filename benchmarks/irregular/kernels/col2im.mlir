// Adds 3x3 patches back into their image, as in the gradient of a convolution.
!columns = memref<3x3x?x?xf32>
!image = memref<?x?xf32>
func.func @kernel(%a: !columns, %out: !image) {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %h = memref.dim %a, %c2 : !columns
  %w = memref.dim %a, %c3 : !columns
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      affine.for %p = 0 to 3 {
        affine.for %q = 0 to 3 {
          %x = affine.load %a[%p, %q, %i, %j] : !columns
          %old = affine.load %out[%i + %p, %j + %q] : !image
          %new = arith.addf %old, %x : f32
          affine.store %new, %out[%i + %p, %j + %q] : !image
        }
      }
    }
  }
  return
}
