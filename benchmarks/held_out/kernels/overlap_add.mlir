// Frames of 512 samples added into a signal, each 128 after the last, as an inverse STFT ends.
!frames = memref<?x512xf32>
!signal = memref<?xf32>
!span = memref<512xf32, strided<[1], offset: ?>>
func.func @kernel(%a: !frames, %out: !signal) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c128 = arith.constant 128 : index
  %frames = memref.dim %a, %c0 : !frames
  scf.for %f = %c0 to %frames step %c1 {
    %start = arith.muli %f, %c128 : index
    %frame = memref.subview %a[%f, 0] [1, 512] [1, 1] : !frames to !span
    %span = memref.subview %out[%start] [512] [1] : !signal to !span
    linalg.add ins(%span, %frame : !span, !span) outs(%span : !span)
  }
  return
}
