// A reshape whose shape is data. Run it with `memref-ext run reshape.mlir`.
memref.global "private" constant @numbers : memref<6xi32> = dense<[0, 1, 2, 3, 4, 5]>
memref.global "private" constant @shape : memref<2xindex> = dense<[2, 3]>

func.func @main() -> memref<?x?xi32> {
  %numbers = memref.get_global @numbers : memref<6xi32>
  %shape = memref.get_global @shape : memref<2xindex>
  %matrix = memref.reshape %numbers(%shape) : (memref<6xi32>, memref<2xindex>) -> memref<?x?xi32>
  return %matrix : memref<?x?xi32>
}
