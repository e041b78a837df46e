// |dx| + |dy| of an 8-bit image by central differences, with the edge pixels repeated.
!image = memref<?x?xi8>
!edges = memref<?x?xi16>
func.func @kernel(%a: !image, %out: !edges) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !image
  %w = memref.dim %a, %c1 : !image
  %last_y = arith.subi %h, %c1 : index
  %last_x = arith.subi %w, %c1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%h, %w) step (%c1, %c1) {
    %im = arith.subi %i, %c1 : index
    %ip = arith.addi %i, %c1 : index
    %jm = arith.subi %j, %c1 : index
    %jp = arith.addi %j, %c1 : index
    %up = arith.maxsi %im, %c0 : index
    %down = arith.minsi %ip, %last_y : index
    %left = arith.maxsi %jm, %c0 : index
    %right = arith.minsi %jp, %last_x : index
    %n8 = memref.load %a[%up, %j] : !image
    %s8 = memref.load %a[%down, %j] : !image
    %w8 = memref.load %a[%i, %left] : !image
    %e8 = memref.load %a[%i, %right] : !image
    %north = arith.extui %n8 : i8 to i16
    %south = arith.extui %s8 : i8 to i16
    %west = arith.extui %w8 : i8 to i16
    %east = arith.extui %e8 : i8 to i16
    %dy = arith.subi %south, %north : i16
    %dx = arith.subi %east, %west : i16
    %ay = math.absi %dy : i16
    %ax = math.absi %dx : i16
    %sum = arith.addi %ay, %ax : i16
    memref.store %sum, %out[%i, %j] : !edges
    scf.reduce
  }
  return
}
