// expected a power of 2 as the alignment, but got 3
func.func @f() {
  %0 = memref.alloc() {alignment = 3} : memref<4xf32>
  return
}

// -----
// expected 1 size operands for 'memref<?xf32>', but got 0
func.func @f() {
  %0 = memref.alloca() : memref<?xf32>
  return
}

// -----
// expected 1 symbol operands
func.func @f() {
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----
// expected a power of 2 as the alignment, but got 12
func.func @f(%m: memref<4xf32>) {
  %0 = memref.assume_alignment %m, 12 : memref<4xf32>
  return
}

// -----
// expected a size operand for 'memref<?xf32>'
func.func @f(%m: memref<4xf32>) {
  %0 = memref.realloc %m : memref<4xf32> to memref<?xf32>
  return
}

// -----
// expected rank 1 and the identity layout
func.func @f(%m: memref<4xf32>) {
  %0 = memref.realloc %m : memref<4xf32> to memref<2x2xf32>
  return
}

// -----
// expected the same memory space
func.func @f(%m: memref<4xf32>) {
  %0 = memref.realloc %m : memref<4xf32> to memref<8xf32, 1>
  return
}

// -----
// expected 1 indices for 'memref<4xf32>', but got 0
func.func @f(%m: memref<4xf32>, %x: f32) {
  memref.store %x, %m[] : memref<4xf32>
  return
}

// -----
// expected the same element type
func.func @f(%m: memref<4xf32>, %k: memref<4xi32>) {
  memref.copy %m, %k : memref<4xf32> to memref<4xi32>
  return
}

// -----
// expected the same shape in 'memref<4xf32>' and 'memref<5xf32>'
func.func @f(%m: memref<4xf32>) {
  %0 = memref.alloc() : memref<5xf32>
  memref.copy %m, %0 : memref<4xf32> to memref<5xf32>
  return
}

// -----
// expected the same shape in 'memref<4xf32>' and 'memref<*xf32, 1
func.func @f(%m: memref<4xf32>) {
  %0 = memref.memory_space_cast %m : memref<4xf32> to memref<*xf32, 1>
  return
}

// -----
// cannot apply 'addi' to f32
func.func @f(%m: memref<4xf32>, %i: index, %x: f32) {
  %0 = memref.atomic_rmw addi %x, %m[%i] : (f32, memref<4xf32>) -> f32
  return
}

// -----
// expected a body without side effects
func.func @f(%m: memref<4xf32>, %i: index) {
  %0 = memref.generic_atomic_rmw %m[%i] : memref<4xf32> {
^bb0(%old: f32):
    memref.store %old, %m[%i] : memref<4xf32>
    memref.atomic_yield %old : f32
  }
  return
}

// -----
// expected a locality from 0 to 3
func.func @f(%m: memref<4xf32>, %i: index) {
  memref.prefetch %m[%i], read, locality<4>, data : memref<4xf32>
  return
}

// -----
// expected a memref of static shape
memref.global @g : memref<?xf32>

// -----
// expected public, private or nested
memref.global "secret" @g : memref<2xf32>

// -----
// the elements do not have the shape of tensor<2xf32>
memref.global @g : memref<2xf32> = dense<[1.0]>

// -----
// the items of this list differ in shape
memref.global @g : memref<2x2xi8> = dense<[[1, 2], [3]]>

// -----
// the value does not fit in i8
memref.global @g : memref<2xi8> = dense<300>

// -----
// expected a value of type i32
memref.global @g : memref<2xi32> = dense<1.5>

// -----
// takes 8 bytes, but 3 are given
memref.global @g : memref<2xi32> = dense<"0x010203">

// -----
// expected an initial value of type 'tensor<2xi8>'
"memref.global"() <{sym_name = "g", type = memref<2xi8>, initial_value = dense<1> : tensor<3xi8>}> : () -> ()

// -----
// type mismatch for bb argument #0 of successor #0
func.func @f(%x: f32) {
  cf.br ^a(%x : f32)
^a(%q: i32):
  return
}

// -----
// branch has 0 operands for successor #1, but target block has 1
func.func @f(%b: i1) {
  cf.cond_br %b, ^c, ^a
^a(%q: i32):
  cf.br ^c
^c:
  return
}

// -----
// branch has 1 operands for successor #1, but target block has 0
func.func @f(%n: i32) {
  cf.switch %n : i32, [default: ^a, 1: ^a(%n : i32)]
^a:
  return
}

// -----
// cannot branch to the entry block
func.func @f() {
^start:
  cf.br ^start
}

// -----
// ^a is already defined
func.func @f() {
  cf.br ^a
^a:
  cf.br ^a
^a:
  return
}

// -----
// %nowhere is not defined
func.func @f() {
  memref.dealloc %nowhere : memref<4xf32>
  return
}

// -----
// has no body, so it must be declared 'private'
func.func @f()

// -----
// expected a function body that is not empty
func.func private @f() {}

// -----
// expected a name for every argument, or for none
func.func private @f(%a: i32, i32)

// -----
// expected the type '() -> ()' of @f, but got '() -> i32'
func.func @f() {
  %0 = func.constant @f : () -> i32
  return
}

// -----
// unknown op 'memref.lode'
func.func @f(%m: memref<4xf32>, %i: index) {
  %0 = memref.lode %m[%i] : memref<4xf32>
  return
}

// -----
// the number does not fit in an index
func.func @f() {
  %0 = arith.constant 9223372036854775808 : index
  return
}

// -----
// cannot be the element type of a memref
func.func private @f(memref<4xtensor<4xf32>>)

// -----
// !llvm.ptr cannot be the element type of a memref
func.func private @f(memref<4x!llvm.ptr>)

// -----
// a vector must have positive sizes
func.func private @f(vector<0xf32>)

// -----
// must have different names
#map = affine_map<(i, i) -> (i)>

// -----
// not affine
#map = affine_map<(i, j) -> (i * j)>

// -----
// the alias !a is already defined
!a = i32
!a = i64
