// The left channel of 16-bit stereo in windowed f32 frames of 256 samples that start every 128.
!stereo = memref<?x2xi16>
!frame = memref<256xi16, strided<[2], offset: ?>>
!frames = memref<?x256xf32>
func.func @kernel(%a: !stereo, %window: memref<256xf32>, %out: !frames) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %hop = arith.constant 128 : index
  %length = arith.constant 256 : index
  %n = memref.dim %out, %c0 : !frames
  scf.for %f = %c0 to %n step %c1 {
    %start = arith.muli %f, %hop : index
    %frame = memref.subview %a[%start, 0] [256, 1] [1, 1] : !stereo to !frame
    scf.for %k = %c0 to %length step %c1 {
      %sample = memref.load %frame[%k] : !frame
      %weight = memref.load %window[%k] : memref<256xf32>
      %value = arith.sitofp %sample : i16 to f32
      %product = arith.mulf %value, %weight : f32
      memref.store %product, %out[%f, %k] : !frames
    }
  }
  return
}
