// One Jacobi sweep on a torus.
!m = memref<?x?xf64>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %quarter = arith.constant 0.25 : f64
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  scf.for %i = %c0 to %h step %c1 {
    %ih = arith.addi %i, %h : index
    %im = arith.subi %ih, %c1 : index
    %ip = arith.addi %i, %c1 : index
    %up = arith.remsi %im, %h : index
    %down = arith.remsi %ip, %h : index
    scf.for %j = %c0 to %w step %c1 {
      %jw = arith.addi %j, %w : index
      %jm = arith.subi %jw, %c1 : index
      %jp = arith.addi %j, %c1 : index
      %left = arith.remsi %jm, %w : index
      %right = arith.remsi %jp, %w : index
      %north = memref.load %a[%up, %j] : !m
      %south = memref.load %a[%down, %j] : !m
      %west = memref.load %a[%i, %left] : !m
      %east = memref.load %a[%i, %right] : !m
      %s1 = arith.addf %north, %south : f64
      %s2 = arith.addf %s1, %west : f64
      %s3 = arith.addf %s2, %east : f64
      %mean = arith.mulf %s3, %quarter : f64
      memref.store %mean, %out[%i, %j] : !m
    }
  }
  return
}
