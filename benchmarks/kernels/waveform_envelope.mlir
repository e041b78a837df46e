// The least and the greatest of every 100 samples in each track of 16-bit audio, to draw it.
!tracks = memref<?x?xi16>
!buckets = memref<?x?x100xi16>
!envelope = memref<?x?x2xi16>
func.func @kernel(%a: !tracks, %out: !envelope) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %top = arith.constant 32767 : i16
  %bottom = arith.constant -32768 : i16
  %tracks = memref.dim %out, %c0 : !envelope
  %n = memref.dim %out, %c1 : !envelope
  %buckets = memref.expand_shape %a [[0], [1, 2]] output_shape [%tracks, %n, 100]
      : !tracks into !buckets
  scf.parallel (%t, %b) = (%c0, %c0) to (%tracks, %n) step (%c1, %c1) {
    %least, %greatest = scf.for %k = %c0 to %c100 step %c1
        iter_args(%low = %top, %high = %bottom) -> (i16, i16) {
      %v = memref.load %buckets[%t, %b, %k] : !buckets
      %lower = arith.minsi %low, %v : i16
      %higher = arith.maxsi %high, %v : i16
      scf.yield %lower, %higher : i16, i16
    }
    memref.store %least, %out[%t, %b, %c0] : !envelope
    memref.store %greatest, %out[%t, %b, %c1] : !envelope
    scf.reduce
  }
  return
}
