// The Y plane of an interleaved 8-bit RGB image: (77 r + 150 g + 29 b + 128) >> 8.
!image = memref<?x?x3xi8>
!red = memref<?x?xi8, strided<[?, 3]>>
!green = memref<?x?xi8, strided<[?, 3], offset: 1>>
!blue = memref<?x?xi8, strided<[?, 3], offset: 2>>
func.func @kernel(%a: !image, %out: memref<?x?xi8>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %kr = arith.constant 77 : i32
  %kg = arith.constant 150 : i32
  %kb = arith.constant 29 : i32
  %half = arith.constant 128 : i32
  %eight = arith.constant 8 : i32
  %h = memref.dim %a, %c0 : !image
  %w = memref.dim %a, %c1 : !image
  %red = memref.subview %a[0, 0, 0] [%h, %w, 1] [1, 1, 1] : !image to !red
  %green = memref.subview %a[0, 0, 1] [%h, %w, 1] [1, 1, 1] : !image to !green
  %blue = memref.subview %a[0, 0, 2] [%h, %w, 1] [1, 1, 1] : !image to !blue
  scf.parallel (%i, %j) = (%c0, %c0) to (%h, %w) step (%c1, %c1) {
    %r8 = memref.load %red[%i, %j] : !red
    %g8 = memref.load %green[%i, %j] : !green
    %b8 = memref.load %blue[%i, %j] : !blue
    %r = arith.extui %r8 : i8 to i32
    %g = arith.extui %g8 : i8 to i32
    %b = arith.extui %b8 : i8 to i32
    %yr = arith.muli %r, %kr : i32
    %yg = arith.muli %g, %kg : i32
    %yb = arith.muli %b, %kb : i32
    %s1 = arith.addi %yr, %yg : i32
    %s2 = arith.addi %s1, %yb : i32
    %s3 = arith.addi %s2, %half : i32
    %y = arith.shrui %s3, %eight : i32
    %narrow = arith.trunci %y : i32 to i8
    memref.store %narrow, %out[%i, %j] : memref<?x?xi8>
    scf.reduce
  }
  return
}
