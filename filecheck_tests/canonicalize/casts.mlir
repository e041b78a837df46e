// RUN: xdsl-opt -f memref-ext %s -p canonicalize,memref-ext-verify | filecheck %s

// CHECK-LABEL: @round_trip_vanishes
// CHECK-NEXT: return %m
func.func @round_trip_vanishes(%m: memref<4xf32>) -> memref<4xf32> {
  %u = memref.cast %m : memref<4xf32> to memref<*xf32>
  %r = memref.cast %u : memref<*xf32> to memref<4xf32>
  return %r : memref<4xf32>
}

// CHECK-LABEL: @into_accesses
// CHECK-NEXT: memref.load %m[%i] : memref<4xf32>
// CHECK-NEXT: memref.store %x, %m[%i] : memref<4xf32>
// CHECK-NEXT: memref.copy %m, %out
// CHECK-NEXT: linalg.fill ins(%x : f32) outs(%m : memref<4xf32>)
func.func @into_accesses(%m: memref<4xf32>, %out: memref<?xf32>, %i: index) {
  %d = memref.cast %m : memref<4xf32> to memref<?xf32>
  %x = memref.load %d[%i] : memref<?xf32>
  memref.store %x, %d[%i] : memref<?xf32>
  memref.copy %d, %out : memref<?xf32> to memref<?xf32>
  linalg.fill ins(%x : f32) outs(%d : memref<?xf32>)
  return
}

// CHECK-LABEL: @into_a_view
// CHECK-NEXT: memref.collapse_shape %m {{.*}} into memref<6xf32>
// CHECK-NEXT: memref.cast {{.*}} : memref<6xf32> to memref<?xf32>
func.func @into_a_view(%m: memref<2x3xf32>) -> memref<?xf32> {
  %d = memref.cast %m : memref<2x3xf32> to memref<?x?xf32>
  %c = memref.collapse_shape %d [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  return %c : memref<?xf32>
}

// CHECK-LABEL: @cast_that_can_fail_stays
// CHECK-NEXT: %s = memref.cast %m
// CHECK-NEXT: memref.load %s
func.func @cast_that_can_fail_stays(%m: memref<?xf32>, %i: index) -> f32 {
  %s = memref.cast %m : memref<?xf32> to memref<4xf32>
  %d = memref.cast %s : memref<4xf32> to memref<?xf32>
  %x = memref.load %d[%i] : memref<?xf32>
  return %x : f32
}

// CHECK-LABEL: @mismatch_is_left_for_run_time
// CHECK-NEXT: %d = memref.cast %m
// CHECK-NEXT: memref.copy %d, %five
// CHECK-NEXT: memref.cast %d
func.func @mismatch_is_left_for_run_time(%m: memref<4xf32>, %five: memref<5xf32>) -> memref<5xf32> {
  %d = memref.cast %m : memref<4xf32> to memref<?xf32>
  memref.copy %d, %five : memref<?xf32> to memref<5xf32>
  %r = memref.cast %d : memref<?xf32> to memref<5xf32>
  return %r : memref<5xf32>
}
