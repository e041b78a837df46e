// out = a.max(axis=1), as the first step of a softmax.
func.func @kernel(%a: memref<?x?xf32>, %out: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %lowest = arith.constant 0xFF800000 : f32
  %m = memref.dim %a, %c0 : memref<?x?xf32>
  %n = memref.dim %a, %c1 : memref<?x?xf32>
  scf.for %i = %c0 to %m step %c1 {
    %max = scf.for %j = %c0 to %n step %c1 iter_args(%acc = %lowest) -> f32 {
      %v = memref.load %a[%i, %j] : memref<?x?xf32>
      %next = arith.maximumf %acc, %v : f32
      scf.yield %next : f32
    }
    memref.store %max, %out[%i] : memref<?xf32>
  }
  return
}
