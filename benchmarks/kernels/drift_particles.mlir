// position += velocity / 64, in place, in records of (x, y, z, mass, vx, vy, vz, charge).
!records = memref<?x8xf32>
!position = memref<?x3xf32, strided<[8, 1]>>
!velocity = memref<?x3xf32, strided<[8, 1], offset: 4>>
#same = affine_map<(i, j) -> (i, j)>
func.func @kernel(%particles: !records) {
  %c0 = arith.constant 0 : index
  %dt = arith.constant 0.015625 : f32
  %n = memref.dim %particles, %c0 : !records
  %position = memref.subview %particles[0, 0] [%n, 3] [1, 1] : !records to !position
  %velocity = memref.subview %particles[0, 4] [%n, 3] [1, 1] : !records to !velocity
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%velocity : !velocity) outs(%position : !position) {
  ^bb0(%v: f32, %x: f32):
    %dx = arith.mulf %v, %dt : f32
    %moved = arith.addf %x, %dx : f32
    linalg.yield %moved : f32
  }
  return
}
