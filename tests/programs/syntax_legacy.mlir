// the standard dialect
func @print_memref_f32(memref<*xf32>) attributes {llvm.emit_c_interface}
global_memref "private" @table : memref<2xindex> = dense<[3, 2]>
func @main() {
  %zero = constant 0 : index
  %buffer = alloc() : memref<6xf32>
  %shape = get_global_memref @table : memref<2xindex>
  %grid = memref_reshape %buffer(%shape) : (memref<6xf32>, memref<2xindex>) -> memref<?x?xf32>
  %rows = dim %grid, %zero : memref<?x?xf32>
  %empty = cmpi "eq", %rows, %zero : index
  %first = load %buffer[%zero] : memref<6xf32>
  %twice = addf %first, %first : f32
  store %twice, %buffer[%zero] : memref<6xf32>
  %any = memref_cast %grid : memref<?x?xf32> to memref<*xf32>
  call @print_memref_f32(%any) : (memref<*xf32>) -> ()
  dealloc %buffer : memref<6xf32>
  return
}

// -----
// bare maps and the old strided layout
#rows = (i, j, k) -> (i, j)
!flat = type memref<?x?xf32, offset: 0, strides: [?, 1]>
func @f(%m: memref<?x?x?xf32>, %n: index) -> !flat {
  %odd = memref_reinterpret_cast %m to offset: [1], sizes: [%n], strides: [2]
    : memref<?x?x?xf32> to memref<?xf32, (i) -> (i * 2 + 1)>
  %flat = linalg.reshape %m [#rows, (i, j, k) -> (k)] : memref<?x?x?xf32> into !flat
  return %flat : !flat
}

// -----
// expand_shape without output_shape, and dim with a number
func.func @f(%m: memref<6x?xi32>) -> index {
  %split = memref.expand_shape %m [[0, 1], [2, 3]] : memref<6x?xi32> into memref<2x3x?x4xi32>
  %size = dim %split, 2 : memref<2x3x?x4xi32>
  return %size : index
}

// -----
// linalg ops with their operands in brackets
func @f(%a: memref<2x2xf32>, %b: memref<2x2xf32>, %x: f32) {
  linalg.fill(%a, %x) : memref<2x2xf32>, f32
  linalg.fill(%x, %b) : f32, memref<2x2xf32>
  linalg.copy(%a, %b) : memref<2x2xf32>, memref<2x2xf32>
  linalg.matmul(%a, %a, %b) : memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>
  return
}

// -----
// segment sizes in a dense attribute
func.func @f(%n: index) {
  %0 = "memref.alloc"(%n) {operand_segment_sizes = dense<[1, 0]> : vector<2xi32>} : (index) -> memref<?xf32>
  return
}
