// A running sum down each column, in place: the inner loop carries a dependence through memory.
func.func @kernel(%a: memref<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : memref<?x?xi32>
  %n = memref.dim %a, %c1 : memref<?x?xi32>
  scf.for %j = %c0 to %n step %c1 {
    scf.for %i = %c1 to %m step %c1 {
      %above = arith.subi %i, %c1 : index
      %x = memref.load %a[%above, %j] : memref<?x?xi32>
      %y = memref.load %a[%i, %j] : memref<?x?xi32>
      %s = arith.addi %x, %y : i32
      memref.store %s, %a[%i, %j] : memref<?x?xi32>
    }
  }
  return
}
