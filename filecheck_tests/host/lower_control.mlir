// RUN: xdsl-opt -f memref-ext %s -p memref-ext-to-llvm | filecheck %s

// An index that cannot be negative needs no correction, and a loop keeps its attributes.
// CHECK-LABEL: @divisions
// CHECK: arith.floordivsi
// CHECK: scf.for
// CHECK: arith.divui
// CHECK: } {note}
func.func @divisions(%n: index) -> index {
  %start = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%n)
  %last = affine.for %i = 0 to %n iter_args(%unused = %start) -> index {
    %third = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%i)
    affine.yield %third : index
  } {note}
  return %last : index
}

// CHECK-LABEL: @reduction
// CHECK: %[[START:.*]] = arith.constant 1.000000e+00 : f32
// CHECK: scf.for {{.*}} iter_args(%[[OUTER:.*]] = %[[START]])
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[TOTAL:.*]] = %[[OUTER]])
// CHECK-NEXT: arith.mulf %[[TOTAL]],
func.func @reduction(%x: f32) -> f32 {
  %product = affine.parallel (%i, %j) = (0, 0) to (2, 3) reduce ("mulf") -> f32 {
    affine.yield %x : f32
  }
  return %product : f32
}
