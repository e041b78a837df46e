// RUN: (! xdsl-opt -f memref-ext -t memref-ext-llvm %s 2>&1) | filecheck %s
// RUN: (! xdsl-opt -f memref-ext -p memref-ext-to-llvm %s 2>&1) | filecheck %s
// RUN: (! memref-ext run %s 2>&1) | filecheck %s

// CHECK-NOT: Traceback
// CHECK:     cannot_lower.mlir:8:3: error: 'vector.print' op cannot be lowered
func.func @main(%wide: i128) {
  vector.print %wide : i128
  return
}
