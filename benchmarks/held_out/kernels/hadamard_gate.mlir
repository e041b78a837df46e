// The butterfly of a Hadamard gate on qubit 3 of a complex state vector, without its scale.
!state = memref<?xcomplex<f32>>
!pairs = memref<?x2x8xcomplex<f32>>
func.func @kernel(%a: !state, %out: !state) {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %n = memref.dim %a, %c0 : !state
  %blocks = arith.divui %n, %c16 : index
  %x = memref.expand_shape %a [[0, 1, 2]] output_shape [%blocks, 2, 8] : !state into !pairs
  %y = memref.expand_shape %out [[0, 1, 2]] output_shape [%blocks, 2, 8] : !state into !pairs
  affine.for %b = 0 to %blocks {
    affine.for %k = 0 to 8 {
      %clear = affine.load %x[%b, 0, %k] : !pairs
      %set = affine.load %x[%b, 1, %k] : !pairs
      %sum = complex.add %clear, %set : complex<f32>
      %difference = complex.sub %clear, %set : complex<f32>
      affine.store %sum, %y[%b, 0, %k] : !pairs
      affine.store %difference, %y[%b, 1, %k] : !pairs
    }
  }
  return
}
