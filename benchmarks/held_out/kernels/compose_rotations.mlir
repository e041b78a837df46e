// The product of the 3x3 rotation blocks of each pair of 4x4 poses.
!poses = memref<?x4x4xf32>
!blocks = memref<?x3x3xf32, strided<[16, 4, 1]>>
!rotations = memref<?x3x3xf32>
func.func @kernel(%a: !poses, %b: !poses, %out: !rotations) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %a, %c0 : !poses
  %x = memref.subview %a[0, 0, 0] [%n, 3, 3] [1, 1, 1] : !poses to !blocks
  %y = memref.subview %b[0, 0, 0] [%n, 3, 3] [1, 1, 1] : !poses to !blocks
  linalg.fill ins(%zero : f32) outs(%out : !rotations)
  linalg.batch_matmul ins(%x, %y : !blocks, !blocks) outs(%out : !rotations)
  return
}
