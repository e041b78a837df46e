// RUN: xdsl-opt -f memref-ext %s | xdsl-opt -f memref-ext | filecheck %s
// RUN: xdsl-opt -f memref-ext %s --print-op-generic | xdsl-opt -f memref-ext | filecheck %s

func.func @forms(%m: memref<?x?xf32>, %n: index, %k: i8) {
  // CHECK: affine.parallel (%i, %j) = (0, max(symbol(%n), 1)) to (8, symbol(%n)) step (2, 1) reduce ("addf") -> (f32) {
  %sum = affine.parallel (%i, %j) = (0, max(symbol(%n), 1)) to (8, symbol(%n)) step (2, 1) reduce ("addf") -> f32 {
    // CHECK-NEXT: affine.load %m[%i * 2 + symbol(%n) - 1, (%i + %j) floordiv 4] : memref<?x?xf32>
    %x = affine.load %m[2 * %i - 1 + symbol(%n), (%j + %i) floordiv 4] : memref<?x?xf32>
    affine.yield %x : f32
  }

  // CHECK: scf.for unsigned %u = %k to %k step %k : i8 {
  scf.for unsigned %u = %k to %k step %k : i8 {
  }

  // CHECK: scf.forall (%a, %b) = (0, 0) to (4, %n) step (1, 1) {
  scf.forall (%a, %b) in (4, %n) {
  }

  // CHECK: arith.truncf %sum toward_zero : f32 to bf16
  %short = arith.truncf %sum toward_zero : f32 to bf16

  // CHECK-NEXT: vector.print punctuation <newline>
  // CHECK-NEXT: vector.broadcast %sum : f32 to vector<4xf32>
  vector.print
  %lanes = vector.splat %sum : vector<4xf32>
  return
}
