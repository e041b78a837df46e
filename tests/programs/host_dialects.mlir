func.func @affine_indices(%i: index, %j: index, %n: index) -> (index, index, index) {
  %a = affine.apply affine_map<(d0)[s0] -> (d0 * s0 - 3)>(%i)[%n] {note}
  %b = affine.min affine_map<(d0, d1) -> (d0, d1 mod 4, 7)>(%a, %j)
  %c = affine.max affine_map<()[s0] -> (s0 ceildiv 2, 0)>()[%n]
  %d:3 = affine.delinearize_index %b into (2, %n, 4) : index, index, index
  %e:2 = affine.delinearize_index %c into (%n) {note} : index, index
  %f = affine.linearize_index [%d#0, %d#1] by (%n, 8) : index
  %g = affine.linearize_index disjoint [%e#0, %e#1, %d#2] by (%n, 4) {note} : index
  return %c, %f, %g : index, index, index
}
// -----
func.func @affine_accesses(%m: memref<?x?xf32>, %s: memref<f32>, %n: index) {
  %p:2 = affine.delinearize_index %n into (4) : index, index
  affine.for %i = 0 to 4 {
    %a = affine.load %m[%i, %i] {note} : memref<?x?xf32>
    %b = affine.load %m[%i * 2 - 1 + symbol(%n), (%i + 1) floordiv 2 - %i mod 3] : memref<?x?xf32>
    affine.store %a, %s[] : memref<f32>
    affine.store %b, %m[symbol(%p#1), %i * symbol(%n)] {note} : memref<?x?xf32>
    %v = affine.vector_load %m[%i, symbol(%n) + 1] : memref<?x?xf32>, vector<4xf32>
    affine.vector_store %v, %m[3, -%i] : memref<?x?xf32>, vector<4xf32>
    affine.prefetch %m[%i, %i + 8], read, locality<3>, data : memref<?x?xf32>
    affine.prefetch %m[%i, 0], write, locality<0>, instr : memref<?x?xf32>
  }
  return
}
// -----
#inside = affine_set<(d0)[s0] : (d0 - 1 >= 0, s0 - d0 == 0)>
func.func @affine_control(%n: index, %x: f32, %k: i32) -> (f32, i32) {
  affine.for %i = -2 to %n step 3 {
    affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to min affine_map<(d0)[s0] -> (d0 + 4, s0)>(%i)[%n] {
      affine.if #inside(%j)[%n] {
      } {note}
      affine.if affine_set<() : (1 >= 0)>() {
      } else {
        vector.print %x : f32
      }
    } {note}
  }
  %a = affine.for %i = affine_map<()[s0] -> (s0 - 4)>()[%n] to 9 iter_args(%t = %x) -> f32 {
    %r = affine.if #inside(%i)[%n] -> f32 {
      affine.yield %t : f32
    } else {
      affine.yield %x : f32
    }
    affine.yield %r : f32
  }
  affine.parallel (%i) = (0) to (symbol(%n)) {
    affine.parallel (%j, %l) = (max(%i, 2), 1) to (min(%i + 4, symbol(%n)), %i) step (2, 1) {
    } {note}
  }
  %b:2 = affine.parallel (%i) = (0) to (8) reduce ("addf", "ori") -> (f32, i32) {
    affine.yield %a, %k : f32, i32
  }
  return %b#0, %b#1 : f32, i32
}
// -----
func.func @sequential(%n: index, %k: i32, %c: i1, %x: f32) -> f32 {
  scf.for unsigned %i = %k to %k step %k : i32 {
  } {note}
  %a = scf.for %i = %n to %n step %n iter_args(%t = %x) -> f32 {
    %r = scf.if %c -> f32 {
      scf.yield %t : f32
    } else {
      scf.yield %x : f32
    } {note}
    scf.yield %r : f32
  }
  scf.if %c {
  }
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  %b = scf.while (%t = %k) : (i32) -> f32 {
    scf.condition(%c) %a : f32
  } do {
  ^bb0(%u: f32):
    scf.yield %k : i32
  } attributes {note}
  scf.index_switch %n
  case -1 {
    scf.yield
  }
  default {
  }
  %d:2 = scf.index_switch %n {note} -> f32, i32
  default {
    scf.yield %b, %k : f32, i32
  }
  scf.execute_region {
    cf.br ^next
  ^next:
    scf.yield
  } {note}
  %e = scf.execute_region -> f32 no_inline {
    scf.yield %d#0 : f32
  }
  return %e : f32
}
// -----
func.func @parallel(%n: index, %k: i32, %x: f32) -> f32 {
  scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%n, %n) {
  } {note}
  %a:2 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x, %k) -> (f32, i32) {
    scf.reduce(%x, %k : f32, i32) {
    ^bb0(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }, {
    ^bb0(%l: i32, %r: i32):
      scf.reduce.return %r : i32
    }
  }
  scf.forall (%i, %j) in (4, %n) {
  }
  scf.forall (%i, %j) = (1, %n) to (%n, 9) step (%n, 2) {
    vector.print %j : index
    scf.forall.in_parallel {
    }
  } {note}
  return %a#0 : f32
}
// -----
func.func @arith(%i: i32, %n: index, %x: f32, %v: vector<4xf32>, %w: vector<4xi32>) {
  %0 = arith.addi %i, %i overflow<nsw, nuw> : i32
  %1 = arith.divsi %i, %i exact : i32
  %2 = arith.shrui %w, %w exact {note} : vector<4xi32>
  %3 = arith.remf %x, %x fastmath<nnan,ninf> : f32
  %4 = arith.cmpi ult, %w, %w {note} : vector<4xi32>
  %5 = arith.cmpf uno, %v, %v fastmath<fast> : vector<4xf32>
  %6 = arith.select %4, %v, %v : vector<4xi1>, vector<4xf32>
  %7 = arith.cmpf true, %x, %x : f32
  %8 = arith.select %7, %v, %v {note} : vector<4xf32>
  %9 = arith.trunci %w overflow<nsw> : vector<4xi32> to vector<4xi8>
  %10 = arith.truncf %x toward_zero fastmath<contract> : f32 to bf16
  %11 = arith.truncf %v to_nearest_even : vector<4xf32> to vector<4xf16>
  %12 = arith.extf %x fastmath<contract> : f32 to f64
  %13 = arith.index_castui %w : vector<4xi32> to vector<4xindex>
  %14 = arith.index_cast %n : index to i8
  %15 = arith.sitofp %w : vector<4xi32> to vector<4xf64>
  %16 = arith.fptoui %v : vector<4xf32> to vector<4xi8>
  %17 = arith.extui %5 : vector<4xi1> to vector<4xi32>
  %18 = arith.bitcast %v : vector<4xf32> to vector<4xi32>
  %19:2 = arith.addui_extended %i, %i : i32, i1
  %20:2 = arith.mulsi_extended %n, %n : index
  %21 = arith.negf %x fastmath<nsz> : f32
  %22 = arith.shli %i, %i overflow<nuw> : i32
  %23:2 = arith.addui_extended %n, %n : index, i1
  %24 = arith.extf %x : f32 to f64
  return
}
// -----
func.func @constants() {
  %0 = arith.constant 0x7F800000 : f32
  %1 = arith.constant 0xFFF8000000000001 : f64
  %2 = arith.constant 0xFF80 : bf16
  %3 = arith.constant 0x7E00 : f16
  %4 = arith.constant -0.0 : f32
  %5 = arith.constant 0.1 : bf16
  %6 = arith.constant 1.0e-45 : f32
  %7 = arith.constant 0.30000000000000004 : f64
  %8 = arith.constant 255 : i8
  %9 = arith.constant -9223372036854775808 : index
  %10 = arith.constant {note} true
  %11 = arith.constant dense<[0x7F800000, 1.5]> : vector<2xf32>
  %12 = arith.constant dense<[true, false]> : vector<2xi1>
  %13 = arith.constant dense<3> : vector<4xindex>
  %14 = arith.constant 0xFFFFFFFFFFFFFFFF : i64
  %15 = arith.constant 1.0e+20 : f64
  %16 = arith.constant 16777217.0 : f32
  %17 = arith.constant 1 : i1
  %18 = arith.constant dense<0.1> : vector<2xbf16>
  %19 = ub.poison : vector<2xf32>
  return
}
// -----
func.func @math(%x: f32, %v: vector<4xf64>, %i: i32) {
  %0 = math.erfc %x fastmath<afn> : f32
  %1 = math.isnan %v : vector<4xf64>
  %2 = math.isinf %x {fastmath = #arith.fastmath<nnan>} : f32
  %3 = math.isfinite %x : f32
  %4 = math.isnormal %x : f32
  %5:2 = math.sincos %x : f32
  %6 = math.clampf %x to [%0, %5#1] fastmath<nnan> : f32
  %7 = math.fpowi %x, %i : f32, i32
  %8 = math.fma %v, %v, %v fastmath<contract> : vector<4xf64>
  %9 = math.ctlz %i : i32
  %10 = math.atan2 %x, %x : f32
  return
}
// -----
func.func @index(%n: index, %i: i32) {
  %0 = index.constant -42
  %1 = index.bool.constant true
  %2 = index.sizeof
  %3 = index.ceildivs %n, %0 {note}
  %4 = index.cmp uge(%3, %2)
  %5 = index.casts %i : i32 to index
  %6 = index.castu %n : index to i8
  return
}
// -----
func.func @complex(%x: f32) {
  %0 = complex.constant [1.0 : f32, -0.5 : f32] : complex<f32>
  %1 = complex.create %x, %x : complex<f32>
  %2 = complex.mul %0, %1 fastmath<contract> : complex<f32>
  %3 = complex.abs %2 : complex<f32>
  %4 = complex.neq %0, %1 : complex<f32>
  %5 = complex.bitcast %1 : complex<f32> to i64
  %6 = complex.constant [0.1, 2.0] : complex<f64>
  return
}
// -----
func.func @print(%x: f32) {
  vector.print %x : f32
  vector.print %x : f32 punctuation <no_punctuation>
  vector.print punctuation <open>
  vector.print punctuation <newline>
  %0 = arith.negf %x : f32
  vector.print %0 : f32 punctuation <comma> {note}
  vector.print str "two\nlines"
  vector.print str ""
  return
}
// -----
func.func @vector(%m: memref<?x8xf32>, %p: memref<4xvector<4xf32>>, %i: index, %x: f32) {
  %0 = vector.load %m[%i, %i] {alignment = 4 : i64} : memref<?x8xf32>, vector<4xf32>
  vector.store %0, %m[%i, %i] {nontemporal = true} : memref<?x8xf32>, vector<4xf32>
  %1 = vector.load %p[%i] : memref<4xvector<4xf32>>, vector<4xf32>
  %2 = vector.broadcast %x : f32 to vector<4xf32>
  %3 = vector.shuffle %1, %2 [0, 7, -1] : vector<4xf32>, vector<4xf32>
  %4 = vector.extract %3[1] : f32 from vector<3xf32>
  %5 = vector.insert %4, %0[%i] : f32 into vector<4xf32>
  %6 = vector.fma %0, %1, %5 : vector<4xf32>
  %7 = vector.reduction <add>, %6, %x fastmath<reassoc> : vector<4xf32> into f32
  %8 = vector.reduction <maximumf>, %6 : vector<4xf32> into f32
  %9 = vector.create_mask %i : vector<4xi1>
  %10 = vector.constant_mask [3] : vector<4xi1>
  %11 = vector.transfer_read %m[%i, %i], %x, %9 : memref<?x8xf32>, vector<4xf32>
  vector.transfer_write %11, %m[%i, %i] {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>} : vector<4xf32>, memref<?x8xf32>
  %12 = vector.maskedload %m[%i, %i], %10, %0 : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i, %i], %10, %12 : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  %13 = vector.step : vector<4xindex>
  %14 = vector.from_elements %7, %8 : vector<2xf32>
  return
}
