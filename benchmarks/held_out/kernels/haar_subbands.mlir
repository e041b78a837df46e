// One level of the 2-D Haar transform of a 16-bit image, with a subband in each quadrant of out.
!image = memref<?x?xi16>
!cells = memref<?x2x?x2xi16>
!bands = memref<2x?x2x?xi16>
func.func @kernel(%a: !image, %out: !image) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.dim %a, %c0 : !image
  %columns = memref.dim %a, %c1 : !image
  %h = arith.divui %rows, %c2 : index
  %w = arith.divui %columns, %c2 : index
  %cells = memref.expand_shape %a [[0, 1], [2, 3]] output_shape [%h, 2, %w, 2] : !image into !cells
  %bands = memref.expand_shape %out [[0, 1], [2, 3]] output_shape [2, %h, 2, %w]
      : !image into !bands
  scf.parallel (%i, %j) = (%c0, %c0) to (%h, %w) step (%c1, %c1) {
    %nw = memref.load %cells[%i, %c0, %j, %c0] : !cells
    %ne = memref.load %cells[%i, %c0, %j, %c1] : !cells
    %sw = memref.load %cells[%i, %c1, %j, %c0] : !cells
    %se = memref.load %cells[%i, %c1, %j, %c1] : !cells
    %top_low = arith.addi %nw, %ne : i16
    %top_high = arith.subi %nw, %ne : i16
    %bottom_low = arith.addi %sw, %se : i16
    %bottom_high = arith.subi %sw, %se : i16
    %ll = arith.addi %top_low, %bottom_low : i16
    %hl = arith.addi %top_high, %bottom_high : i16
    %lh = arith.subi %top_low, %bottom_low : i16
    %hh = arith.subi %top_high, %bottom_high : i16
    memref.store %ll, %bands[%c0, %i, %c0, %j] : !bands
    memref.store %hl, %bands[%c0, %i, %c1, %j] : !bands
    memref.store %lh, %bands[%c1, %i, %c0, %j] : !bands
    memref.store %hh, %bands[%c1, %i, %c1, %j] : !bands
    scf.reduce
  }
  return
}
