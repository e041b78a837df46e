// ShuffleNet's shuffle of 4 groups of 68 channels, on a quantized (h, w, 272) tensor.
!tensor = memref<?x?x272xi8>
!pixels = memref<?x272xi8>
!grouped = memref<?x4x68xi8>
!mixed = memref<?x68x4xi8>
func.func @kernel(%a: !tensor, %out: !tensor) {
  %c0 = arith.constant 0 : index
  %x = memref.collapse_shape %a [[0, 1], [2]] : !tensor into !pixels
  %y = memref.collapse_shape %out [[0, 1], [2]] : !tensor into !pixels
  %n = memref.dim %x, %c0 : !pixels
  %grouped = memref.expand_shape %x [[0], [1, 2]] output_shape [%n, 4, 68] : !pixels into !grouped
  %mixed = memref.expand_shape %y [[0], [1, 2]] output_shape [%n, 68, 4] : !pixels into !mixed
  linalg.transpose ins(%grouped : !grouped) outs(%mixed : !mixed) permutation = [0, 2, 1]
  return
}
