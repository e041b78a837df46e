// Halide's 3x3 box blur of a 16-bit image: along the rows into a temporary, then down the columns.
!m = memref<?x?xi16>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i16
  %rows = memref.dim %a, %c0 : !m
  %h = memref.dim %out, %c0 : !m
  %w = memref.dim %out, %c1 : !m
  %t = memref.alloc(%rows, %w) : !m
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %w {
      %v0 = affine.load %a[%i, %j] : !m
      %v1 = affine.load %a[%i, %j + 1] : !m
      %v2 = affine.load %a[%i, %j + 2] : !m
      %s1 = arith.addi %v0, %v1 : i16
      %s2 = arith.addi %s1, %v2 : i16
      %mean = arith.divui %s2, %three : i16
      affine.store %mean, %t[%i, %j] : !m
    }
  }
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %v0 = affine.load %t[%i, %j] : !m
      %v1 = affine.load %t[%i + 1, %j] : !m
      %v2 = affine.load %t[%i + 2, %j] : !m
      %s1 = arith.addi %v0, %v1 : i16
      %s2 = arith.addi %s1, %v2 : i16
      %mean = arith.divui %s2, %three : i16
      affine.store %mean, %out[%i, %j] : !m
    }
  }
  memref.dealloc %t : !m
  return
}
