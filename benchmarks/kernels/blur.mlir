// The mean of each 3x3 block of an 8-bit image, in affine loops.
func.func @kernel(%a: memref<?x?xi8>, %out: memref<?x?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i16
  %nine = arith.constant 9 : i16
  %h = memref.dim %out, %c0 : memref<?x?xi8>
  %w = memref.dim %out, %c1 : memref<?x?xi8>
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %sum = affine.for %p = 0 to 3 iter_args(%above = %zero) -> i16 {
        %row = affine.for %q = 0 to 3 iter_args(%acc = %above) -> i16 {
          %v = affine.load %a[%i + %p, %j + %q] : memref<?x?xi8>
          %wide = arith.extui %v : i8 to i16
          %next = arith.addi %acc, %wide : i16
          affine.yield %next : i16
        }
        affine.yield %row : i16
      }
      %mean = arith.divui %sum, %nine : i16
      %narrow = arith.trunci %mean : i16 to i8
      affine.store %narrow, %out[%i, %j] : memref<?x?xi8>
    }
  }
  return
}
