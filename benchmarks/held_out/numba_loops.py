"""The loops of the held-out kernels, written like those of `benchmarks.peers.numba_loops`."""

import numpy as np
from numba import prange

from benchmarks.cases.case import Array


def fft_shift(a: Array, out: Array) -> None:
    h, w = a.shape[0] // 2, a.shape[1] // 2
    for i in prange(h):
        for j in range(w):
            out[i, j] = a[h + i, w + j]
            out[i, w + j] = a[h + i, j]
            out[h + i, j] = a[i, w + j]
            out[h + i, w + j] = a[i, j]


def repeat_kv(a: Array, out: Array) -> None:
    for h in prange(out.shape[0]):
        for s in range(out.shape[1]):
            for d in range(128):
                out[h, s, d] = a[s, h >> 2, d]


def vnni_pack(a: Array, out: Array) -> None:
    for j in prange(out.shape[0]):
        for i in range(out.shape[1]):
            for q in range(16):
                for k in range(4):
                    out[j, i, q, k] = a[4 * i + k, 16 * j + q]


def bitmap_to_rgb(a: Array, out: Array) -> None:
    for i in prange(out.shape[0]):
        row = a[a.shape[0] - 1 - i]
        for j in range(out.shape[1]):
            for c in range(3):
                out[i, j, c] = row[j, 2 - c]


def sort_amplitudes(t: Array, out: Array) -> None:
    virtual, _, occupied, _ = t.shape
    split = out.reshape(occupied, virtual, occupied, virtual)
    for b in prange(virtual):
        for i in range(occupied):
            for j in range(occupied):
                for a in range(virtual):
                    split[j, b, i, a] = t[a, b, i, j]


def embedding_lookup(table: Array, ids: Array, out: Array) -> None:
    for s in prange(ids.shape[0]):
        for f in range(ids.shape[1]):
            row = table[ids[s, f]]
            for d in range(48):
                out[s, 48 * f + d] = row[d]


def skew_wavefronts(a: Array, out: Array) -> None:
    for j in prange(a.shape[1]):
        for i in range(a.shape[0]):
            out[i + j, i] = a[i, j]


def dilate_and_pad(a: Array, out: Array) -> None:
    for n in prange(a.shape[0]):
        for c in range(a.shape[1]):
            out[n, c] = 0
            for i in range(a.shape[2]):
                for j in range(a.shape[3]):
                    out[n, c, 2 * i + 1, 2 * j + 1] = a[n, c, i, j]


def gated_relu(a: Array, out: Array) -> None:
    x, y = a.reshape(-1, 688), out.reshape(-1, 344)
    for t in prange(x.shape[0]):
        for d in range(344):
            y[t, d] = max(x[t, d], np.float32(0)) * x[t, 344 + d]


def alpha_blend(a: Array, frame: Array) -> None:
    for i in prange(a.shape[0]):
        for j in range(a.shape[1]):
            weight = np.int32(a[i, j, 3])
            for c in range(3):
                total = a[i, j, c] * weight + frame[i + 8, j + 12, c] * (255 - weight)
                frame[i + 8, j + 12, c] = np.uint16(total) // np.uint16(255)


def hadamard_gate(a: Array, out: Array) -> None:
    for b in prange(a.size // 16):
        for k in range(8):
            x, y = a[16 * b + k], a[16 * b + 8 + k]
            out[16 * b + k] = x + y
            out[16 * b + 8 + k] = x - y


def haar_subbands(a: Array, out: Array) -> None:
    h, w = a.shape[0] // 2, a.shape[1] // 2
    bands = out.reshape(2, h, 2, w)
    for i in prange(h):
        for j in range(w):
            nw, ne = a[2 * i, 2 * j], a[2 * i, 2 * j + 1]
            sw, se = a[2 * i + 1, 2 * j], a[2 * i + 1, 2 * j + 1]
            bands[0, i, 0, j] = (nw + ne) + (sw + se)
            bands[0, i, 1, j] = (nw - ne) + (sw - se)
            bands[1, i, 0, j] = (nw + ne) - (sw + se)
            bands[1, i, 1, j] = (nw - ne) - (sw - se)


def eliminate_column(a: Array) -> None:
    for j in prange(a.shape[1] - 1):
        factor = a[0, j + 1]
        for i in range(a.shape[0] - 1):
            a[i + 1, j + 1] -= a[i + 1, 0] * factor


def divergence_3d(a: Array, out: Array) -> None:
    for k in prange(out.shape[0]):
        for j in range(out.shape[1]):
            for i in range(out.shape[2]):
                du = a[k, j, i + 1, 0] - a[k, j, i, 0]
                dv = a[k, j + 1, i, 1] - a[k, j, i, 1]
                dw = a[k + 1, j, i, 2] - a[k, j, i, 2]
                out[k, j, i] = du + dv + dw


def overlap_add(a: Array, out: Array) -> None:
    # Neighbouring frames add to the same samples, which leaves a frame's samples to prange.
    for f in range(a.shape[0]):
        for k in prange(512):
            out[128 * f + k] += a[f, k]


def band_matvec(a: Array, x: Array, out: Array) -> None:
    for i in prange(out.size):
        total = 0.0
        for d in range(a.shape[0]):
            total += a[d, i] * x[i + d]
        out[i] = total


def cropped_error(a: Array, b: Array, out: Array) -> None:
    total = 0
    for i in prange(a.shape[0] - 8):
        for j in range(a.shape[1] - 8):
            error = np.int64(a[i + 4, j + 4]) - np.int64(b[i + 4, j + 4])
            total += error * error
    out[0] = total


def compose_rotations(a: Array, b: Array, out: Array) -> None:
    for n in prange(out.shape[0]):
        for i in range(3):
            for j in range(3):
                total = np.float32(0)
                for k in range(3):
                    total += a[n, i, k] * b[n, k, j]
                out[n, i, j] = total


def marginalize(a: Array, out: Array) -> None:
    for i in prange(a.shape[0]):
        out[i] = 0
        for j in range(6):
            for k in range(a.shape[2]):
                for p in range(5):
                    for q in range(12):
                        out[i, k, q] += a[i, j, k, p, q]
