// The summed-area table of an 8-bit image, below and right of a border that the caller has set.
!image = memref<?x?xi8>
!table = memref<?x?xi32>
!inner = memref<?x?xi32, strided<[?, 1], offset: ?>>
!above = memref<?x?xi32, strided<[?, 1], offset: 1>>
func.func @kernel(%a: !image, %out: !table) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %h = memref.dim %a, %c0 : !image
  %w = memref.dim %a, %c1 : !image
  %inner = memref.subview %out[1, 1] [%h, %w] [1, 1] : !table to !inner
  %above = memref.subview %out[0, 1] [%h, %w] [1, 1] : !table to !above
  scf.for %i = %c0 to %h step %c1 {
    %total = scf.for %j = %c0 to %w step %c1 iter_args(%acc = %zero) -> i32 {
      %v = memref.load %a[%i, %j] : !image
      %wide = arith.extui %v : i8 to i32
      %row = arith.addi %acc, %wide : i32
      %before = memref.load %above[%i, %j] : !above
      %area = arith.addi %before, %row : i32
      memref.store %area, %inner[%i, %j] : !inner
      scf.yield %row : i32
    }
  }
  return
}
