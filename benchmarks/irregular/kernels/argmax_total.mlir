// The place of the largest element of a vector.
func.func @kernel(%a: memref<?xf32>, %out: memref<index>) {
  %c0 = arith.constant 0 : index
  %lowest = arith.constant 0xFF800000 : f32
  %n = memref.dim %a, %c0 : memref<?xf32>
  %found:2 = affine.for %i = 0 to %n iter_args(%top = %lowest, %place = %c0) -> (f32, index) {
    %x = affine.load %a[%i] : memref<?xf32>
    %is_higher = arith.cmpf ogt, %x, %top : f32
    %higher = arith.select %is_higher, %x, %top : f32
    %later = arith.select %is_higher, %i, %place : index
    affine.yield %higher, %later : f32, index
  }
  memref.store %found#1, %out[] : memref<index>
  return
}
