// Sliding-window attention: in place, hides the keys after a query and those 32 or more before it.
!scores = memref<?x?x?xf32>
func.func @kernel(%out: !scores) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c32 = arith.constant 32 : index
  %hidden = arith.constant 0xFF800000 : f32
  %heads = memref.dim %out, %c0 : !scores
  %queries = memref.dim %out, %c1 : !scores
  %keys = memref.dim %out, %c2 : !scores
  scf.for %h = %c0 to %heads step %c1 {
    scf.for %i = %c0 to %queries step %c1 {
      scf.for %j = %c0 to %keys step %c1 {
        %age = arith.subi %i, %j : index
        %future = arith.cmpi sgt, %j, %i : index
        %stale = arith.cmpi sge, %age, %c32 : index
        %masked = arith.ori %future, %stale : i1
        scf.if %masked {
          memref.store %hidden, %out[%h, %i, %j] : !scores
        }
      }
    }
  }
  return
}
