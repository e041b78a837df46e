// A 3x3 "same" convolution whose zero padding is an affine.if round the load.
!m = memref<?x?xf32>
#inside = affine_set<(i, j, p, q)[h, w] : (i + p - 1 >= 0, h - i - p >= 0, j + q - 1 >= 0, w - j - q >= 0)>
func.func @kernel(%a: !m, %k: memref<3x3xf32>, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %sum = affine.for %p = 0 to 3 iter_args(%s = %zero) -> f32 {
        %row = affine.for %q = 0 to 3 iter_args(%t = %s) -> f32 {
          %v = affine.if #inside(%i, %j, %p, %q)[%h, %w] -> f32 {
            %l = affine.load %a[%i + %p - 1, %j + %q - 1] : !m
            affine.yield %l : f32
          } else {
            affine.yield %zero : f32
          }
          %weight = affine.load %k[%p, %q] : memref<3x3xf32>
          %product = arith.mulf %v, %weight : f32
          %next = arith.addf %t, %product : f32
          affine.yield %next : f32
        }
        affine.yield %row : f32
      }
      affine.store %sum, %out[%i, %j] : !m
    }
  }
  return
}
