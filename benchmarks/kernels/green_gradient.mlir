// The central differences of an 8-bit RGB image's green channel, as 16-bit (dx, dy) pairs.
!image = memref<?x?x3xi8>
!green = memref<?x?xi8, strided<[?, 3], offset: 1>>
!pairs = memref<?x?x2xi16>
func.func @kernel(%a: !image, %out: !pairs) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !image
  %w = memref.dim %a, %c1 : !image
  %rows = memref.dim %out, %c0 : !pairs
  %columns = memref.dim %out, %c1 : !pairs
  %green = memref.subview %a[0, 0, 1] [%h, %w, 1] [1, 1, 1] : !image to !green
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %n = affine.load %green[%i, %j + 1] : !green
      %l = affine.load %green[%i + 1, %j] : !green
      %r = affine.load %green[%i + 1, %j + 2] : !green
      %s = affine.load %green[%i + 2, %j + 1] : !green
      %above = arith.extui %n : i8 to i16
      %left = arith.extui %l : i8 to i16
      %right = arith.extui %r : i8 to i16
      %below = arith.extui %s : i8 to i16
      %dx = arith.subi %right, %left : i16
      %dy = arith.subi %below, %above : i16
      affine.store %dx, %out[%i, %j, 0] : !pairs
      affine.store %dy, %out[%i, %j, 1] : !pairs
    }
  }
  return
}
