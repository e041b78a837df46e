// A 16-bit Bayer image times an 8.8 fixed-point gain for each site of its 2x2 cell, saturating.
!raw = memref<?x?xi16>
!cells = memref<?x2x?x2xi16>
#pixel = affine_map<(i, p, j, q) -> (i, p, j, q)>
#site = affine_map<(i, p, j, q) -> (p, q)>
func.func @kernel(%a: !raw, %gains: memref<2x2xi16>, %out: !raw) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %shift = arith.constant 8 : i32
  %white = arith.constant 65535 : i32
  %h = memref.dim %a, %c0 : !raw
  %w = memref.dim %a, %c1 : !raw
  %down = arith.divui %h, %c2 : index
  %across = arith.divui %w, %c2 : index
  %x = memref.expand_shape %a [[0, 1], [2, 3]] output_shape [%down, 2, %across, 2]
      : !raw into !cells
  %y = memref.expand_shape %out [[0, 1], [2, 3]] output_shape [%down, 2, %across, 2]
      : !raw into !cells
  linalg.generic {indexing_maps = [#pixel, #site, #pixel],
                  iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%x, %gains : !cells, memref<2x2xi16>) outs(%y : !cells) {
  ^bb0(%v: i16, %g: i16, %old: i16):
    %value = arith.extui %v : i16 to i32
    %gain = arith.extui %g : i16 to i32
    %product = arith.muli %value, %gain : i32
    %scaled = arith.shrui %product, %shift : i32
    %clipped = arith.minui %scaled, %white : i32
    %narrow = arith.trunci %clipped : i32 to i16
    linalg.yield %narrow : i16
  }
  return
}
