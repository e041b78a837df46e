// The 3x3 patches of an 8-bit CHW image with a padding of 1.
!image = memref<?x?x?xi8>
!columns = memref<?x3x3x?x?xi8>
#id = affine_map<(c, p, q, i, j) -> (c, p, q, i, j)>
#shift = affine_map<(i, p) -> (i + p - 1)>
func.func @kernel(%a: !image, %out: !columns) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i8
  %h = memref.dim %a, %c1 : !image
  %w = memref.dim %a, %c2 : !image
  linalg.generic {indexing_maps = [#id], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]}
      outs(%out : !columns) {
  ^bb0(%old: i8):
    %c = linalg.index 0 : index
    %p = linalg.index 1 : index
    %q = linalg.index 2 : index
    %i = linalg.index 3 : index
    %j = linalg.index 4 : index
    %y = affine.apply #shift(%i, %p)
    %x = affine.apply #shift(%j, %q)
    %in_y = arith.cmpi ult, %y, %h : index
    %in_x = arith.cmpi ult, %x, %w : index
    %inside = arith.andi %in_y, %in_x : i1
    %v = scf.if %inside -> i8 {
      %l = memref.load %a[%c, %y, %x] : !image
      scf.yield %l : i8
    } else {
      scf.yield %zero : i8
    }
    linalg.yield %v : i8
  }
  return
}
