// RUN: xdsl-opt -f memref-ext %s -p canonicalize,cse | filecheck %s

// CHECK-LABEL: @integers_wrap
// CHECK-DAG: arith.constant -9223372036854775808 : index
// CHECK-DAG: arith.constant -128 : i8
func.func @integers_wrap() -> (index, i8) {
  %half = arith.constant 0x4000000000000000 : index
  %index = arith.addi %half, %half : index
  %small = arith.constant 64 : i8
  %byte = arith.addi %small, %small : i8
  return %index, %byte : index, i8
}

// CHECK-LABEL: @floats_round_in_their_type
// CHECK-DAG: arith.constant 2.048000e+03 : f16
// CHECK-DAG: arith.constant 0x7c00 : f16
func.func @floats_round_in_their_type() -> (f16, f16) {
  %one = arith.constant 1.0 : f16
  %big = arith.constant 2048.0 : f16
  %sum = arith.addf %big, %one : f16
  %square = arith.mulf %big, %big : f16
  return %sum, %square : f16, f16
}

// CHECK-LABEL: @zeros_keep_their_sign
// CHECK: arith.constant 0.000000e+00 : f32
// CHECK-NEXT: arith.constant -0.000000e+00 : f32
// CHECK-NEXT: arith.addf
func.func @zeros_keep_their_sign(%x: f32) -> (f32, f32) {
  %zero = arith.constant 0.0 : f32
  %negative = arith.constant -0.0 : f32
  %sum = arith.addf %x, %zero : f32
  return %sum, %negative : f32, f32
}

// CHECK-LABEL: @division_by_zero_stays
// CHECK: arith.divsi
func.func @division_by_zero_stays() -> i32 {
  %zero = arith.constant 0 : i32
  %quotient = arith.divsi %zero, %zero : i32
  return %quotient : i32
}

// CHECK-LABEL: @only_the_signed_loop_is_empty
// CHECK-NOT: vector.print
// CHECK: scf.for unsigned
// CHECK-NEXT: vector.print
func.func @only_the_signed_loop_is_empty() {
  %one = arith.constant 1 : i8
  %end = arith.constant 200 : i8
  scf.for %i = %one to %end step %one : i8 {
    vector.print %i : i8
  }
  scf.for unsigned %i = %one to %end step %one : i8 {
    vector.print %i : i8
  }
  return
}

// CHECK-LABEL: @effects_keep_a_loop
// CHECK: scf.forall
// CHECK-NEXT: affine.if
// CHECK-NEXT: affine.store
func.func @effects_keep_a_loop(%m: memref<f32>, %x: f32) {
  scf.forall (%i) in (4) {
    affine.if affine_set<() : (0 == 0)>() {
      affine.store %x, %m[] : memref<f32>
    }
  }
  return
}

// CHECK-LABEL: @complex_products_round_each_step
// CHECK: complex.mul
func.func @complex_products_round_each_step() -> complex<f32> {
  %z = complex.constant [4097.0 : f32, 4096.0 : f32] : complex<f32>
  %square = complex.mul %z, %z : complex<f32>
  return %square : complex<f32>
}

// CHECK-LABEL: @equal_operands
// CHECK: arith.constant true
// CHECK-NEXT: arith.constant dense<true> : vector<2xi1>
// CHECK-NEXT: arith.cmpf oeq, %x, %x : f32
func.func @equal_operands(%i: i32, %v: vector<2xi32>, %x: f32) -> (i1, vector<2xi1>, i1) {
  %scalar = arith.cmpi eq, %i, %i : i32
  %lanes = arith.cmpi eq, %v, %v : vector<2xi32>
  %ordered = arith.cmpf oeq, %x, %x : f32
  return %scalar, %lanes, %ordered : i1, vector<2xi1>, i1
}

// CHECK-LABEL: @nested_indices
// CHECK: %i = linalg.index 0
// CHECK: %j = linalg.index 0
// CHECK-NEXT: linalg.yield %j
func.func @nested_indices(%a: memref<2xindex>, %b: memref<3xindex>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a: memref<2xindex>) {
  ^bb0(%o: index):
    %i = linalg.index 0 : index
    linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%b: memref<3xindex>) {
    ^bb0(%p: index):
      %j = linalg.index 0 : index
      linalg.yield %j : index
    }
    linalg.yield %i : index
  }
  return
}
