// A table of 32-bit counts over five variables, summed over the second and the fourth.
!given = memref<?x6x?x5x12xi32>
!counts = memref<?x?x?x?x?xi32>
!marginal = memref<?x?x12xi32>
!result = memref<?x?x?xi32>
func.func @kernel(%a: !given, %out: !marginal) {
  %zero = arith.constant 0 : i32
  %counts = memref.cast %a : !given to !counts
  %result = memref.cast %out : !marginal to !result
  linalg.fill ins(%zero : i32) outs(%result : !result)
  linalg.reduce ins(%counts : !counts) outs(%result : !result) dimensions = [1, 3]
    (%v: i32, %acc: i32) {
      %s = arith.addi %acc, %v : i32
      linalg.yield %s : i32
    }
  return
}
