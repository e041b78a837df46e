// RUN: xdsl-opt -f memref-ext %s --split-input-file --parsing-diagnostics --verify-diagnostics | filecheck %s

func.func private @f(memref<4x4xf32, strided<[1]>>)
// CHECK: diagnostics.mlir:3:29: error: the layout has rank 1, but the memref has 2
// CHECK-NEXT: func.func private @f(memref<4x4xf32, strided<[1]>>)
// CHECK-NEXT: ^

// -----

func.func @f(%m: memref<4xf32>) {
  %x = memref.load %m[] : memref<4xf32>
  return
}
// CHECK: diagnostics.mlir:11:3: error: 'memref.load' op expected 1 indices for 'memref<4xf32>', but got 0

// -----

func.func @f() {
  memref.free
}
// CHECK: diagnostics.mlir:19:3: error: unknown op 'memref.free'

// -----

func.func private @still_read()
// CHECK: func.func private @still_read()
