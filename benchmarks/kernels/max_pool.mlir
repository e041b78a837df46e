// 3x3 max pooling with stride 2 on a signed 8-bit (h, w, 32) tensor, over a view of its windows.
!tensor = memref<?x?x32xi8>
!windows = memref<?x?x3x3x32xi8, strided<[?, 64, ?, 32, 1]>>
#window = affine_map<(i, j, p, q, c) -> (i, j, p, q, c)>
#pixel = affine_map<(i, j, p, q, c) -> (i, j, c)>
func.func @kernel(%a: !tensor, %out: !tensor) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %lowest = arith.constant -128 : i8
  %h = memref.dim %out, %c0 : !tensor
  %w = memref.dim %out, %c1 : !tensor
  %columns = memref.dim %a, %c1 : !tensor
  %row = arith.muli %columns, %c32 : index
  %two_rows = arith.addi %row, %row : index
  %windows = memref.reinterpret_cast %a
      to offset: [0], sizes: [%h, %w, 3, 3, 32], strides: [%two_rows, 64, %row, 32, 1]
      : !tensor to !windows
  linalg.fill ins(%lowest : i8) outs(%out : !tensor)
  linalg.generic {indexing_maps = [#window, #pixel],
                  iterator_types = ["parallel", "parallel", "reduction", "reduction", "parallel"]}
      ins(%windows : !windows) outs(%out : !tensor) {
  ^bb0(%v: i8, %acc: i8):
    %next = arith.maxsi %acc, %v : i8
    linalg.yield %next : i8
  }
  return
}
