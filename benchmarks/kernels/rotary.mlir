// Rotary embedding of (tokens, heads, 64), which pairs each head's first half with its second.
!heads = memref<?x?x64xf32>
!low = memref<?x?x32xf32, strided<[?, 64, 1]>>
!high = memref<?x?x32xf32, strided<[?, 64, 1], offset: 32>>
!table = memref<?x32xf32>
#same = affine_map<(s, h, d) -> (s, h, d)>
#angle = affine_map<(s, h, d) -> (s, d)>
func.func @kernel(%a: !heads, %cos: !table, %sin: !table, %out: !heads) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %s = memref.dim %a, %c0 : !heads
  %h = memref.dim %a, %c1 : !heads
  %x = memref.subview %a[0, 0, 0] [%s, %h, 32] [1, 1, 1] : !heads to !low
  %y = memref.subview %a[0, 0, 32] [%s, %h, 32] [1, 1, 1] : !heads to !high
  %u = memref.subview %out[0, 0, 0] [%s, %h, 32] [1, 1, 1] : !heads to !low
  %v = memref.subview %out[0, 0, 32] [%s, %h, 32] [1, 1, 1] : !heads to !high
  linalg.generic {indexing_maps = [#same, #same, #angle, #angle, #same, #same],
                  iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%x, %y, %cos, %sin : !low, !high, !table, !table) outs(%u, %v : !low, !high) {
  ^bb0(%vx: f32, %vy: f32, %vc: f32, %vs: f32, %old_u: f32, %old_v: f32):
    %xc = arith.mulf %vx, %vc : f32
    %ys = arith.mulf %vy, %vs : f32
    %yc = arith.mulf %vy, %vc : f32
    %xs = arith.mulf %vx, %vs : f32
    %first = arith.subf %xc, %ys : f32
    %second = arith.addf %yc, %xs : f32
    linalg.yield %first, %second : f32, f32
  }
  return
}
