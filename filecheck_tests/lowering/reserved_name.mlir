// RUN: (! xdsl-opt -f memref-ext -p memref-ext-insert-checks %s 2>&1) | filecheck %s
// RUN: (! xdsl-opt -f memref-ext -p memref-ext-optimize-loops %s 2>&1) | filecheck %s

// CHECK-NOT: Traceback
// CHECK: reserved_name.mlir:6:1: error: 'func.func' op cannot be lowered: names that start with
func.func private @memref_ext.is_live.0()
