// Positions, normals and texture coordinates side by side in a vertex buffer.
!m = memref<?x?xf32>
!first = memref<?x?xf32, strided<[?, 1]>>
!part = memref<?x?xf32, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !m, %b: !m, %c: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !m
  %wa = memref.dim %a, %c1 : !m
  %wb = memref.dim %b, %c1 : !m
  %wc = memref.dim %c, %c1 : !m
  %wab = arith.addi %wa, %wb : index
  %to_a = memref.subview %out[0, 0] [%h, %wa] [1, 1] : !m to !first
  memref.copy %a, %to_a : !m to !first
  %to_b = memref.subview %out[0, %wa] [%h, %wb] [1, 1] : !m to !part
  memref.copy %b, %to_b : !m to !part
  %to_c = memref.subview %out[0, %wab] [%h, %wc] [1, 1] : !m to !part
  memref.copy %c, %to_c : !m to !part
  return
}
