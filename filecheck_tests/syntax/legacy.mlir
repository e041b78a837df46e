// RUN: xdsl-opt -f memref-ext %s | filecheck %s

// CHECK: func.func private @print_memref_f32(memref<*xf32>)
func @print_memref_f32(memref<*xf32>)

// CHECK: func.func @rows(%m: memref<?x4xf32, strided<[?, 1]>>) -> index
func @rows(%m: memref<?x4xf32, offset: 0, strides: [?, 1]>) -> index {
  // CHECK-NEXT: %zero = arith.constant 0 : index
  %zero = constant 0 : index
  // CHECK-NEXT: %any = memref.cast %m : {{.*}} to memref<*xf32>
  %any = memref_cast %m : memref<?x4xf32, offset: 0, strides: [?, 1]> to memref<*xf32>
  // CHECK-NEXT: func.call @print_memref_f32(%any)
  call @print_memref_f32(%any) : (memref<*xf32>) -> ()
  // CHECK-NEXT: %rows = memref.dim %any, %zero
  %rows = dim %any, %zero : memref<*xf32>
  return %rows : index
}
