// An 8-bit image through a lookup table.
!m = memref<?x?xi8>
func.func @kernel(%a: !m, %table: memref<256xi8>, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %v = affine.load %a[%i, %j] : !m
      %k = arith.index_castui %v : i8 to index
      %mapped = memref.load %table[%k] : memref<256xi8>
      affine.store %mapped, %out[%i, %j] : !m
    }
  }
  return
}
