// Each row of spectra times one filter's spectrum, on (re, im) pairs.
!rows = memref<?x?x2xf32>
!filter = memref<?x2xf32>
func.func @kernel(%a: !rows, %filter: !filter, %out: !rows) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : !rows
  %n = memref.dim %a, %c1 : !rows
  %f = memref.reinterpret_cast %filter to offset: [0], sizes: [%m, %n, 2], strides: [0, 2, 1]
      : !filter to memref<?x?x2xf32, strided<[0, 2, 1]>>
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %ar = memref.load %a[%i, %j, %c0] : !rows
      %ai = memref.load %a[%i, %j, %c1] : !rows
      %fr = memref.load %f[%i, %j, %c0] : memref<?x?x2xf32, strided<[0, 2, 1]>>
      %fi = memref.load %f[%i, %j, %c1] : memref<?x?x2xf32, strided<[0, 2, 1]>>
      %rr = arith.mulf %ar, %fr : f32
      %ii = arith.mulf %ai, %fi : f32
      %ri = arith.mulf %ar, %fi : f32
      %ir = arith.mulf %ai, %fr : f32
      %re = arith.subf %rr, %ii : f32
      %im = arith.addf %ri, %ir : f32
      memref.store %re, %out[%i, %j, %c0] : !rows
      memref.store %im, %out[%i, %j, %c1] : !rows
    }
  }
  return
}
