// One Jacobi step of the 5-point stencil, through shifted subviews. The border of out is kept.
!shifted = memref<?x?xf64, strided<[?, 1], offset: ?>>
#same = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: memref<?x?xf64>, %out: memref<?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %fifth = arith.constant 0.2 : f64
  %rows = memref.dim %a, %c0 : memref<?x?xf64>
  %columns = memref.dim %a, %c1 : memref<?x?xf64>
  %h = arith.subi %rows, %c2 : index
  %w = arith.subi %columns, %c2 : index
  %centre = memref.subview %a[1, 1] [%h, %w] [1, 1] : memref<?x?xf64> to !shifted
  %north = memref.subview %a[0, 1] [%h, %w] [1, 1]
      : memref<?x?xf64> to memref<?x?xf64, strided<[?, 1], offset: 1>>
  %south = memref.subview %a[2, 1] [%h, %w] [1, 1] : memref<?x?xf64> to !shifted
  %west = memref.subview %a[1, 0] [%h, %w] [1, 1] : memref<?x?xf64> to !shifted
  %east = memref.subview %a[1, 2] [%h, %w] [1, 1] : memref<?x?xf64> to !shifted
  %inner = memref.subview %out[1, 1] [%h, %w] [1, 1] : memref<?x?xf64> to !shifted
  linalg.generic {indexing_maps = [#same, #same, #same, #same, #same, #same],
                  iterator_types = ["parallel", "parallel"]}
      ins(%centre, %north, %south, %west, %east
          : !shifted, memref<?x?xf64, strided<[?, 1], offset: 1>>, !shifted, !shifted, !shifted)
      outs(%inner : !shifted) {
  ^bb0(%vc: f64, %vn: f64, %vs: f64, %vw: f64, %ve: f64, %old: f64):
    %s1 = arith.addf %vc, %vn : f64
    %s2 = arith.addf %s1, %vs : f64
    %s3 = arith.addf %s2, %vw : f64
    %s4 = arith.addf %s3, %ve : f64
    %mean = arith.mulf %s4, %fifth : f64
    linalg.yield %mean : f64
  }
  return
}
