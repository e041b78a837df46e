// RUN: xdsl-opt -f memref-ext %s --print-op-generic | xdsl-opt -f memref-ext | filecheck %s

// CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 16 : i64}
memref.global "private" constant @table : memref<2xi32> = dense_resource<table> {alignment = 16}
// CHECK-NEXT: memref.global @scratch : memref<4xf32> = uninitialized
memref.global @scratch : memref<4xf32> = uninitialized
// CHECK-NEXT: memref.global @"defined elsewhere" : memref<f32>{{$}}
memref.global @"defined elsewhere" : memref<f32, 0>

func.func @buffers(%any: memref<*xf32>, %n: index, %x: f32) {
  // CHECK: %odd = memref.alloca()[%n] : memref<4xf32, strided<[?]>>
  %odd = memref.alloca()[%n] : memref<4xf32, strided<[?]>>
  // CHECK-NEXT: %small = memref.alloc() {alignment = 64 : i64} : memref<4xf32>
  %small = memref.alloc() {alignment = 64} : memref<4xf32, affine_map<(i) -> (i)>>
  // CHECK-NEXT: %big = memref.realloc %small(%n) : memref<4xf32> to memref<?xf32>
  %big = memref.realloc %small(%n) : memref<4xf32> to memref<?xf32>
  // CHECK-NEXT: memref.copy %any, %big : memref<*xf32> to memref<?xf32>
  memref.copy %any, %big : memref<*xf32> to memref<?xf32>
  // CHECK-NEXT: memref.prefetch %big[%n], read, locality<2>, data : memref<?xf32>
  memref.prefetch %big[%n], read, locality<2>, data : memref<?xf32>
  // CHECK-NEXT: %old = memref.atomic_rmw mulf %x, %big[%n] : (f32, memref<?xf32>) -> f32
  %old = memref.atomic_rmw mulf %x, %big[%n] : (f32, memref<?xf32>) -> f32
  return
}

{-# dialect_resources: { builtin: { table: "0x040000000100000002000000" } } #-}
