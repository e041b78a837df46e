// NCHW to NHWC as a GPU kernel does it: one flat index into the result, taken apart.
!t = memref<?x?x?x?xf32>
func.func @kernel(%a: !t, %out: !t) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %channels = memref.dim %a, %c1 : !t
  %h = memref.dim %a, %c2 : !t
  %w = memref.dim %a, %c3 : !t
  %flat = memref.collapse_shape %out [[0, 1, 2, 3]] : !t into memref<?xf32>
  %count = memref.dim %flat, %c0 : memref<?xf32>
  scf.for %k = %c0 to %count step %c1 {
    %c = arith.remsi %k, %channels : index
    %pixel = arith.divsi %k, %channels : index
    %x = arith.remsi %pixel, %w : index
    %row = arith.divsi %pixel, %w : index
    %y = arith.remsi %row, %h : index
    %n = arith.divsi %row, %h : index
    %v = memref.load %a[%n, %c, %y, %x] : !t
    memref.store %v, %flat[%k] : memref<?xf32>
  }
  return
}
