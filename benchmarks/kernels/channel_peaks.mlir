// The largest 32-bit accumulator in each channel of an NCHW tensor, to calibrate a requantization.
!tensor = memref<?x?x?x?xi32>
func.func @kernel(%a: !tensor, %out: memref<?xi32>) {
  %lowest = arith.constant -2147483648 : i32
  %planes = memref.collapse_shape %a [[0], [1], [2, 3]] : !tensor into memref<?x?x?xi32>
  linalg.fill ins(%lowest : i32) outs(%out : memref<?xi32>)
  linalg.reduce ins(%planes : memref<?x?x?xi32>) outs(%out : memref<?xi32>) dimensions = [0, 2]
    (%v: i32, %acc: i32) {
      %next = arith.maxsi %acc, %v : i32
      linalg.yield %next : i32
    }
  return
}
