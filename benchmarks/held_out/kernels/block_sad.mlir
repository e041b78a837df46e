// The sum of absolute differences between two 8-bit frames in each 16x16 block.
!frame = memref<?x?xi8>
!block = memref<16x16xi8, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !frame, %b: !frame, %out: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %h = memref.dim %out, %c0 : memref<?x?xi32>
  %w = memref.dim %out, %c1 : memref<?x?xi32>
  scf.parallel (%i, %j) = (%c0, %c0) to (%h, %w) step (%c1, %c1) {
    %top = arith.muli %i, %c16 : index
    %left = arith.muli %j, %c16 : index
    %x = memref.subview %a[%top, %left] [16, 16] [1, 1] : !frame to !block
    %y = memref.subview %b[%top, %left] [16, 16] [1, 1] : !frame to !block
    %sum = scf.for %p = %c0 to %c16 step %c1 iter_args(%above = %zero) -> i32 {
      %row = scf.for %q = %c0 to %c16 step %c1 iter_args(%acc = %above) -> i32 {
        %u8 = memref.load %x[%p, %q] : !block
        %v8 = memref.load %y[%p, %q] : !block
        %u = arith.extui %u8 : i8 to i32
        %v = arith.extui %v8 : i8 to i32
        %d = arith.subi %u, %v : i32
        %size = math.absi %d : i32
        %next = arith.addi %acc, %size : i32
        scf.yield %next : i32
      }
      scf.yield %row : i32
    }
    memref.store %sum, %out[%i, %j] : memref<?x?xi32>
    scf.reduce
  }
  return
}
