// Coupled-cluster amplitudes, (a, b, i, j) -> (j * b, i * a), as the matrix of a contraction.
!amplitudes = memref<?x?x?x?xf64>
!sorted = memref<?x?x?x?xf64, strided<[1, ?, ?, ?]>>
!matrix = memref<?x?xf64>
func.func @kernel(%t: !amplitudes, %out: !matrix) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %virtual = memref.dim %t, %c0 : !amplitudes
  %occupied = memref.dim %t, %c2 : !amplitudes
  %shape = memref.alloca() : memref<4xindex>
  memref.store %occupied, %shape[%c0] : memref<4xindex>
  memref.store %virtual, %shape[%c1] : memref<4xindex>
  memref.store %occupied, %shape[%c2] : memref<4xindex>
  memref.store %virtual, %shape[%c3] : memref<4xindex>
  %split = memref.reshape %out(%shape) : (!matrix, memref<4xindex>) -> !amplitudes
  %sorted = memref.transpose %t (a, b, i, j) -> (j, b, i, a) : !amplitudes to !sorted
  memref.copy %sorted, %split : !sorted to !amplitudes
  return
}
