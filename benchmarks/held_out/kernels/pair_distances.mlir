// The distance between each point of one list of (x, y) records and each point of another.
!points = memref<?x2xf32>
!xs = memref<?xf32, strided<[2]>>
!ys = memref<?xf32, strided<[2], offset: 1>>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
#same = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: !points, %b: !points, %out: memref<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %m = memref.dim %a, %c0 : !points
  %n = memref.dim %b, %c0 : !points
  %ax = memref.subview %a[0, 0] [%m, 1] [1, 1] : !points to !xs
  %ay = memref.subview %a[0, 1] [%m, 1] [1, 1] : !points to !ys
  %bx = memref.subview %b[0, 0] [%n, 1] [1, 1] : !points to !xs
  %by = memref.subview %b[0, 1] [%n, 1] [1, 1] : !points to !ys
  linalg.generic {indexing_maps = [#row, #row, #column, #column, #same],
                  iterator_types = ["parallel", "parallel"]}
      ins(%ax, %ay, %bx, %by : !xs, !ys, !xs, !ys) outs(%out : memref<?x?xf32>) {
  ^bb0(%x0: f32, %y0: f32, %x1: f32, %y1: f32, %old: f32):
    %dx = arith.subf %x0, %x1 : f32
    %dy = arith.subf %y0, %y1 : f32
    %xx = arith.mulf %dx, %dx : f32
    %yy = arith.mulf %dy, %dy : f32
    %sum = arith.addf %xx, %yy : f32
    %r = math.sqrt %sum : f32
    linalg.yield %r : f32
  }
  return
}
