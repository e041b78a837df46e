// The sum of one colour of a Bayer mosaic, a[::2, ::2], in 64 bits.
!m = memref<?x?xi16>
!sites = memref<?x?xi16, strided<[?, 2]>>
func.func @kernel(%a: !m, %out: memref<i64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i64
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  %rows = arith.ceildivui %h, %c2 : index
  %columns = arith.ceildivui %w, %c2 : index
  %sites = memref.subview %a[0, 0] [%rows, %columns] [2, 2] : !m to !sites
  linalg.fill ins(%zero : i64) outs(%out : memref<i64>)
  linalg.reduce ins(%sites : !sites) outs(%out : memref<i64>) dimensions = [0, 1]
    (%v: i16, %acc: i64) {
      %wide = arith.extui %v : i16 to i64
      %next = arith.addi %acc, %wide : i64
      linalg.yield %next : i64
    }
  return
}
