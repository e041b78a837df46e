// A 16-bit plane padded by 3 on each side with its mirror image, as before a 7x7 filter.
!plane = memref<?x?xi16>
!inner = memref<?x?xi16, strided<[?, 1], offset: ?>>
!side = memref<?x3xi16, strided<[?, 1], offset: ?>>
!mirrored_side = memref<?x3xi16, strided<[?, -1], offset: ?>>
!edge = memref<3x?xi16, strided<[?, 1], offset: ?>>
!first_edge = memref<3x?xi16, strided<[?, 1]>>
func.func @kernel(%a: !plane, %out: !plane) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %h = memref.dim %a, %c0 : !plane
  %w = memref.dim %a, %c1 : !plane
  %wide = memref.dim %out, %c1 : !plane
  %inner = memref.subview %out[3, 3] [%h, %w] [1, 1] : !plane to !inner
  memref.copy %a, %inner : !plane to !inner

  %from_x = arith.subi %w, %c2 : index
  %to_x = arith.addi %w, %c3 : index
  %first = memref.subview %a[0, %c3] [%h, 3] [1, -1] : !plane to !mirrored_side
  %left = memref.subview %out[3, 0] [%h, 3] [1, 1] : !plane to !side
  memref.copy %first, %left : !mirrored_side to !side
  %last = memref.subview %a[0, %from_x] [%h, 3] [1, -1] : !plane to !mirrored_side
  %right = memref.subview %out[3, %to_x] [%h, 3] [1, 1] : !plane to !side
  memref.copy %last, %right : !mirrored_side to !side

  // These rows come from the result, so that they bring the corners with them.
  %from_y = arith.addi %h, %c1 : index
  %to_y = arith.addi %h, %c3 : index
  %upper = memref.subview %out[6, 0] [3, %wide] [-1, 1] : !plane to !edge
  %top = memref.subview %out[0, 0] [3, %wide] [1, 1] : !plane to !first_edge
  memref.copy %upper, %top : !edge to !first_edge
  %lower = memref.subview %out[%from_y, 0] [3, %wide] [-1, 1] : !plane to !edge
  %bottom = memref.subview %out[%to_y, 0] [3, %wide] [1, 1] : !plane to !edge
  memref.copy %lower, %bottom : !edge to !edge
  return
}
