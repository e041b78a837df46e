// out += a.sum(axis=1)
func.func @kernel(%a: memref<?x?x?xf64>, %out: memref<?x?xf64>) {
  linalg.reduce ins(%a : memref<?x?x?xf64>) outs(%out : memref<?x?xf64>) dimensions = [1]
    (%v: f64, %acc: f64) {
      %s = arith.addf %acc, %v : f64
      linalg.yield %s : f64
    }
  return
}
