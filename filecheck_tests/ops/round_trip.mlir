// RUN: xdsl-opt -f memref-ext %s --print-op-generic | xdsl-opt -f memref-ext | filecheck %s

#rows = affine_map<(i, j)[s] -> (i * s + j)>

func.func @views(%m: memref<4x6xf32>, %d: memref<?x?xf32, #rows>, %bytes: memref<?xi8>, %i: index) {
  // CHECK: %any = memref.cast %m : memref<4x6xf32> to memref<*xf32>
  %any = memref.cast %m : memref<4x6xf32> to memref<*xf32>
  // CHECK-NEXT: %flat = memref.collapse_shape %m {{\[}}[0, 1]] {tag} : memref<4x6xf32> into memref<24xf32>
  %flat = memref.collapse_shape %m [[0, 1]] {tag} : memref<4x6xf32> into memref<24xf32>
  // CHECK-NEXT: %split = memref.expand_shape %bytes {{\[}}[0, 1]] output_shape [%i, 4] : memref<?xi8> into memref<?x4xi8>
  %split = memref.expand_shape %bytes [[0, 1]] output_shape [%i, 4] : memref<?xi8> into memref<?x4xi8>
  // CHECK-NEXT: %row = memref.subview %m[%i, 5] [1, 3] [1, -2] : memref<4x6xf32> to memref<3xf32, strided<[-2], offset: ?>>
  %row = memref.subview %m[%i, 5] [1, 3] [1, -2] : memref<4x6xf32> to memref<3xf32, strided<[-2], offset: ?>>
  // CHECK-NEXT: %t = memref.transpose %d (d0, d1) -> (d1, d0) : {{.*}} to memref<?x?xf32, strided<[1, ?]>>
  %t = memref.transpose %d (i, j) -> (j, i) : memref<?x?xf32, #rows> to memref<?x?xf32, strided<[1, ?]>>
  // CHECK-NEXT: %window = memref.reinterpret_cast %any to offset: [%i], sizes: [3, 2], strides: [1, 1] : memref<*xf32> to memref<3x2xf32, strided<[1, 1], offset: ?>>
  %window = memref.reinterpret_cast %any to offset: [%i], sizes: [3, 2], strides: [1, 1]
    : memref<*xf32> to memref<3x2xf32, strided<[1, 1], offset: ?>>
  // CHECK-NEXT: %typed = memref.view %bytes[%i][%i] : memref<?xi8> to memref<?x2xf64>
  %typed = memref.view %bytes[%i][%i] : memref<?xi8> to memref<?x2xf64>
  // CHECK-NEXT: %merged = linalg.reshape %m [affine_map<(d0, d1) -> (d0, d1)>] : memref<4x6xf32> into memref<24xf32>
  %merged = linalg.reshape %m [(i, j) -> (i, j)] : memref<4x6xf32> into memref<24xf32>
  return
}

func.func @reshapes(%m: memref<24xf32>, %u: memref<*xf32>, %two: memref<2xi32>, %some: memref<?xindex>) {
  // CHECK: %a = memref.reshape %m(%two) : (memref<24xf32>, memref<2xi32>) -> memref<?x6xf32>
  %a = memref.reshape %m(%two) : (memref<24xf32>, memref<2xi32>) -> memref<?x6xf32>
  // CHECK-NEXT: %b = memref.reshape %u(%some) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
  %b = memref_reshape %u(%some) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
  return
}

func.func @queries(%m: memref<?xf32>, %u: memref<*xf32>, %i: index) {
  // CHECK: %size = memref.dim %u, %i : memref<*xf32>
  %size = memref.dim %u, %i : memref<*xf32>
  // CHECK-NEXT: %rank = memref.rank %u : memref<*xf32>
  %rank = memref.rank %u : memref<*xf32>
  // CHECK-NEXT: %base, %offset, %n, %step = memref.extract_strided_metadata %m : memref<?xf32> -> memref<f32>, index, index, index
  %base, %offset, %n, %step = memref.extract_strided_metadata %m : memref<?xf32> -> memref<f32>, index, index, index
  return
}
