// (h, w, 3) -> (h', w', 7, 7, 3): the patches of a 7x7 convolution with stride 2, on 8-bit RGB.
!image = memref<?x?x3xi8>
!windows = memref<?x?x7x7x3xi8, strided<[?, 6, ?, 3, 1]>>
!patches = memref<?x?x7x7x3xi8>
func.func @kernel(%a: !image, %out: !patches) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %w = memref.dim %a, %c1 : !image
  %down = memref.dim %out, %c0 : !patches
  %across = memref.dim %out, %c1 : !patches
  %row = arith.muli %w, %c3 : index
  %two_rows = arith.addi %row, %row : index
  %windows = memref.reinterpret_cast %a to offset: [0], sizes: [%down, %across, 7, 7, 3],
      strides: [%two_rows, 6, %row, 3, 1] : !image to !windows
  linalg.copy ins(%windows : !windows) outs(%out : !patches)
  return
}
