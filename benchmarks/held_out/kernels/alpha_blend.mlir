// An 8-bit RGBA overlay blended in place into an RGB frame, 8 rows down and 12 columns in.
!overlay = memref<?x?x4xi8>
!colours = memref<?x?x3xi8, strided<[?, 4, 1]>>
!alpha = memref<?x?xi8, strided<[?, 4], offset: 3>>
!frame = memref<?x?x3xi8>
!region = memref<?x?x3xi8, strided<[?, 3, 1], offset: ?>>
#sample = affine_map<(i, j, c) -> (i, j, c)>
#pixel = affine_map<(i, j, c) -> (i, j)>
func.func @kernel(%a: !overlay, %frame: !frame) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %full = arith.constant 255 : i16
  %h = memref.dim %a, %c0 : !overlay
  %w = memref.dim %a, %c1 : !overlay
  %colours = memref.subview %a[0, 0, 0] [%h, %w, 3] [1, 1, 1] : !overlay to !colours
  %alpha = memref.subview %a[0, 0, 3] [%h, %w, 1] [1, 1, 1] : !overlay to !alpha
  %region = memref.subview %frame[8, 12, 0] [%h, %w, 3] [1, 1, 1] : !frame to !region
  linalg.generic {indexing_maps = [#sample, #pixel, #sample],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%colours, %alpha : !colours, !alpha) outs(%region : !region) {
  ^bb0(%over: i8, %opacity: i8, %under: i8):
    %front = arith.extui %over : i8 to i16
    %back = arith.extui %under : i8 to i16
    %weight = arith.extui %opacity : i8 to i16
    %rest = arith.subi %full, %weight : i16
    %shown = arith.muli %front, %weight : i16
    %kept = arith.muli %back, %rest : i16
    %sum = arith.addi %shown, %kept : i16
    %mixed = arith.divui %sum, %full : i16
    %r = arith.trunci %mixed : i16 to i8
    linalg.yield %r : i8
  }
  return
}
