// The 7-point Laplacian of a Fortran-ordered grid with one layer of ghost cells.
!grid = memref<?x?x?xf64, strided<[1, ?, ?]>>
func.func @kernel(%a: !grid, %out: !grid) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %weight = arith.constant -6.0 : f64
  %nx = memref.dim %out, %c0 : !grid
  %ny = memref.dim %out, %c1 : !grid
  %nz = memref.dim %out, %c2 : !grid
  affine.for %k = 0 to %nz {
    affine.for %j = 0 to %ny {
      affine.for %i = 0 to %nx {
        %centre = affine.load %a[%i + 1, %j + 1, %k + 1] : !grid
        %west = affine.load %a[%i, %j + 1, %k + 1] : !grid
        %east = affine.load %a[%i + 2, %j + 1, %k + 1] : !grid
        %south = affine.load %a[%i + 1, %j, %k + 1] : !grid
        %north = affine.load %a[%i + 1, %j + 2, %k + 1] : !grid
        %below = affine.load %a[%i + 1, %j + 1, %k] : !grid
        %above = affine.load %a[%i + 1, %j + 1, %k + 2] : !grid
        %s0 = arith.mulf %centre, %weight : f64
        %s1 = arith.addf %s0, %west : f64
        %s2 = arith.addf %s1, %east : f64
        %s3 = arith.addf %s2, %south : f64
        %s4 = arith.addf %s3, %north : f64
        %s5 = arith.addf %s4, %below : f64
        %s6 = arith.addf %s5, %above : f64
        affine.store %s6, %out[%i, %j, %k] : !grid
      }
    }
  }
  return
}
