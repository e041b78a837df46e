// Layer normalization of (batch, seq, 256) over its last axis, with a gain and a bias.
!tensor = memref<?x?x256xf32>
!rows = memref<?x256xf32>
func.func @kernel(%a: !tensor, %gain: memref<256xf32>, %bias: memref<256xf32>, %out: !tensor) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c256 = arith.constant 256 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %width = arith.constant 256.0 : f32
  %epsilon = arith.constant 1.0e-5 : f32
  %x = memref.collapse_shape %a [[0, 1], [2]] : !tensor into !rows
  %y = memref.collapse_shape %out [[0, 1], [2]] : !tensor into !rows
  %m = memref.dim %x, %c0 : !rows
  scf.for %i = %c0 to %m step %c1 {
    %sum = scf.for %j = %c0 to %c256 step %c1 iter_args(%acc = %zero) -> f32 {
      %v = memref.load %x[%i, %j] : !rows
      %next = arith.addf %acc, %v : f32
      scf.yield %next : f32
    }
    %mean = arith.divf %sum, %width : f32
    %squares = scf.for %j = %c0 to %c256 step %c1 iter_args(%acc = %zero) -> f32 {
      %v = memref.load %x[%i, %j] : !rows
      %d = arith.subf %v, %mean : f32
      %square = arith.mulf %d, %d : f32
      %next = arith.addf %acc, %square : f32
      scf.yield %next : f32
    }
    %variance = arith.divf %squares, %width : f32
    %padded = arith.addf %variance, %epsilon : f32
    %deviation = math.sqrt %padded : f32
    %scale = arith.divf %one, %deviation : f32
    scf.for %j = %c0 to %c256 step %c1 {
      %v = memref.load %x[%i, %j] : !rows
      %g = memref.load %gain[%j] : memref<256xf32>
      %b = memref.load %bias[%j] : memref<256xf32>
      %d = arith.subf %v, %mean : f32
      %unit = arith.mulf %d, %scale : f32
      %scaled = arith.mulf %unit, %g : f32
      %r = arith.addf %scaled, %b : f32
      memref.store %r, %y[%i, %j] : !rows
    }
  }
  return
}
