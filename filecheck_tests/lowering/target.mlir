// RUN: xdsl-opt -f memref-ext -t memref-ext-llvm %s | filecheck %s
// RUN: xdsl-opt -f memref-ext -p memref-ext-insert-checks,memref-ext-to-llvm %s | xdsl-opt -f memref-ext -t memref-ext-llvm | filecheck %s
// RUN: xdsl-opt -f memref-ext -t 'memref-ext-llvm{checks=false}' %s | filecheck %s --check-prefix=UNCHECKED

// CHECK:     target triple
// CHECK:     'memref.load' op index %lld is out of bounds
// CHECK-DAG: define float @_mlir_ciface_at(ptr %{{\w+}}, i64 %{{\w+}})
// CHECK-DAG: define float @at(ptr %{{\w+}}, ptr %{{\w+}}, i64
// CHECK-DAG: define i32 @main()
// CHECK-DAG: call void @abort()
// CHECK:     "target-cpu"=

// UNCHECKED-NOT: {{out of bounds|abort}}
// UNCHECKED:     define float @_mlir_ciface_at(
// UNCHECKED-NOT: abort
func.func @at(%m: memref<?xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<?xf32>
  return %x : f32
}

func.func @main() {
  return
}
