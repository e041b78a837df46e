// An 8-bit RGBA image laid over an RGB one, in place.
!rgba = memref<?x?x4xi8>
!colour = memref<?x?x3xi8, strided<[?, 4, 1]>>
!alpha = memref<?x?xi8, strided<[?, 4], offset: 3>>
!rgb = memref<?x?x3xi8>
func.func @kernel(%a: !rgba, %out: !rgb) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %full = arith.constant 255 : i32
  %h = memref.dim %a, %c0 : !rgba
  %w = memref.dim %a, %c1 : !rgba
  %colour = memref.subview %a[0, 0, 0] [%h, %w, 3] [1, 1, 1] : !rgba to !colour
  %alpha = memref.subview %a[0, 0, 3] [%h, %w, 1] [1, 1, 1] : !rgba to !alpha
  scf.parallel (%i, %j, %c) = (%c0, %c0, %c0) to (%h, %w, %c3) step (%c1, %c1, %c1) {
    %t8 = memref.load %alpha[%i, %j] : !alpha
    %x8 = memref.load %colour[%i, %j, %c] : !colour
    %y8 = memref.load %out[%i, %j, %c] : !rgb
    %t = arith.extui %t8 : i8 to i32
    %x = arith.extui %x8 : i8 to i32
    %y = arith.extui %y8 : i8 to i32
    %rest = arith.subi %full, %t : i32
    %front = arith.muli %x, %t : i32
    %back = arith.muli %y, %rest : i32
    %sum = arith.addi %front, %back : i32
    %r = arith.divui %sum, %full : i32
    %narrow = arith.trunci %r : i32 to i8
    memref.store %narrow, %out[%i, %j, %c] : !rgb
    scf.reduce
  }
  return
}
