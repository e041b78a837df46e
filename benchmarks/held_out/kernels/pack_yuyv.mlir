// 16-bit planar 4:2:2 video to packed Y0 U Y1 V.
!plane = memref<?x?xi16>
!luma = memref<?x?xi16, strided<[?, 2]>>
!blue = memref<?x?xi16, strided<[?, 4], offset: 1>>
!red = memref<?x?xi16, strided<[?, 4], offset: 3>>
func.func @kernel(%y: !plane, %u: !plane, %v: !plane, %out: !plane) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %y, %c0 : !plane
  %w = memref.dim %y, %c1 : !plane
  %half = memref.dim %u, %c1 : !plane
  %to_y = memref.subview %out[0, 0] [%h, %w] [1, 2] : !plane to !luma
  %to_u = memref.subview %out[0, 1] [%h, %half] [1, 4] : !plane to !blue
  %to_v = memref.subview %out[0, 3] [%h, %half] [1, 4] : !plane to !red
  linalg.copy ins(%y : !plane) outs(%to_y : !luma)
  linalg.copy ins(%u : !plane) outs(%to_u : !blue)
  linalg.copy ins(%v : !plane) outs(%to_v : !red)
  return
}
