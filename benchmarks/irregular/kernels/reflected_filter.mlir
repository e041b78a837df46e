// A filter of 5 taps along each row, which is mirrored at both ends.
!m = memref<?x?xf32>
#tap = affine_map<(i, j, k) -> (k)>
#sum = affine_map<(i, j, k) -> (i, j)>
func.func @kernel(%a: !m, %taps: memref<5xf32>, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0.0 : f32
  %w = memref.dim %a, %c1 : !m
  %last = arith.subi %w, %c1 : index
  %period = arith.muli %last, %c2 : index
  linalg.fill ins(%zero : f32) outs(%out : !m)
  linalg.generic {indexing_maps = [#tap, #sum],
                  iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%taps : memref<5xf32>) outs(%out : !m) {
  ^bb0(%weight: f32, %acc: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %k = linalg.index 2 : index
    %jk = arith.addi %j, %k : index
    %x = arith.subi %jk, %c2 : index
    %before = arith.cmpi slt, %x, %c0 : index
    %negated = arith.subi %c0, %x : index
    %x1 = arith.select %before, %negated, %x : index
    %after = arith.cmpi sgt, %x1, %last : index
    %mirrored = arith.subi %period, %x1 : index
    %x2 = arith.select %after, %mirrored, %x1 : index
    %v = memref.load %a[%i, %x2] : !m
    %product = arith.mulf %v, %weight : f32
    %next = arith.addf %acc, %product : f32
    linalg.yield %next : f32
  }
  return
}
