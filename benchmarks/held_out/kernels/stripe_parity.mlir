// The XOR of 6 data blocks of 64 words in each stripe of a flat buffer.
func.func @kernel(%a: memref<?xi64>, %out: memref<?x64xi64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %n = memref.dim %out, %c0 : memref<?x64xi64>
  %stripes = memref.expand_shape %a [[0, 1, 2]] output_shape [%n, 6, 64]
      : memref<?xi64> into memref<?x6x64xi64>
  linalg.fill ins(%zero : i64) outs(%out : memref<?x64xi64>)
  linalg.reduce ins(%stripes : memref<?x6x64xi64>) outs(%out : memref<?x64xi64>) dimensions = [1]
    (%v: i64, %acc: i64) {
      %next = arith.xori %acc, %v : i64
      linalg.yield %next : i64
    }
  return
}
