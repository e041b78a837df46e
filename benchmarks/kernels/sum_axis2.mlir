// out += a.sum(axis=2)
func.func @kernel(%a: memref<?x?x?xf32>, %out: memref<?x?xf32>) {
  linalg.reduce ins(%a : memref<?x?x?xf32>) outs(%out : memref<?x?xf32>) dimensions = [2]
    (%v: f32, %acc: f32) {
      %s = arith.addf %acc, %v : f32
      linalg.yield %s : f32
    }
  return
}
