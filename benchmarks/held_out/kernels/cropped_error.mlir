// The total squared error between two 16-bit images without their outer 4 pixels, for a PSNR.
!image = memref<?x?xi16>
!crop = memref<?x?xi16, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !image, %b: !image, %out: memref<1xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %zero = arith.constant 0 : i64
  %rows = memref.dim %a, %c0 : !image
  %columns = memref.dim %a, %c1 : !image
  %h = arith.subi %rows, %c8 : index
  %w = arith.subi %columns, %c8 : index
  %x = memref.subview %a[4, 4] [%h, %w] [1, 1] : !image to !crop
  %y = memref.subview %b[4, 4] [%h, %w] [1, 1] : !image to !crop
  %total = scf.for %i = %c0 to %h step %c1 iter_args(%above = %zero) -> i64 {
    %through = scf.for %j = %c0 to %w step %c1 iter_args(%acc = %above) -> i64 {
      %u = memref.load %x[%i, %j] : !crop
      %v = memref.load %y[%i, %j] : !crop
      %truth = arith.extui %u : i16 to i64
      %guess = arith.extui %v : i16 to i64
      %error = arith.subi %truth, %guess : i64
      %square = arith.muli %error, %error : i64
      %s = arith.addi %acc, %square : i64
      scf.yield %s : i64
    }
    scf.yield %through : i64
  }
  memref.store %total, %out[%c0] : memref<1xi64>
  return
}
