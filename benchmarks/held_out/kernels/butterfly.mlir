// The radix-2 stage of a Stockham FFT that has no twiddles, on (re, im) pairs.
!signal = memref<?x2xf64>
!halves = memref<2x?x2xf64>
!pairs = memref<?x2x2xf64>
func.func @kernel(%a: !signal, %out: !signal) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = memref.dim %a, %c0 : !signal
  %half = arith.divui %n, %c2 : index
  %x = memref.expand_shape %a [[0, 1], [2]] output_shape [2, %half, 2] : !signal into !halves
  %y = memref.expand_shape %out [[0, 1], [2]] output_shape [%half, 2, 2] : !signal into !pairs
  scf.for %i = %c0 to %half step %c1 {
    scf.for %part = %c0 to %c2 step %c1 {
      %u = memref.load %x[%c0, %i, %part] : !halves
      %v = memref.load %x[%c1, %i, %part] : !halves
      %sum = arith.addf %u, %v : f64
      %difference = arith.subf %u, %v : f64
      memref.store %sum, %y[%i, %c0, %part] : !pairs
      memref.store %difference, %y[%i, %c1, %part] : !pairs
    }
  }
  return
}
