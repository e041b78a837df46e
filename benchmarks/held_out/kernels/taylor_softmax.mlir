// A softmax over the rows of (heads, queries, keys), with 1 + x + x * x / 2 in place of exp(x).
!tensor = memref<?x?x?xf32>
!rows = memref<?x?xf32>
func.func @kernel(%a: !tensor, %out: !tensor) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %x = memref.collapse_shape %a [[0, 1], [2]] : !tensor into !rows
  %y = memref.collapse_shape %out [[0, 1], [2]] : !tensor into !rows
  %m = memref.dim %x, %c0 : !rows
  %n = memref.dim %x, %c1 : !rows
  scf.for %i = %c0 to %m step %c1 {
    %sum = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %zero) -> f32 {
      %v = memref.load %x[%i, %j] : !rows
      %p1 = arith.mulf %v, %half : f32
      %p2 = arith.addf %p1, %one : f32
      %p3 = arith.mulf %p2, %v : f32
      %e = arith.addf %p3, %one : f32
      memref.store %e, %y[%i, %j] : !rows
      %next = arith.addf %acc, %e : f32
      scf.yield %next : f32
    }
    scf.for %j = %c0 to %n step %c1 {
      %e = memref.load %y[%i, %j] : !rows
      %r = arith.divf %e, %sum : f32
      memref.store %r, %y[%i, %j] : !rows
    }
  }
  return
}
