// The quadrants of an even-sided complex spectrum swapped, to bring frequency zero to the centre.
!spectrum = memref<?x?xcomplex<f64>>
!quadrant = memref<?x?xcomplex<f64>, strided<[?, 1], offset: ?>>
func.func @kernel(%a: !spectrum, %out: !spectrum) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = memref.dim %a, %c0 : !spectrum
  %columns = memref.dim %a, %c1 : !spectrum
  %h = arith.divui %rows, %c2 : index
  %w = arith.divui %columns, %c2 : index
  scf.for %p = %c0 to %c2 step %c1 {
    scf.for %q = %c0 to %c2 step %c1 {
      %from_y = arith.muli %p, %h : index
      %from_x = arith.muli %q, %w : index
      %to_y = arith.subi %h, %from_y : index
      %to_x = arith.subi %w, %from_x : index
      %from = memref.subview %a[%from_y, %from_x] [%h, %w] [1, 1] : !spectrum to !quadrant
      %to = memref.subview %out[%to_y, %to_x] [%h, %w] [1, 1] : !spectrum to !quadrant
      memref.copy %from, %to : !quadrant to !quadrant
    }
  }
  return
}
