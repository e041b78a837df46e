// The sum of absolute differences between two 8-bit frames in each 16x16 macroblock.
!frame = memref<?x?xi8>
!blocks = memref<?x16x?x16xi8>
!costs = memref<?x?xi32>
#pixel = affine_map<(i, j, p, q) -> (i, p, j, q)>
func.func @kernel(%a: !frame, %b: !frame, %out: !costs) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %down = memref.dim %out, %c0 : !costs
  %across = memref.dim %out, %c1 : !costs
  %x = memref.expand_shape %a [[0, 1], [2, 3]] output_shape [%down, 16, %across, 16]
      : !frame into !blocks
  %y = memref.expand_shape %b [[0, 1], [2, 3]] output_shape [%down, 16, %across, 16]
      : !frame into !blocks
  linalg.fill ins(%zero : i32) outs(%out : !costs)
  linalg.generic {indexing_maps = [#pixel, #pixel, affine_map<(i, j, p, q) -> (i, j)>],
                  iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%x, %y : !blocks, !blocks) outs(%out : !costs) {
  ^bb0(%u: i8, %v: i8, %acc: i32):
    %now = arith.extui %u : i8 to i32
    %before = arith.extui %v : i8 to i32
    %difference = arith.subi %now, %before : i32
    %distance = math.absi %difference : i32
    %s = arith.addi %acc, %distance : i32
    linalg.yield %s : i32
  }
  return
}
