"""The loops of the kernels in `benchmarks.cases.reductions`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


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


def layer_norm(a: Array, gain: Array, bias: Array, out: Array) -> None:
    x, y = a.reshape(-1, 256), out.reshape(-1, 256)
    for i in prange(x.shape[0]):
        total = np.float32(0)
        for j in range(256):
            total += x[i, j]
        mean = total / np.float32(256)
        squares = np.float32(0)
        for j in range(256):
            squares += (x[i, j] - mean) * (x[i, j] - mean)
        scale = np.float32(1) / np.sqrt(squares / np.float32(256) + np.float32(1e-5))
        for j in range(256):
            y[i, j] = (x[i, j] - mean) * scale * gain[j] + bias[j]


def channel_peaks(a: Array, out: Array) -> None:
    for c in prange(a.shape[1]):
        largest = a[0, c, 0, 0]
        for n in range(a.shape[0]):
            for h in range(a.shape[2]):
                for w in range(a.shape[3]):
                    largest = max(largest, a[n, c, h, w])
        out[c] = largest


def decode_scores(keys: Array, query: Array, out: Array) -> None:
    for s in prange(keys.shape[0]):
        for h in range(keys.shape[1]):
            total = np.float32(0)
            for d in range(64):
                total += keys[s, h, d] * query[h, d]
            out[h, s] = total


def max_pool(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for c in range(32):
                largest = a[2 * i, 2 * j, c]
                for p in range(3):
                    for q in range(3):
                        largest = max(largest, a[2 * i + p, 2 * j + q, c])
                out[i, j, c] = largest


def best_disparity(cost: Array, out: Array) -> None:
    for i in prange(cost.shape[0]):
        for j in range(cost.shape[1]):
            least, best = cost[i, j, 0], 0
            for d in range(1, cost.shape[2]):
                if cost[i, j, d] < least:
                    least, best = cost[i, j, d], d
            out[i, j] = best


def batch_trace(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        total = 0.0
        for k in range(4):
            total += a[i, k, k]
        out[i] = total
