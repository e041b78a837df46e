// RUN: xdsl-opt -f memref-ext -p 'memref-ext-optimize-loops{vector_bytes=16}' %s | filecheck %s

// The tiled version is behind a guard, and the original is its fallback.
// CHECK-LABEL: @transpose
// CHECK:         scf.if
// CHECK:           llvm.load {{.*}} -> vector<4xi32>
// CHECK:           vector.shuffle
// CHECK:           llvm.store {{.*}} : vector<4xi32>
// CHECK:         memref.copy
func.func @transpose(%a: memref<64x64xf32>, %out: memref<64x64xf32>) {
  %t = memref.transpose %a (i, j) -> (j, i) : memref<64x64xf32> to memref<64x64xf32, strided<[1, 64]>>
  memref.copy %t, %out : memref<64x64xf32, strided<[1, 64]>> to memref<64x64xf32>
  return
}

// CHECK-LABEL: @small
// CHECK-NEXT:    memref.copy
// CHECK-NEXT:    func.return
func.func @small(%a: memref<2x2xf32>, %out: memref<2x2xf32>) {
  memref.copy %a, %out : memref<2x2xf32> to memref<2x2xf32>
  return
}

// CHECK-LABEL: @with_a_call
// CHECK-NEXT:    affine.for
// CHECK-NEXT:      func.call
func.func @with_a_call() {
  affine.for %i = 0 to 1000 {
    func.call @effect() : () -> ()
  }
  return
}
func.func private @effect()
