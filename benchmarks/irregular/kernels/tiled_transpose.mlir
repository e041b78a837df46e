// A transpose in tiles of 32x32, as affine-loop-tile writes it.
!m = memref<?x?xf32>
#start = affine_map<(i) -> (i)>
#end = affine_map<(i)[n] -> (i + 32, n)>
func.func @kernel(%a: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  affine.for %ti = 0 to %h step 32 {
    affine.for %tj = 0 to %w step 32 {
      affine.for %i = #start(%ti) to min #end(%ti)[%h] {
        affine.for %j = #start(%tj) to min #end(%tj)[%w] {
          %v = affine.load %a[%i, %j] : !m
          affine.store %v, %out[%j, %i] : !m
        }
      }
    }
  }
  return
}
