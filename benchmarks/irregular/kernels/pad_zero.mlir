// An image with a border of two zeros, written as one guarded load per element.
!m = memref<?x?xf32>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  %oh = memref.dim %out, %c0 : !m
  %ow = memref.dim %out, %c1 : !m
  scf.for %i = %c0 to %oh step %c1 {
    scf.for %j = %c0 to %ow step %c1 {
      %y = arith.subi %i, %c2 : index
      %x = arith.subi %j, %c2 : index
      %y0 = arith.cmpi sge, %y, %c0 : index
      %y1 = arith.cmpi slt, %y, %h : index
      %x0 = arith.cmpi sge, %x, %c0 : index
      %x1 = arith.cmpi slt, %x, %w : index
      %in_y = arith.andi %y0, %y1 : i1
      %in_x = arith.andi %x0, %x1 : i1
      %inside = arith.andi %in_y, %in_x : i1
      %v = scf.if %inside -> f32 {
        %l = memref.load %a[%y, %x] : !m
        scf.yield %l : f32
      } else {
        scf.yield %zero : f32
      }
      memref.store %v, %out[%i, %j] : !m
    }
  }
  return
}
