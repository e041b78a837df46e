// The lower triangle of a complex symmetric matrix copied over the upper one, in place.
!matrix = memref<?x?xcomplex<f32>>
!turned = memref<?x?xcomplex<f32>, strided<[1, ?]>>
#same = affine_map<(i) -> (i)>
func.func @kernel(%a: !matrix) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !matrix
  %t = memref.transpose %a (i, j) -> (j, i) : !matrix to !turned
  affine.for %i = 0 to %n {
    affine.for %j = 0 to #same(%i) {
      %v = affine.load %a[%i, %j] : !matrix
      affine.store %v, %t[%i, %j] : !turned
    }
  }
  return
}
