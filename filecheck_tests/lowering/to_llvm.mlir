// RUN: xdsl-opt -f memref-ext -p memref-ext-to-llvm %s | filecheck %s
// RUN: xdsl-opt -f memref-ext -p memref-ext-to-llvm %s | filecheck %s --check-prefix=GONE

// No memref is left, and no aggregate is bitcast.
// GONE-NOT: {{memref[.<]|bitcast}}

// A ranked-to-ranked cast emits nothing.
// CHECK-LABEL: @ranked_cast(
// CHECK-NEXT: llvm.return
func.func private @ranked_cast(%m: memref<4xf32>) {
  %r = memref.cast %m : memref<4xf32> to memref<?xf32>
  return
}

// The ranked descriptor goes on the stack.
// CHECK-LABEL: @to_unranked(
// CHECK: %[[DESCRIPTOR:\w+]] = llvm.alloca
// CHECK-COUNT-5: llvm.store
// CHECK: arith.constant 1 : index
func.func private @to_unranked(%m: memref<4xf32>) -> index {
  %r = memref.cast %m : memref<4xf32> to memref<*xf32>
  %n = memref.rank %r : memref<*xf32>
  return %n : index
}

// The aligned pointer is the second word of the descriptor.
// CHECK-LABEL: @from_unranked(
// CHECK: %[[FIELD:\w+]] = llvm.getelementptr %{{\w+}}[8]
// CHECK-NEXT: %[[ALIGNED:\w+]] = llvm.load %[[FIELD]]
// CHECK: llvm.getelementptr %[[ALIGNED]][1]
func.func private @from_unranked(%m: memref<*xf32>) -> f32 {
  %r = memref.cast %m : memref<*xf32> to memref<?xf32>
  %x = affine.load %r[1] : memref<?xf32>
  return %x : f32
}

// 10 + 2 * 2
// CHECK-LABEL: @subview(
// CHECK: llvm.getelementptr %{{\w+}}[14] : {{.*}}, f32
func.func private @subview(%m: memref<4x8xf32>) -> f32 {
  %r = memref.subview %m[1, 2] [1, 3] [1, 2] : memref<4x8xf32> to memref<3xf32, strided<[2], offset: 10>>
  %x = affine.load %r[2] : memref<3xf32, strided<[2], offset: 10>>
  return %x : f32
}

// The offset counts from the buffer's start: 6 + 1 * 3
// CHECK-LABEL: @reinterpret_cast(
// CHECK: llvm.getelementptr %{{\w+}}[9] : {{.*}}, f32
func.func private @reinterpret_cast(%m: memref<8xf32, strided<[1], offset: 5>>) -> f32 {
  %r = memref.reinterpret_cast %m to offset: [6], sizes: [2], strides: [3] : memref<8xf32, strided<[1], offset: 5>> to memref<2xf32, strided<[3], offset: 6>>
  %x = affine.load %r[1] : memref<2xf32, strided<[3], offset: 6>>
  return %x : f32
}

// 1 * 1 + 2 * 8
// CHECK-LABEL: @transpose(
// CHECK: llvm.getelementptr %{{\w+}}[17] : {{.*}}, f32
func.func private @transpose(%m: memref<4x8xf32>) -> f32 {
  %r = memref.transpose %m (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
  %x = affine.load %r[1, 2] : memref<8x4xf32, strided<[1, 8]>>
  return %x : f32
}

// A group takes its innermost stride: 9 * 2
// CHECK-LABEL: @collapse_shape(
// CHECK: llvm.getelementptr %{{\w+}}[18] : {{.*}}, f32
func.func private @collapse_shape(%m: memref<4x8xf32, strided<[16, 2]>>) -> f32 {
  %r = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32, strided<[16, 2]>> into memref<32xf32, strided<[2]>>
  %x = affine.load %r[9] : memref<32xf32, strided<[2]>>
  return %x : f32
}

// 3 * 8 + 1
// CHECK-LABEL: @expand_shape(
// CHECK: llvm.getelementptr %{{\w+}}[25] : {{.*}}, f32
func.func private @expand_shape(%m: memref<32xf32>) -> f32 {
  %r = memref.expand_shape %m [[0, 1]] output_shape [4, 8] : memref<32xf32> into memref<4x8xf32>
  %x = affine.load %r[3, 1] : memref<4x8xf32>
  return %x : f32
}

// Dynamic sizes are multiplied at run time.
// CHECK-LABEL: @linalg_reshape(
// CHECK: arith.muli
func.func private @linalg_reshape(%m: memref<?x?xf32>) -> index {
  %c0 = arith.constant 0 : index
  %r = linalg.reshape %m [affine_map<(i, j) -> (i, j)>] : memref<?x?xf32> into memref<?xf32>
  %n = memref.dim %r, %c0 : memref<?xf32>
  return %n : index
}

// The base pointer moves by bytes.
// CHECK-LABEL: @view(
// CHECK: %[[BASE:\w+]] = llvm.getelementptr %{{\w+}}[16] : {{.*}}, i8
// CHECK: llvm.getelementptr %[[BASE]][3] : {{.*}}, f32
func.func private @view(%m: memref<64xi8>) -> f32 {
  %c16 = arith.constant 16 : index
  %r = memref.view %m[%c16][] : memref<64xi8> to memref<4xf32>
  %x = affine.load %r[3] : memref<4xf32>
  return %x : f32
}

// The shape is read in its own width.
// CHECK-LABEL: @reshape(
// CHECK: %[[ENTRY:\w+]] = llvm.getelementptr %{{\w+}}[1] : {{.*}}, i32
// CHECK-NEXT: %[[SIZE:\w+]] = llvm.load %[[ENTRY]] {{.*}} -> i32
// CHECK-NEXT: arith.index_cast %[[SIZE]] : i32 to index
func.func private @reshape(%m: memref<?xf32>, %shape: memref<2xi32>) -> index {
  %c1 = arith.constant 1 : index
  %r = memref.reshape %m(%shape) : (memref<?xf32>, memref<2xi32>) -> memref<?x?xf32>
  %n = memref.dim %r, %c1 : memref<?x?xf32>
  return %n : index
}

// A descriptor that is returned moves to the heap.
// CHECK-LABEL: @reshape_to_any_rank(
// CHECK: llvm.alloca
// CHECK: scf.for
// CHECK: llvm.call @malloc
// CHECK: llvm.return {{.*}} : !llvm.struct<(i64, !llvm.ptr)>
func.func private @reshape_to_any_rank(%m: memref<*xf32>, %shape: memref<?xindex>) -> memref<*xf32> {
  %r = memref.reshape %m(%shape) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
  return %r : memref<*xf32>
}

// The stride is the last part of the descriptor.
// CHECK-LABEL: @extract_strided_metadata(
// CHECK-SAME: %[[STRIDE:\w+]]: i64) -> i64
// CHECK: %stride = arith.index_cast %[[STRIDE]]
func.func private @extract_strided_metadata(%m: memref<?xf32, strided<[?]>>) -> index {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xf32, strided<[?]>> -> memref<f32>, index, index, index
  return %stride : index
}

// A public function also gets a C interface.
// CHECK-LABEL: @allocation(
// CHECK: %[[BLOCK:\w+]] = llvm.call @malloc
// CHECK: llvm.call @free(%[[BLOCK]])
// CHECK: llvm.func @_mlir_ciface_allocation(
func.func @allocation(%x: f32) {
  %m = memref.alloc() : memref<4xf32>
  affine.store %x, %m[0] : memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  return
}
