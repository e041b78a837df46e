// RUN: xdsl-opt -f memref-ext -p memref-ext-normalize %s | filecheck %s
// RUN: xdsl-opt -f memref-ext -p 'memref-ext-normalize{explain=true}' %s 2>&1 >/dev/null | filecheck %s --check-prefix WHY

#tiles = affine_map<(i) -> (i floordiv 4, i mod 4)>

// CHECK-LABEL: @tiled_argument(%m: memref<4x4xf32>) -> memref<4x4xf32>
// CHECK:           affine.load %m[%i floordiv 4, %i mod 4] : memref<4x4xf32>
func.func @tiled_argument(%m: memref<14xf32, #tiles>) -> memref<14xf32, #tiles> {
  affine.for %i = 0 to 14 {
    %x = affine.load %m[%i] : memref<14xf32, #tiles>
  }
  return %m : memref<14xf32, #tiles>
}

// CHECK-LABEL: @logical_size
// CHECK:         memref.alloca(%{{\w+}}) {alignment = 32 : i64} : memref<?x4xf32>
// CHECK-NEXT:    func.return %n
func.func @logical_size(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %m = memref.alloca(%n) {alignment = 32} : memref<?xf32, #tiles>
  %size = memref.dim %m, %c0 : memref<?xf32, #tiles>
  return %size : index
}

// CHECK-LABEL: @static_reinterpret_cast
// CHECK-NEXT:    affine.load %m[21] : memref<40xf32>
func.func @static_reinterpret_cast(%m: memref<40xf32>) -> f32 {
  %v = memref.reinterpret_cast %m to offset: [7], sizes: [2, 3], strides: [10, 2] : memref<40xf32> to memref<2x3xf32, strided<[10, 2], offset: 7>>
  %x = affine.load %v[1, 2] : memref<2x3xf32, strided<[10, 2], offset: 7>>
  return %x : f32
}

// The flat view ends at the last element of the view that it stands for.
// CHECK-LABEL: @reinterpret_cast_of_another_rank
// CHECK-NEXT:    %[[FLAT:\w+]] = memref.reinterpret_cast %any to offset: [0], sizes: [22], strides: [1] : memref<*xf32> to memref<22xf32>
// CHECK-NEXT:    affine.load %[[FLAT]][9]
func.func @reinterpret_cast_of_another_rank(%any: memref<*xf32>) -> f32 {
  %v = memref.reinterpret_cast %any to offset: [7], sizes: [2, 3], strides: [10, 2] : memref<*xf32> to memref<2x3xf32, strided<[10, 2], offset: 7>>
  %x = affine.load %v[0, 1] : memref<2x3xf32, strided<[10, 2], offset: 7>>
  return %x : f32
}

// CHECK-LABEL: @dynamic_sizes
// CHECK-NOT:     strided
// CHECK:         %[[FLAT:\w+]] = memref.reinterpret_cast %m to offset: [0], sizes: [%{{\w+}}], strides: [1] : memref<?x?xf32> to memref<?xf32>
// CHECK-NOT:     strided
// CHECK:         memref.load %[[FLAT]]
// CHECK-NEXT:    func.return %x, %n
func.func @dynamic_sizes(%m: memref<?x?xf32>, %at: index, %n: index, %step: index, %i: index) -> (f32, index) {
  %c1 = arith.constant 1 : index
  %v = memref.reinterpret_cast %m to offset: [%at], sizes: [2, %n], strides: [%step, 1] : memref<?x?xf32> to memref<2x?xf32, strided<[?, 1], offset: ?>>
  %x = affine.load %v[%i, %i] : memref<2x?xf32, strided<[?, 1], offset: ?>>
  %size = memref.dim %v, %c1 : memref<2x?xf32, strided<[?, 1], offset: ?>>
  return %x, %size : f32, index
}

// The offset and the stride follow the other arguments.
// CHECK-LABEL: @private_argument(
// CHECK-SAME:    %m: memref<?xf32>, %i: index, %{{\w+}}: index, %{{\w+}}: index) -> f32
// CHECK-NOT:     memref.reinterpret_cast
// CHECK:         memref.load %m[
func.func private @private_argument(%m: memref<4xf32, strided<[?], offset: ?>>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<4xf32, strided<[?], offset: ?>>
  return %x : f32
}

// CHECK-LABEL: @tiles_escape
// CHECK-NEXT:    memref.alloc() : memref<14xf32, affine_map
// WHY-DAG:     normalize.mlir:{{[0-9]+}}:3: remark: 'memref.cast' op needs 'memref<14xf32, affine_map{{.*}}' with its logical shape
func.func @tiles_escape() -> memref<*xf32> {
  %m = memref.alloc() : memref<14xf32, #tiles>
  %any = memref.cast %m : memref<14xf32, #tiles> to memref<*xf32>
  return %any : memref<*xf32>
}

// CHECK-LABEL: @may_run_backwards(%m: memref<4xf32, strided<[?]>>
// CHECK-NEXT:    memref.load %m[%i]
// WHY-DAG:     remark: 'func.func' op takes 'memref<4xf32, strided<[?]>>', whose buffer may not start at its base pointer
// WHY-DAG:     remark: 'func.func' op keeps 'memref<4xf32, strided<[?]>>' in its signature
func.func @may_run_backwards(%m: memref<4xf32, strided<[?]>>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<4xf32, strided<[?]>>
  return %x : f32
}
