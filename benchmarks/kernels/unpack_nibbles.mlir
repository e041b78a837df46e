// Signed 4-bit weights, two to a byte with the low one first, widened to 8 bits.
!matrix = memref<?x?xi8>
!pairs = memref<?x?x2xi8>
func.func @kernel(%a: !matrix, %out: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %four = arith.constant 4 : i8
  %rows = memref.dim %a, %c0 : !matrix
  %bytes = memref.dim %a, %c1 : !matrix
  %pairs = memref.expand_shape %out [[0], [1, 2]] output_shape [%rows, %bytes, 2]
      : !matrix into !pairs
  scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %bytes) step (%c1, %c1) {
    %byte = memref.load %a[%i, %j] : !matrix
    %raised = arith.shli %byte, %four : i8
    %low = arith.shrsi %raised, %four : i8
    %high = arith.shrsi %byte, %four : i8
    memref.store %low, %pairs[%i, %j, %c0] : !pairs
    memref.store %high, %pairs[%i, %j, %c1] : !pairs
    scf.reduce
  }
  return
}
