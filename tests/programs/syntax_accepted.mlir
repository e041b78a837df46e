// allocations with symbols and attributes
func.func @f(%i: index) {
  %0 = memref.alloc()[%i] {a = 1, o} : memref<4xf32, strided<[?]>>
  %1 = memref.alloca(%i)[%i] {alignment = 8} : memref<?xf32, strided<[1], offset: ?>>
  return
}

// -----
// alloca_scope with a result
func.func @f(%x: f32) {
  %0 = memref.alloca_scope -> (f32) { memref.alloca_scope.return %x : f32 }
  return
}

// -----
// realloc to a dynamic size
func.func @f(%m: memref<4xf32>, %i: index) {
  %0 = memref.realloc %m(%i) {alignment = 16} : memref<4xf32> to memref<?xf32>
  return
}

// -----
// load and store with attributes
func.func @f(%m: memref<4xf32>, %i: index, %x: f32) {
  %0 = memref.load %m[%i] {nontemporal = true, alignment = 4, mine} : memref<4xf32>
  memref.store %x, %m[%i] {alignment = 4} : memref<4xf32>
  return
}

// -----
// unranked operands
func.func @f(%m: memref<4xf32>, %u: memref<*xf32>) {
  memref.copy %m, %u : memref<4xf32> to memref<*xf32>
  %0 = memref.memory_space_cast %u : memref<*xf32> to memref<*xf32, 1>
  %1 = memref.extract_aligned_pointer_as_index %u : memref<*xf32> -> index
  return
}

// -----
// distinct_objects
func.func @f(%m: memref<4xf32>, %k: memref<4xi32>) {
  %0:2 = memref.distinct_objects %m, %k : memref<4xf32>, memref<4xi32>
  return
}

// -----
// atomic_rmw
func.func @f(%m: memref<4xf32>, %k: memref<4xi32>, %i: index, %x: f32, %n: i32) {
  %0 = memref.atomic_rmw maxs %n, %k[%i] {a} : (i32, memref<4xi32>) -> i32
  %1 = memref.atomic_rmw "assign" %x, %m[%i] : (f32, memref<4xf32>) -> f32
  return
}

// -----
// generic_atomic_rmw
func.func @f(%m: memref<4xf32>, %i: index, %x: f32) {
  %0 = memref.generic_atomic_rmw %m[%i] : memref<4xf32> {
^bb0(%old: f32):
    %new = arith.addf %old, %x : f32
    memref.atomic_yield %new : f32
  } {a}
  return
}

// -----
// prefetch
func.func @f(%m: memref<4xf32>, %i: index) {
  memref.prefetch %m[%i], write, locality<0>, instr : memref<4xf32>
  return
}

// -----
// globals
memref.global "public" constant @a : memref<f32> = dense<0xFF800000> {alignment = 64}
memref.global "nested" @b : memref<0xf32> = dense<>
memref.global @c : memref<10xi1> = dense<"0x0D01">
memref.global @d : memref<2xcomplex<f32>> = dense<[(1.0, 2.0), (0x7F800000, -1.0)]>
memref.global @e : memref<2x2xindex> = dense<[[1, -2], [3, 4]]>
memref.global @f : memref<2xbf16, strided<[2]>, 3> = dense<[1.5, 0.1]>
memref.global @g : memref<2xvector<2xf32>> = uninitialized
memref.global @h : memref<100000x100000xf32> = dense<1.0>

// -----
// a resource without data
memref.global constant @g : memref<2xf32> = dense_resource<__elided__>

// -----
// resources among other metadata
memref.global constant @g : memref<2xi1> = dense_resource<a.b_1>
{-#
  dialect_resources: { builtin: { a.b_1: "0x010000000100" } },
  external_resources: { mlir_reproducer: { pipeline: "a", disable_threading: true } }
#-}

// -----
// branch weights and numbered blocks
func.func @f(%b: i1) {
  cf.cond_br %b weights([1, 2]), ^0, ^bb1_1
^0:
  cf.br ^bb1_1
^bb1_1:
  return
}

// -----
// switch with operands
func.func @f(%x: f32, %n: i32) {
  cf.switch %n : i32, [default: ^a(%x : f32), -1: ^a(%x : f32), 4294967294: ^c]
^a(%q: f32):
  cf.br ^c
^c:
  return
}

// -----
// escapes in a string
func.func @f(%b: i1) {
  cf.assert %b, "é\n\"\t"
  return
}

// -----
// names that end in counters
func.func @f(%n: i32) {
  %a = arith.addi %n, %n : i32
  %a_5 = arith.addi %n, %n : i32
  %a_1_2 = arith.addi %n, %n : i32
  %_1 = arith.addi %n, %n : i32
  %-$ = arith.addi %n, %n : i32
  return
}

// -----
// functions as values
func.func private @g(i32 {llvm.signext}) -> (i32 {llvm.signext}) attributes {no_inline}
func.func @h(%a: i32) -> ((i32) -> i32) {
  %f = constant @g : (i32) -> i32
  %r = call_indirect %f(%a) : (i32) -> i32
  %s = call @g(%a) {no_inline} : (i32) -> i32
  return %f : (i32) -> i32
}

// -----
// arguments named by the entry block
func.func @f(i32) {
^bb0(%a: i32):
  return
}

// -----
// a quoted symbol
func.func @"a b\22é\00/.."() {
  call @"a b\22é\00/.."() : () -> ()
  return
}

// -----
// named and nested modules
module @a attributes {mine.level = 1} {
  module @b { func.func @f() { return } }
  module {}
}

// -----
// attributes of other dialects
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<"dlti.endianness", "little">>} {
  func.func private @f(memref<4xf32, #spirv.storage_class<StorageBuffer>>)
    attributes {llvm.linkage = #llvm.linkage<external>}
}

// -----
// function types as attributes
func.func private @f() attributes {a = (f32, i32) -> (), b = () -> (), c = (tf32) -> index}

// -----
// spaces and zeros in shapes
func.func private @f(memref<4 x ? x f32>, memref<0x0xf32>, memref<* x f32>, memref<0xf32>)
