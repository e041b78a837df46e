// The best class of each pixel of (classes, h, w) scores, with stores only where it improves.
!scores = memref<?x?x?xf32>
!best = memref<?x?xf32>
!labels = memref<?x?xi64>
func.func @kernel(%a: !scores, %out: !labels) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i64
  %lowest = arith.constant 0xFF800000 : f32
  %classes = memref.dim %a, %c0 : !scores
  %h = memref.dim %a, %c1 : !scores
  %w = memref.dim %a, %c2 : !scores
  %best = memref.alloc(%h, %w) : !best
  linalg.fill ins(%lowest : f32) outs(%best : !best)
  linalg.fill ins(%zero : i64) outs(%out : !labels)
  scf.for %c = %c0 to %classes step %c1 {
    %label = arith.index_cast %c : index to i64
    scf.for %i = %c0 to %h step %c1 {
      scf.for %j = %c0 to %w step %c1 {
        %v = memref.load %a[%c, %i, %j] : !scores
        %top = memref.load %best[%i, %j] : !best
        %better = arith.cmpf ogt, %v, %top : f32
        scf.if %better {
          memref.store %v, %best[%i, %j] : !best
          memref.store %label, %out[%i, %j] : !labels
        }
      }
    }
  }
  memref.dealloc %best : !best
  return
}
