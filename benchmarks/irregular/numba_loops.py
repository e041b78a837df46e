"""The irregular kernels as plain loops, for `numba.njit`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


def pad_zero(a: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[i - 2, j - 2] if 2 <= i < h + 2 and 2 <= j < w + 2 else np.float32(0)


def padded_conv(a: Array, k: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(h):
        for j in range(w):
            total = np.float32(0)
            for p in range(3):
                for q in range(3):
                    y, x = i + p - 1, j + q - 1
                    total += (a[y, x] if 0 <= y < h and 0 <= x < w else np.float32(0)) * k[p, q]
            out[i, j] = total


def padded_im2col(a: Array, out: Array) -> None:
    channels, h, w = a.shape
    for c in prange(channels):
        for p in range(3):
            for q in range(3):
                for i in range(h):
                    for j in range(w):
                        y, x = i + p - 1, j + q - 1
                        out[c, p, q, i, j] = a[c, y, x] if 0 <= y < h and 0 <= x < w else 0


def clamped_gradient(a: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(h):
        up, down = max(i - 1, 0), min(i + 1, h - 1)
        for j in range(w):
            dy = np.int16(a[down, j]) - np.int16(a[up, j])
            dx = np.int16(a[i, min(j + 1, w - 1)]) - np.int16(a[i, max(j - 1, 0)])
            out[i, j] = abs(dy) + abs(dx)


def reflected_filter(a: Array, taps: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(h):
        for j in range(w):
            total = np.float32(0)
            for k in range(5):
                x = abs(j + k - 2)
                total += a[i, x if x < w else 2 * w - 2 - x] * taps[k]
            out[i, j] = total


def periodic_jacobi(a: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(h):
        up, down = (i + h - 1) % h, (i + 1) % h
        for j in range(w):
            out[i, j] = (a[up, j] + a[down, j] + a[i, (j + w - 1) % w] + a[i, (j + 1) % w]) * 0.25


def fftshift(a: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(h):
        y = (i + h // 2) % h
        for j in range(w):
            out[y, (j + w // 2) % w] = a[i, j]


def causal_mask(out: Array) -> None:
    for h in prange(out.shape[0]):
        for i in range(out.shape[1]):
            for j in range(out.shape[2]):
                if j > i or i - j >= 32:
                    out[h, i, j] = -np.inf


def tril_copy(a: Array, out: Array) -> None:
    n = len(a)
    for i in prange(n):
        for j in range(i + 1):
            out[i, j] = a[i, j]
        for j in range(i + 1, n):
            out[i, j] = 0


def lower_matvec(a: Array, x: Array, out: Array) -> None:
    for i in prange(len(a)):
        total = np.float32(0)
        for j in range(i + 1):
            total += a[i, j] * x[j]
        out[i] = total


def tiled_transpose(a: Array, out: Array) -> None:
    h, w = a.shape
    for ti in range(0, h, 32):
        for tj in range(0, w, 32):
            for i in range(ti, min(ti + 32, h)):
                for j in range(tj, min(tj + 32, w)):
                    out[j, i] = a[i, j]


def tiled_add(a: Array, b: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            out[i, j] = a[i, j] + b[i, j]


def tiled_copy(a: Array, out: Array) -> None:
    h, w = a.shape
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for p in range(min(32, h - 32 * i)):
                for q in range(min(32, w - 32 * j)):
                    out[i, j, p, q] = a[32 * i + p, 32 * j + q]


def flat_transpose(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[j, i]


def flat_nchw_to_nhwc(a: Array, out: Array) -> None:
    for n in prange(a.shape[0]):
        for y in range(a.shape[2]):
            for x in range(a.shape[3]):
                for c in range(a.shape[1]):
                    out[n, y, x, c] = a[n, c, y, x]


def embedding(table: Array, tokens: Array, out: Array) -> None:
    for t in prange(len(tokens)):
        row = table[tokens[t]]
        for d in range(out.shape[1]):
            out[t, d] = row[d]


def tone_curve(a: Array, table: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            out[i, j] = table[a[i, j]]


def fill_max_pool(a: Array, out: Array) -> None:
    for n in range(out.shape[0]):
        for i in prange(out.shape[1]):
            for j in range(out.shape[2]):
                for c in range(out.shape[3]):
                    top = np.float32(-np.inf)
                    for p in range(3):
                        for q in range(3):
                            top = max(top, a[n, 2 * i + p, 2 * j + q, c])
                    out[n, i, j, c] = top


def transpose_then_add(a: Array, b: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[j, i] + b[i, j]


def separable_blur(a: Array, out: Array) -> None:
    h, w = out.shape
    three = np.uint16(3)
    t = np.empty((h + 2, w), np.uint16)
    for i in prange(h + 2):
        for j in range(w):
            t[i, j] = np.uint16(a[i, j] + a[i, j + 1] + a[i, j + 2]) // three
    for i in prange(h):
        for j in range(w):
            out[i, j] = np.uint16(t[i, j] + t[i + 1, j] + t[i + 2, j]) // three


def center_columns(a: Array, out: Array) -> None:
    h, w = a.shape
    means = np.zeros(w)
    for i in range(h):
        for j in range(w):
            means[j] += a[i, j]
    for j in range(w):
        means[j] /= h
    for i in prange(h):
        for j in range(w):
            out[i, j] = a[i, j] - means[j]


def concat_three(a: Array, b: Array, c: Array, out: Array) -> None:
    wa, wb = a.shape[1], b.shape[1]
    for i in prange(len(out)):
        for j in range(wa):
            out[i, j] = a[i, j]
        for j in range(wb):
            out[i, wa + j] = b[i, j]
        for j in range(c.shape[1]):
            out[i, wa + wb + j] = c[i, j]


def strided_total(a: Array, out: Array) -> None:
    total = 0
    for i in prange((a.shape[0] + 1) // 2):
        for j in range((a.shape[1] + 1) // 2):
            total += np.int64(a[2 * i, 2 * j])
    out[()] = total


def argmax_classes(a: Array, out: Array) -> None:
    classes, h, w = a.shape
    best = np.full((h, w), -np.inf, np.float32)
    out[:] = 0
    for c in range(classes):
        for i in prange(h):
            for j in range(w):
                if a[c, i, j] > best[i, j]:
                    best[i, j] = a[c, i, j]
                    out[i, j] = c


def masked_update(a: Array, mask: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            if mask[i, j]:
                out[i, j] += a[i, j]


def nearest_centre(points: Array, centres: Array, out: Array) -> None:
    for i in prange(len(points)):
        least, label = np.float32(np.inf), 0
        for k in range(len(centres)):
            distance = np.float32(0)
            for d in range(points.shape[1]):
                gap = points[i, d] - centres[k, d]
                distance += gap * gap
            if distance < least:
                least, label = distance, k
        out[i] = label


def col2im(a: Array, out: Array) -> None:
    for i in range(a.shape[2]):
        for j in range(a.shape[3]):
            for p in range(3):
                for q in range(3):
                    out[i + p, j + q] += a[p, q, i, j]


def upper_triangle(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[i, j] if j >= i else 0


def argmax_total(a: Array, out: Array) -> None:
    top, place = np.float32(-np.inf), 0
    for i in range(len(a)):
        if a[i] > top:
            top, place = a[i], i
    out[()] = place
