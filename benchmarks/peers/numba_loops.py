"""Each kernel as the plain loops that one writes for Numba, under the name of its file.

`prange` is `range` unless the function is compiled with `parallel=True`.
"""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


def transpose(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[j, i]


corner_turn = interleave = transpose


def hwc_to_chw(a: Array, out: Array) -> None:
    for h in prange(a.shape[0]):
        for w in range(a.shape[1]):
            for c in range(3):
                out[c, h, w] = a[h, w, c]


def pixel_shuffle(a: Array, out: Array) -> None:
    for c in prange(a.shape[0]):
        for h in range(a.shape[3]):
            for p in range(2):
                for w in range(a.shape[4]):
                    for q in range(2):
                        out[c, 2 * h + p, 2 * w + q] = a[c, p, q, h, w]


def split_heads(a: Array, out: Array) -> None:
    for b in prange(out.shape[0]):
        for h in range(out.shape[1]):
            for s in range(out.shape[2]):
                for d in range(64):
                    out[b, h, s, d] = a[b, s, 64 * h + d]


def merge_heads(a: Array, out: Array) -> None:
    batch, heads, tokens, depth = a.shape
    split = out.reshape(batch, tokens, heads, depth)
    for b in prange(batch):
        for s in range(tokens):
            for h in range(heads):
                for d in range(depth):
                    split[b, s, h, d] = a[b, h, s, d]


def key_transpose(a: Array, out: Array) -> None:
    for b in prange(out.shape[0]):
        for h in range(out.shape[1]):
            for d in range(64):
                for s in range(out.shape[3]):
                    out[b, h, d, s] = a[b, s, h, d]


def im2col(a: Array, out: Array) -> None:
    for c in prange(out.shape[0]):
        for p in range(3):
            for q in range(3):
                for i in range(out.shape[3]):
                    for j in range(out.shape[4]):
                        out[c, p, q, i, j] = a[c, i + p, j + q]


def space_to_depth(a: Array, out: Array) -> None:
    for h in prange(out.shape[0]):
        for w in range(out.shape[1]):
            for p in range(2):
                for q in range(2):
                    for c in range(out.shape[4]):
                        out[h, w, p, q, c] = a[2 * h + p, 2 * w + q, c]


def rotate_rgb(a: Array, out: Array) -> None:
    last = a.shape[1] - 1
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for c in range(3):
                out[i, j, c] = a[j, last - i, c]


def flip(a: Array, out: Array) -> None:
    width = a.shape[1]
    for i in prange(a.shape[0]):
        for j in range(width):
            out[i, j] = a[i, width - 1 - j]


def tile_pack(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for p in range(8):
                for q in range(8):
                    out[i, j, p, q] = a[8 * i + p, 8 * j + q]


def deinterleave(a: Array, out: Array) -> None:
    for i in prange(out.shape[1]):
        out[0, i] = a[2 * i]
        out[1, i] = a[2 * i + 1]


def downsample(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[2 * i, 2 * j]


def channel_bias(bias: Array, a: Array) -> None:
    for h in prange(a.shape[0]):
        for w in range(a.shape[1]):
            for c in range(a.shape[2]):
                a[h, w, c] += bias[c]


def strided_axpy(x: Array, y: Array) -> None:
    for i in prange(x.shape[0]):
        for j in range(x.shape[1]):
            y[i, j] += np.float32(2) * x[i, j]


def unranked_relu(a: Array, out: Array) -> None:
    x, y = a.reshape(-1), out.reshape(-1)
    for i in prange(x.size):
        y[i] = x[i] if x[i] > 0 else np.float32(0)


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


def normalize_image(a: Array, mean: Array, scale: Array, out: Array) -> None:
    for h in prange(a.shape[0]):
        for c in range(3):
            for w in range(a.shape[1]):
                out[c, h, w] = (np.float32(a[h, w, c]) - mean[c]) * scale[c]


def symmetrize(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[0]):
            out[i, j] = a[i, j] + a[j, i]


def sliding_fir(x: Array, taps: Array, out: Array) -> None:
    for i in prange(out.size):
        total = out[i]
        for k in range(taps.size):
            total += x[i + k] * taps[k]
        out[i] = total


def sum_pool(a: Array, out: Array) -> None:
    for h in prange(out.shape[0]):
        for w in range(out.shape[1]):
            total = out[h, w]
            for p in range(2):
                for q in range(2):
                    total += a[2 * h + p, 2 * w + q]
            out[h, w] = total


def sum_axis0(a: Array, out: Array) -> None:
    for j in prange(a.shape[1]):
        for i in range(a.shape[0]):
            for k in range(a.shape[2]):
                out[j, k] += a[i, j, k]


def sum_axis1(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            for k in range(a.shape[2]):
                out[i, k] += a[i, j, k]


def sum_axis2(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            total = out[i, j]
            for k in range(a.shape[2]):
                total += a[i, j, k]
            out[i, j] = total


def row_max(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        largest = np.float32(-np.inf)
        for j in range(a.shape[1]):
            largest = max(largest, a[i, j])
        out[i] = largest


def matvec(a: Array, x: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        total = out[i]
        for j in range(a.shape[1]):
            total += a[i, j] * x[j]
        out[i] = total


def conv(a: Array, weights: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for p in range(weights.shape[0]):
            for q in range(weights.shape[1]):
                weight = weights[p, q]
                for j in range(out.shape[1]):
                    out[i, j] += a[i + p, j + q] * weight


def column_cumsum(a: Array) -> None:
    for i in range(a.shape[0] - 1):
        for j in prange(a.shape[1]):
            a[i + 1, j] += a[i, j]
