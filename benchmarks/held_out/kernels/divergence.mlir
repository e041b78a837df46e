// The divergence of an interleaved 2-D velocity field, by central differences.
!field = memref<?x?x2xf64>
!first = memref<?x?xf64, strided<[?, 2]>>
!second = memref<?x?xf64, strided<[?, 2], offset: 1>>
func.func @kernel(%a: !field, %out: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f64
  %rows = memref.dim %a, %c0 : !field
  %columns = memref.dim %a, %c1 : !field
  %h = memref.dim %out, %c0 : memref<?x?xf64>
  %w = memref.dim %out, %c1 : memref<?x?xf64>
  %u = memref.subview %a[0, 0, 0] [%rows, %columns, 1] [1, 1, 1] : !field to !first
  %v = memref.subview %a[0, 0, 1] [%rows, %columns, 1] [1, 1, 1] : !field to !second
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %east = affine.load %u[%i + 1, %j + 2] : !first
      %west = affine.load %u[%i + 1, %j] : !first
      %south = affine.load %v[%i + 2, %j + 1] : !second
      %north = affine.load %v[%i, %j + 1] : !second
      %s1 = arith.subf %east, %west : f64
      %s2 = arith.addf %s1, %south : f64
      %s3 = arith.subf %s2, %north : f64
      %r = arith.mulf %s3, %half : f64
      affine.store %r, %out[%i, %j] : memref<?x?xf64>
    }
  }
  return
}
