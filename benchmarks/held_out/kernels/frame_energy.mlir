// The energy of 16-bit audio in frames of 400 samples that start every 160.
!frames = memref<?x400xi16, strided<[160, 1]>>
#sample = affine_map<(f, k) -> (f, k)>
#frame = affine_map<(f, k) -> (f)>
func.func @kernel(%a: memref<?xi16>, %out: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %n = memref.dim %out, %c0 : memref<?xi64>
  %frames = memref.reinterpret_cast %a to offset: [0], sizes: [%n, 400], strides: [160, 1]
      : memref<?xi16> to !frames
  linalg.fill ins(%zero : i64) outs(%out : memref<?xi64>)
  linalg.generic {indexing_maps = [#sample, #frame], iterator_types = ["parallel", "reduction"]}
      ins(%frames : !frames) outs(%out : memref<?xi64>) {
  ^bb0(%v: i16, %acc: i64):
    %wide = arith.extsi %v : i16 to i64
    %square = arith.muli %wide, %wide : i64
    %next = arith.addi %acc, %square : i64
    linalg.yield %next : i64
  }
  return
}
