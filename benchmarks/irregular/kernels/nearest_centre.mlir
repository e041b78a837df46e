// For each point, the number of the nearest centre, as in k-means.
!m = memref<?x?xf32>
func.func @kernel(%points: !m, %centres: !m, %out: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %far = arith.constant 0x7F800000 : f32
  %n = memref.dim %points, %c0 : !m
  %count = memref.dim %centres, %c0 : !m
  %axes = memref.dim %points, %c1 : !m
  affine.for %i = 0 to %n {
    %found:2 = affine.for %k = 0 to %count iter_args(%least = %far, %label = %c0) -> (f32, index) {
      %distance = affine.for %d = 0 to %axes iter_args(%sum = %zero) -> f32 {
        %p = affine.load %points[%i, %d] : !m
        %c = affine.load %centres[%k, %d] : !m
        %gap = arith.subf %p, %c : f32
        %square = arith.mulf %gap, %gap : f32
        %next = arith.addf %sum, %square : f32
        affine.yield %next : f32
      }
      %is_nearer = arith.cmpf olt, %distance, %least : f32
      %less = arith.select %is_nearer, %distance, %least : f32
      %nearest = arith.select %is_nearer, %k, %label : index
      affine.yield %less, %nearest : f32, index
    }
    affine.store %found#1, %out[%i] : memref<?xindex>
  }
  return
}
