"""The loops of the kernels in `benchmarks.cases.image_copies`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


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


def downsample(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = a[2 * i, 2 * j]


def block_channels(a: Array, out: Array) -> None:
    for n in prange(out.shape[0]):
        for b in range(out.shape[1]):
            for h in range(out.shape[2]):
                for w in range(out.shape[3]):
                    for c in range(8):
                        out[n, b, h, w, c] = a[n, 8 * b + c, h, w]


def letterbox(a: Array, out: Array) -> None:
    height, width, _ = a.shape
    top, left = (out.shape[0] - height) // 2, (out.shape[1] - width) // 2
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for c in range(3):
                out[i, j, c] = 114
    for i in prange(height):
        row = out[top + i, left : left + width]
        for j in range(width):
            for c in range(3):
                row[j, c] = a[i, j, c]


def bayer_mosaic(a: Array, out: Array) -> None:
    for i in prange(out.shape[0] // 2):
        for j in range(out.shape[1] // 2):
            out[2 * i, 2 * j] = a[0, 2 * i, 2 * j]
            out[2 * i, 2 * j + 1] = a[1, 2 * i, 2 * j + 1]
            out[2 * i + 1, 2 * j] = a[1, 2 * i + 1, 2 * j]
            out[2 * i + 1, 2 * j + 1] = a[2, 2 * i + 1, 2 * j + 1]


def concat_channels(a: Array, b: Array, out: Array) -> None:
    front = a.shape[3]
    for n in prange(out.shape[0]):
        for h in range(out.shape[1]):
            for w in range(out.shape[2]):
                for c in range(front):
                    out[n, h, w, c] = a[n, h, w, c]
                for c in range(b.shape[3]):
                    out[n, h, w, front + c] = b[n, h, w, c]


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
