// Rolls a spectrum by half its size along both axes.
!m = memref<?x?xcomplex<f32>>
#roll = affine_map<(i)[n] -> ((i + n floordiv 2) mod n)>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %y = affine.apply #roll(%i)[%h]
      %x = affine.apply #roll(%j)[%w]
      %v = affine.load %a[%i, %j] : !m
      affine.store %v, %out[%y, %x] : !m
    }
  }
  return
}
