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


def block_sad(a: Array, b: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        for j in range(out.shape[1]):
            total = 0
            for p in range(16):
                for q in range(16):
                    y, x = 16 * i + p, 16 * j + q
                    total += abs(np.int32(a[y, x]) - np.int32(b[y, x]))
            out[i, j] = total
