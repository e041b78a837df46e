"""The loops of the held-out kernels, written like those of `benchmarks.peers.numba_loops`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


def patchify(a: Array, out: Array) -> None:
    across = a.shape[2] // 14
    for i in prange(a.shape[1] // 14):
        for j in range(across):
            for c in range(3):
                for p in range(14):
                    for q in range(14):
                        out[i * across + j, 196 * c + 14 * p + q] = a[c, 14 * i + p, 14 * j + q]


def channel_shuffle(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            for k in range(68):
                for g in range(4):
                    out[i, j, 4 * k + g] = a[i, j, 68 * g + k]


def reflect_pad(a: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(h + 6):
        y = abs(np.int64(i) - 3)
        row = a[min(y, 2 * h - 2 - y)]
        for j in range(w):
            out[i, j + 3] = row[j]
        for j in range(3):
            out[i, j] = row[3 - j]
            out[i, w + 3 + j] = row[w - 2 - j]


def upsample_nearest(a: Array, out: Array) -> None:
    for c in prange(a.shape[0]):
        for i in range(out.shape[1]):
            for j in range(a.shape[2]):
                value = a[c, i >> 1, j]
                out[c, i, 2 * j] = value
                out[c, i, 2 * j + 1] = value


def untile_fortran(a: Array, out: Array) -> None:
    for j in prange(a.shape[1]):
        for i in range(a.shape[0]):
            for q in range(16):
                for p in range(16):
                    out[16 * i + p, 16 * j + q] = a[i, j, p, q]


def rotate_depth(a: Array, out: Array) -> None:
    last = a.shape[0] - 1
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[last - j, i]


def im2row_strided(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for p in range(7):
                for q in range(7):
                    for c in range(3):
                        out[i, j, p, q, c] = a[2 * i + p, 2 * j + q, c]


def white_balance(a: Array, gains: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        even, odd = np.uint32(gains[i & 1, 0]), np.uint32(gains[i & 1, 1])
        for j in range(a.shape[1] // 2):
            out[i, 2 * j] = min(a[i, 2 * j] * even >> 8, 65535)
            out[i, 2 * j + 1] = min(a[i, 2 * j + 1] * odd >> 8, 65535)


def green_gradient(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j, 0] = np.int16(a[i + 1, j + 2, 1]) - np.int16(a[i + 1, j, 1])
            out[i, j, 1] = np.int16(a[i + 2, j + 1, 1]) - np.int16(a[i, j + 1, 1])


def relative_bias(a: Array, table: Array, out: Array) -> None:
    tokens = a.shape[1]
    for h in prange(a.shape[0]):
        for q in range(tokens):
            bias = table[h, tokens - 1 - q :]
            for k in range(tokens):
                out[h, q, k] = a[h, q, k] + bias[k]


def unpack_nibbles(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            byte = a[i, j]
            out[i, 2 * j] = np.int8(byte << 4) >> 4
            out[i, 2 * j + 1] = byte >> 4


def restrict_grid(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            y, x = 2 * i + 1, 2 * j + 1
            around = a[y - 1, x] + a[y + 1, x] + a[y, x - 1] + a[y, x + 1]
            out[i, j] = around * 0.125 + a[y, x] * 0.5


def window_frames(a: Array, window: Array, out: Array) -> None:
    for f in prange(out.shape[0]):
        for k in range(256):
            out[f, k] = np.float32(a[128 * f + k, 0]) * window[k]


def token_residual(a: Array, tokens: Array, out: Array) -> None:
    width = a.shape[2]
    for i in prange(a.shape[1]):
        for c in range(96):
            for j in range(width):
                out[c, i, j] = a[c, i, j] + tokens[i * width + j, c]


def weigh_values(weights: Array, cache: Array, out: Array) -> None:
    for h in prange(8):
        total = np.zeros(64, np.float32)
        for s in range(weights.shape[1]):
            weight = weights[h, s]
            for d in range(64):
                total[d] += weight * cache[s, 1, h, d]
        for d in range(64):
            out[64 * h + d] = total[d]


def causal_depthwise(a: Array, taps: Array, out: Array) -> None:
    for t in prange(out.shape[0]):
        for c in range(out.shape[1]):
            total = 0
            for k in range(4):
                total += a[t + k, c] * taps[k, c]
            out[t, c] = total


def column_moments(a: Array, out: Array) -> None:
    # Rows are outermost so that the table is read in order, which leaves the columns to prange.
    out[:] = 0
    for i in range(a.shape[0]):
        for j in prange(out.shape[1]):
            value = a[i, j + 1]
            out[0, j] += value
            out[1, j] += value * value


def waveform_envelope(a: Array, out: Array) -> None:
    for t in prange(out.shape[0]):
        for b in range(out.shape[1]):
            low, high = np.int16(32767), np.int16(-32768)
            for k in range(100):
                value = a[t, 100 * b + k]
                low, high = min(low, value), max(high, value)
            out[t, b, 0] = low
            out[t, b, 1] = high


def slab_projection(a: Array, out: Array) -> None:
    for s in prange(out.shape[0]):
        for i in range(out.shape[1]):
            for j in range(out.shape[2]):
                peak = a[8 * s, i, j]
                for k in range(1, 8):
                    peak = max(peak, a[8 * s + k, i, j])
                out[s, i, j] = peak


def integral_image(a: Array, out: Array) -> None:
    # Each row needs the one above, so there is no loop for prange.
    for i in range(a.shape[0]):
        total = 0
        for j in range(a.shape[1]):
            total += a[i, j]
            out[i + 1, j + 1] = out[i, j + 1] + total
