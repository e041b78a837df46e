"""The loops of the kernels in `benchmarks.cases.stencils`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


def stencil(a: Array, out: Array) -> None:
    # Counting from zero lets Numba drop its tests for negative indices.
    for i in prange(a.shape[0] - 2):
        for j in range(a.shape[1] - 2):
            out[i + 1, j + 1] = 0.2 * (
                a[i + 1, j + 1] + a[i, j + 1] + a[i + 2, j + 1] + a[i + 1, j] + a[i + 1, j + 2]
            )


def blur(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            total = 0
            for p in range(3):
                for q in range(3):
                    total += a[i + p, j + q]
            out[i, j] = np.uint16(total) // np.uint16(9)


def laplacian_3d(a: Array, out: Array) -> None:
    for k in prange(out.shape[2]):
        for j in range(out.shape[1]):
            for i in range(out.shape[0]):
                out[i, j, k] = (
                    -6.0 * a[i + 1, j + 1, k + 1]
                    + a[i, j + 1, k + 1]
                    + a[i + 2, j + 1, k + 1]
                    + a[i + 1, j, k + 1]
                    + a[i + 1, j + 2, k + 1]
                    + a[i + 1, j + 1, k]
                    + a[i + 1, j + 1, k + 2]
                )


def second_difference(a: Array, out: Array) -> None:
    for i in prange(out.size):
        out[i] = (a[i + 2] - a[i + 1]) - (a[i + 1] - a[i])


def green_gradient(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j, 0] = np.int16(a[i + 1, j + 2, 1]) - np.int16(a[i + 1, j, 1])
            out[i, j, 1] = np.int16(a[i + 2, j + 1, 1]) - np.int16(a[i, j + 1, 1])


def restrict_grid(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            y, x = 2 * i + 1, 2 * j + 1
            around = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]
            out[i, j] = around * 0.125 + a[y, x] * 0.5
