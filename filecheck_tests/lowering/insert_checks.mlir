// RUN: xdsl-opt -f memref-ext -p memref-ext-insert-checks %s | filecheck %s
// RUN: xdsl-opt -f memref-ext -p memref-ext-insert-checks %s | xdsl-opt -f memref-ext -p memref-ext-insert-checks | filecheck %s

// CHECK: memref_ext.checked

// CHECK-LABEL: @proved
// CHECK-NOT:     func.call
// CHECK:         func.return
func.func @proved(%m: memref<?xf32>, %x: f32) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %m, %c0 : memref<?xf32>
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @in_place
// CHECK:         func.call @memref_ext.check.2({{.*}}insert_checks.mlir:{{[0-9]+}}:3: 'memref.load' op index %lld is out of bounds
// CHECK-NEXT:    memref.load
func.func @in_place(%m: memref<4xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<4xf32>
  return %x : f32
}

// One test before the loop chooses between it and a copy that checks each access.
// CHECK-LABEL: @hoisted
// CHECK:         scf.if
// CHECK-NEXT:      affine.for
// CHECK-NEXT:        affine.store
// CHECK:         else
// CHECK-NEXT:      affine.for
// CHECK:             func.call @memref_ext.check
// CHECK-NEXT:        affine.store
func.func @hoisted(%m: memref<?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.store %x, %m[%i] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @cast
// CHECK:         'memref.cast' op axis 0 has size %lld, but the type says %lld
// CHECK-NEXT:    memref.cast
func.func @cast(%m: memref<?xf32>) {
  %four = memref.cast %m : memref<?xf32> to memref<4xf32>
  return
}

// CHECK:      func.func private @memref_ext.check.2(
// CHECK-NEXT:   cf.assert
