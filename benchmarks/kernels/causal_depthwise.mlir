// A depthwise filter of 4 taps along the time axis of a signed 8-bit (time, channels) sequence.
!sequence = memref<?x?xi8>
!windows = memref<?x4x?xi8, strided<[?, ?, 1]>>
!taps = memref<4x?xi8>
!sums = memref<?x?xi32>
#sample = affine_map<(t, c, k) -> (t, k, c)>
#tap = affine_map<(t, c, k) -> (k, c)>
#sum = affine_map<(t, c, k) -> (t, c)>
func.func @kernel(%a: !sequence, %taps: !taps, %out: !sums) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %steps = memref.dim %out, %c0 : !sums
  %channels = memref.dim %a, %c1 : !sequence
  %windows = memref.reinterpret_cast %a to offset: [0], sizes: [%steps, 4, %channels],
      strides: [%channels, %channels, 1] : !sequence to !windows
  linalg.fill ins(%zero : i32) outs(%out : !sums)
  linalg.generic {indexing_maps = [#sample, #tap, #sum],
                  iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%windows, %taps : !windows, !taps) outs(%out : !sums) {
  ^bb0(%v: i8, %w: i8, %acc: i32):
    %value = arith.extsi %v : i8 to i32
    %weight = arith.extsi %w : i8 to i32
    %product = arith.muli %value, %weight : i32
    %next = arith.addi %acc, %product : i32
    linalg.yield %next : i32
  }
  return
}
