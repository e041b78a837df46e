// Multigrid's half-weighting restriction of a (2h + 1, 2w + 1) grid to its (h, w) inner points.
!grid = memref<?x?xf64>
!coarse = memref<?x?xf64, strided<[?, 2], offset: ?>>
#point = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: !grid, %out: !grid) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %half = arith.constant 0.5 : f64
  %eighth = arith.constant 0.125 : f64
  %h = memref.dim %out, %c0 : !grid
  %w = memref.dim %out, %c1 : !grid
  %north = memref.subview %a[0, %c1] [%h, %w] [2, 2] : !grid to !coarse
  %south = memref.subview %a[2, 1] [%h, %w] [2, 2] : !grid to !coarse
  %west = memref.subview %a[1, 0] [%h, %w] [2, 2] : !grid to !coarse
  %east = memref.subview %a[1, 2] [%h, %w] [2, 2] : !grid to !coarse
  %centre = memref.subview %a[1, 1] [%h, %w] [2, 2] : !grid to !coarse
  linalg.generic {indexing_maps = [#point, #point, #point, #point, #point, #point],
                  iterator_types = ["parallel", "parallel"]}
      ins(%north, %south, %west, %east, %centre : !coarse, !coarse, !coarse, !coarse, !coarse)
      outs(%out : !grid) {
  ^bb0(%n: f64, %s: f64, %l: f64, %r: f64, %c: f64, %old: f64):
    %two = arith.addf %n, %s : f64
    %three = arith.addf %two, %l : f64
    %four = arith.addf %three, %r : f64
    %outer = arith.mulf %four, %eighth : f64
    %inner = arith.mulf %c, %half : f64
    %sum = arith.addf %outer, %inner : f64
    linalg.yield %sum : f64
  }
  return
}
