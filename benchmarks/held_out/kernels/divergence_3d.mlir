// The divergence of a (z, y, x, 3) velocity field on a staggered grid, by forward differences.
!field = memref<?x?x?x3xf32>
!cells = memref<?x?x?xf32>
func.func @kernel(%a: !field, %out: !cells) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %d = memref.dim %out, %c0 : !cells
  %h = memref.dim %out, %c1 : !cells
  %w = memref.dim %out, %c2 : !cells
  affine.for %k = 0 to %d {
    affine.for %j = 0 to %h {
      affine.for %i = 0 to %w {
        %u0 = affine.load %a[%k, %j, %i, 0] : !field
        %u1 = affine.load %a[%k, %j, %i + 1, 0] : !field
        %v0 = affine.load %a[%k, %j, %i, 1] : !field
        %v1 = affine.load %a[%k, %j + 1, %i, 1] : !field
        %w0 = affine.load %a[%k, %j, %i, 2] : !field
        %w1 = affine.load %a[%k + 1, %j, %i, 2] : !field
        %du = arith.subf %u1, %u0 : f32
        %dv = arith.subf %v1, %v0 : f32
        %dw = arith.subf %w1, %w0 : f32
        %plane = arith.addf %du, %dv : f32
        %r = arith.addf %plane, %dw : f32
        affine.store %r, %out[%k, %j, %i] : !cells
      }
    }
  }
  return
}
