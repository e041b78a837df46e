// A region of an 8-bit BGRA frame as RGB, with its corner given at run time.
!frame = memref<?x?x4xi8>
!region = memref<?x?x3xi8, strided<[?, 4, -1], offset: ?>>
!image = memref<?x?x3xi8>
func.func @kernel(%a: !frame, %corner: memref<2xi32>, %out: !image) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %out, %c0 : !image
  %w = memref.dim %out, %c1 : !image
  %y = memref.load %corner[%c0] : memref<2xi32>
  %x = memref.load %corner[%c1] : memref<2xi32>
  %top = arith.index_cast %y : i32 to index
  %left = arith.index_cast %x : i32 to index
  %region = memref.subview %a[%top, %left, 2] [%h, %w, 3] [1, 1, -1] : !frame to !region
  memref.copy %region, %out : !region to !image
  return
}
