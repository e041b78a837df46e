"""The loops of the held-out kernels, written like those of `benchmarks.peers.numba_loops`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


def filter_layout(a: Array, out: Array) -> None:
    for i in prange(a.shape[1]):
        for p in range(3):
            for q in range(3):
                for o in range(a.shape[0]):
                    out[p, q, i, o] = a[o, i, p, q]


def repeat_kv(cache: Array, out: Array) -> None:
    for h in prange(8):
        for s in range(out.shape[1]):
            for d in range(64):
                out[h, s, d] = cache[h >> 2, s, d]


def pack_vnni(a: Array, out: Array) -> None:
    for p in prange(out.shape[0]):
        for q in range(out.shape[1]):
            for j in range(16):
                for k in range(4):
                    out[p, q, j, k] = a[4 * q + k, 16 * p + j]


def crop_bgra(a: Array, corner: Array, out: Array) -> None:
    region = a[corner[0] :, corner[1] :]
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for c in range(3):
                out[i, j, c] = region[i, j, 2 - c]


def pack_yuyv(y: Array, u: Array, v: Array, out: Array) -> None:
    for i in prange(u.shape[0]):
        for j in range(u.shape[1]):
            out[i, 4 * j] = y[i, 2 * j]
            out[i, 4 * j + 1] = u[i, j]
            out[i, 4 * j + 2] = y[i, 2 * j + 1]
            out[i, 4 * j + 3] = v[i, j]


def fft_shift(a: Array, out: Array) -> None:
    height, width = a.shape[0] // 2, a.shape[1] // 2
    for i in prange(a.shape[0]):
        row = a[(i + height) % a.shape[0]]
        for j in range(width):
            out[i, j] = row[width + j]
        for j in range(width):
            out[i, width + j] = row[j]


def partition_windows(a: Array, out: Array) -> None:
    across = a.shape[1] // 7
    for i in prange(a.shape[0] // 7):
        for j in range(across):
            for p in range(7):
                for q in range(7):
                    for c in range(a.shape[2]):
                        out[i * across + j, 7 * p + q, c] = a[7 * i + p, 7 * j + q, c]


def gated_unit(a: Array, out: Array) -> None:
    width = out.shape[1]
    for i in prange(out.shape[0]):
        for j in range(width):
            out[i, j] = max(a[i, j], np.float32(0)) * a[i, width + j]


def alpha_blend(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            alpha = a[i, j, 3]
            for c in range(3):
                total = a[i, j, c] * alpha + out[i, j, c] * np.uint8(255 - alpha)
                out[i, j, c] = np.uint16(total) // np.uint16(255)


def butterfly(a: Array, out: Array) -> None:
    half = a.shape[0] // 2
    for i in prange(half):
        for part in range(2):
            u, v = a[i, part], a[half + i, part]
            out[2 * i, part] = u + v
            out[2 * i + 1, part] = u - v


def divergence(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = 0.5 * (
                a[i + 1, j + 2, 0] - a[i + 1, j, 0] + a[i + 2, j + 1, 1] - a[i, j + 1, 1]
            )


def pair_distances(a: Array, b: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        x, y = a[i, 0], a[i, 1]
        for j in range(b.shape[0]):
            dx, dy = x - b[j, 0], y - b[j, 1]
            out[i, j] = np.sqrt(dx * dx + dy * dy)


def haar_rows(a: Array, out: Array) -> None:
    width = a.shape[1] // 2
    for i in prange(a.shape[0]):
        for j in range(width):
            even, odd = a[i, 2 * j], a[i, 2 * j + 1]
            out[i, j] = even + odd
            out[i, width + j] = even - odd


def pcm_frames(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for c in range(2):
            scaled = a[c, i] * np.float32(7e4)
            out[i, c] = np.int16(min(max(scaled, np.float32(-32768)), np.float32(32767)))


def taylor_softmax(a: Array, out: Array) -> None:
    half, one = np.float32(0.5), np.float32(1)
    for h in prange(a.shape[0]):
        for i in range(a.shape[1]):
            total = np.float32(0)
            for j in range(a.shape[2]):
                term = (a[h, i, j] * half + one) * a[h, i, j] + one
                out[h, i, j] = term
                total += term
            for j in range(a.shape[2]):
                out[h, i, j] /= total


def stripe_parity(a: Array, out: Array) -> None:
    for s in prange(out.shape[0]):
        for j in range(64):
            parity = 0
            for block in range(6):
                parity ^= a[384 * s + 64 * block + j]
            out[s, j] = parity


def transform_points(a: Array, matrix: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            for r in range(3):
                total = np.float32(0)
                for k in range(3):
                    total += a[i, j, k] * matrix[r, k]
                out[i, j, r] = total


def frame_energy(a: Array, out: Array) -> None:
    for f in prange(out.size):
        total = 0
        for k in range(400):
            sample = np.int64(a[160 * f + k])
            total += sample * sample
        out[f] = total


def block_sad(a: Array, b: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            total = 0
            for p in range(16):
                for q in range(16):
                    y, x = 16 * i + p, 16 * j + q
                    total += abs(np.int32(a[y, x]) - np.int32(b[y, x]))
            out[i, j] = total


def triangular_matvec(a: Array, x: Array, out: Array) -> None:
    # The matrix is in Fortran order, so the inner loop runs down a column.
    for i in prange(out.size):
        out[i] = x[i]
    for j in range(out.size):
        column, below, value = a[j + 1 :, j], out[j + 1 :], x[j]
        for i in prange(below.size):
            below[i] += column[i] * value
