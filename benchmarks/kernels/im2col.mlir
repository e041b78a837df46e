// (c, h, w) -> (c, 3, 3, h - 2, w - 2): every 3x3 patch, read through an overlapping view.
!patches = memref<?x3x3x?x?xf32, strided<[?, ?, 1, ?, 1]>>
func.func @kernel(%a: memref<?x?x?xf32>, %out: memref<?x3x3x?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c = memref.dim %a, %c0 : memref<?x?x?xf32>
  %h = memref.dim %a, %c1 : memref<?x?x?xf32>
  %w = memref.dim %a, %c2 : memref<?x?x?xf32>
  %plane = arith.muli %h, %w : index
  %oh = arith.subi %h, %c2 : index
  %ow = arith.subi %w, %c2 : index
  %p = memref.reinterpret_cast %a to offset: [0], sizes: [%c, 3, 3, %oh, %ow],
      strides: [%plane, %w, 1, %w, 1] : memref<?x?x?xf32> to !patches
  memref.copy %p, %out : !patches to memref<?x3x3x?x?xf32>
  return
}
