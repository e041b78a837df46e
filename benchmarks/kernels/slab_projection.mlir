// The maximum-intensity projection of each slab of 8 slices in a 16-bit CT volume.
!volume = memref<?x?x?xi16>
!slabs = memref<?x8x?x?xi16>
func.func @kernel(%a: !volume, %out: !volume) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %least = arith.constant -32768 : i16
  %n = memref.dim %out, %c0 : !volume
  %h = memref.dim %out, %c1 : !volume
  %w = memref.dim %out, %c2 : !volume
  %slabs = memref.expand_shape %a [[0, 1], [2], [3]] output_shape [%n, 8, %h, %w]
      : !volume into !slabs
  linalg.fill ins(%least : i16) outs(%out : !volume)
  linalg.reduce ins(%slabs : !slabs) outs(%out : !volume) dimensions = [1]
    (%v: i16, %acc: i16) {
      %next = arith.maxsi %v, %acc : i16
      linalg.yield %next : i16
    }
  return
}
