// Planar 16-bit audio to frames, for a short run-time channel count.
!frames = memref<?x?xi16, strided<[1, ?]>>
func.func @kernel(%a: memref<?x?xi16>, %out: memref<?x?xi16>) {
  %t = memref.transpose %a (c, i) -> (i, c) : memref<?x?xi16> to !frames
  linalg.copy ins(%t : !frames) outs(%out : memref<?x?xi16>)
  return
}
