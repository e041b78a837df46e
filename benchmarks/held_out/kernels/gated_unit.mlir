// relu(gate) * value, from the two halves of each row of a fused projection.
!matrix = memref<?x?xf32>
!left = memref<?x?xf32, strided<[?, 1]>>
!right = memref<?x?xf32, strided<[?, 1], offset: ?>>
#same = affine_map<(i, j) -> (i, j)>
func.func @kernel(%a: !matrix, %out: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.dim %out, %c0 : !matrix
  %n = memref.dim %out, %c1 : !matrix
  %gate = memref.subview %a[0, 0] [%m, %n] [1, 1] : !matrix to !left
  %value = memref.subview %a[0, %n] [%m, %n] [1, 1] : !matrix to !right
  linalg.generic {indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%gate, %value : !left, !right) outs(%out : !matrix) {
  ^bb0(%g: f32, %v: f32, %old: f32):
    %open = arith.maximumf %g, %zero : f32
    %r = arith.mulf %open, %v : f32
    linalg.yield %r : f32
  }
  return
}
