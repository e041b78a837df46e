// (re, im) pairs to a row of real parts and a row of imaginary parts.
func.func @kernel(%a: memref<?xf32>, %out: memref<2x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %out, %c1 : memref<2x?xf32>
  %pairs = memref.expand_shape %a [[0, 1]] output_shape [%n, 2]
      : memref<?xf32> into memref<?x2xf32>
  scf.for %i = %c0 to %n step %c1 {
    %re = memref.load %pairs[%i, %c0] : memref<?x2xf32>
    %im = memref.load %pairs[%i, %c1] : memref<?x2xf32>
    memref.store %re, %out[%c0, %i] : memref<2x?xf32>
    memref.store %im, %out[%c1, %i] : memref<2x?xf32>
  }
  return
}
