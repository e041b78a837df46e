// out = a + a.T, in affine loops.
func.func @kernel(%a: memref<?x?xf64>, %out: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?x?xf64>
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i, %j] : memref<?x?xf64>
      %y = affine.load %a[%j, %i] : memref<?x?xf64>
      %s = arith.addf %x, %y : f64
      affine.store %s, %out[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
