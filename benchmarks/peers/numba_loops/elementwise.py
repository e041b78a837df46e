"""The loops of the kernels in `benchmarks.cases.elementwise`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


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


def normalize_image(a: Array, mean: Array, scale: Array, out: Array) -> None:
    for h in prange(a.shape[0]):
        for c in range(3):
            for w in range(a.shape[1]):
                out[c, h, w] = (np.float32(a[h, w, c]) - mean[c]) * scale[c]


def symmetrize(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[0]):
            out[i, j] = a[i, j] + a[j, i]


def rotary(a: Array, cos: Array, sin: Array, out: Array) -> None:
    for s in prange(a.shape[0]):
        for h in range(a.shape[1]):
            for d in range(32):
                x, y = a[s, h, d], a[s, h, d + 32]
                out[s, h, d] = x * cos[s, d] - y * sin[s, d]
                out[s, h, d + 32] = y * cos[s, d] + x * sin[s, d]


def luma(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            out[i, j] = (77 * a[i, j, 0] + 150 * a[i, j, 1] + 29 * a[i, j, 2] + 128) >> 8


def matched_filter(a: Array, spectrum: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            re, im = a[i, j, 0], a[i, j, 1]
            out[i, j, 0] = re * spectrum[j, 0] - im * spectrum[j, 1]
            out[i, j, 1] = re * spectrum[j, 1] + im * spectrum[j, 0]


def drift_particles(particles: Array) -> None:
    for i in prange(particles.shape[0]):
        for axis in range(3):
            particles[i, axis] += particles[i, 4 + axis] * np.float32(1 / 64)


def dequantize_groups(a: Array, scale: Array, out: Array) -> None:
    for i in prange(scale.shape[0]):
        for g in range(scale.shape[1]):
            factor = scale[i, g]
            for k in range(32):
                out[i, 32 * g + k] = np.float32(a[i, 32 * g + k]) * factor


def white_balance(a: Array, gains: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        even, odd = np.uint32(gains[i & 1, 0]), np.uint32(gains[i & 1, 1])
        for j in range(a.shape[1] // 2):
            out[i, 2 * j] = min(a[i, 2 * j] * even >> 8, 65535)
            out[i, 2 * j + 1] = min(a[i, 2 * j + 1] * odd >> 8, 65535)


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
