// out += a @ x
func.func @kernel(%a: memref<?x?xf32>, %x: memref<?xf32>, %out: memref<?xf32>) {
  linalg.matvec ins(%a, %x : memref<?x?xf32>, memref<?xf32>) outs(%out : memref<?xf32>)
  return
}
