// Adds to the elements that a mask picks. It reads and writes no others.
!m = memref<?x?xi16>
func.func @kernel(%a: !m, %mask: memref<?x?xi1>, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %out, %c0 : !m
  %w = memref.dim %out, %c1 : !m
  affine.for %i = 0 to %h {
    affine.for %j = 0 to %w {
      %is_set = affine.load %mask[%i, %j] : memref<?x?xi1>
      scf.if %is_set {
        %x = affine.load %a[%i, %j] : !m
        %old = affine.load %out[%i, %j] : !m
        %new = arith.addi %old, %x : i16
        affine.store %new, %out[%i, %j] : !m
      }
    }
  }
  return
}
