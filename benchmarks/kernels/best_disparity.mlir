// The index of the first least 16-bit cost at each pixel of an (h, w, disparities) volume.
!volume = memref<?x?x?xi16>
func.func @kernel(%cost: !volume, %out: memref<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x = memref.collapse_shape %cost [[0, 1], [2]] : !volume into memref<?x?xi16>
  %y = memref.collapse_shape %out [[0, 1]] : memref<?x?xi64> into memref<?xi64>
  %pixels = memref.dim %x, %c0 : memref<?x?xi16>
  %n = memref.dim %x, %c1 : memref<?x?xi16>
  scf.parallel (%i) = (%c0) to (%pixels) step (%c1) {
    %first = memref.load %x[%i, %c0] : memref<?x?xi16>
    %least, %best = scf.for %d = %c1 to %n step %c1
        iter_args(%low = %first, %at = %c0) -> (i16, index) {
      %v = memref.load %x[%i, %d] : memref<?x?xi16>
      %better = arith.cmpi slt, %v, %low : i16
      %next_low = arith.select %better, %v, %low : i16
      %next_at = arith.select %better, %d, %at : index
      scf.yield %next_low, %next_at : i16, index
    }
    %r = arith.index_cast %best : index to i64
    memref.store %r, %y[%i] : memref<?xi64>
    scf.reduce
  }
  return
}
