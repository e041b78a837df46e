// The 48-wide embedding of each of a sample's categorical features, side by side in one row.
!table = memref<?x48xf32>
!ids = memref<?x?xi32>
!features = memref<?x?xf32>
!row = memref<48xf32, strided<[1], offset: ?>>
func.func @kernel(%table: !table, %ids: !ids, %out: !features) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c48 = arith.constant 48 : index
  %samples = memref.dim %ids, %c0 : !ids
  %fields = memref.dim %ids, %c1 : !ids
  scf.for %s = %c0 to %samples step %c1 {
    scf.for %f = %c0 to %fields step %c1 {
      %id = memref.load %ids[%s, %f] : !ids
      %entry = arith.index_cast %id : i32 to index
      %left = arith.muli %f, %c48 : index
      %from = memref.subview %table[%entry, 0] [1, 48] [1, 1] : !table to !row
      %to = memref.subview %out[%s, %left] [1, 48] [1, 1] : !features to !row
      memref.copy %from, %to : !row to !row
    }
  }
  return
}
