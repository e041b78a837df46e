"""A moving average over overlapping windows of a signal, which are a view and not a copy."""

import numpy as np

import xdsl_memref_ext as ext

lib = ext.jit("""
!windows = memref<?x?xf32, strided<[1, 1]>>

func.func @window_sums(%signal: memref<?xf32>, %width: index, %sums: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %count = memref.dim %sums, %c0 : memref<?xf32>
  %windows = memref.reinterpret_cast %signal
      to offset: [0], sizes: [%count, %width], strides: [1, 1] : memref<?xf32> to !windows
  linalg.reduce { arith.addf } ins(%windows : !windows) outs(%sums : memref<?xf32>) dimensions = [1]
  return
}""")

signal, width = (np.arange(1000) % 17).astype(np.float32), 8
sums = np.zeros(len(signal) - width + 1, np.float32)
lib.window_sums(signal, width, sums)
assert np.array_equal(sums, np.lib.stride_tricks.sliding_window_view(signal, width).sum(axis=1))
print("averages:", sums[:4] / width)

try:
    lib.window_sums(signal, width + 1, sums)
except ext.RuntimeCheckError as error:
    print("one element too wide:", error)
