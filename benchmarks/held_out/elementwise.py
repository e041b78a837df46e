"""Held-out kernels that compute each element of the result from a few others."""

import numpy as np

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import BAND, Shape, arrays, count_for


def _gated_relu(a: Array, out: Array) -> None:
    np.maximum(a[..., :344], 0, out=out)
    out *= a[..., 344:]


def _alpha_blend_shapes(n: int) -> list[Shape]:
    h, w = n * 3 // 8, n * 2 // 3
    return [(h, w, 4), (h + 16, w + 24, 3)]


def _alpha_blend(a: Array, frame: Array) -> None:
    region = frame[8 : 8 + len(a), 12 : 12 + a.shape[1]]
    weight = a[..., 3].astype(np.uint16)
    rest = 255 - weight
    for channel in range(3):
        total = a[..., channel] * weight
        total += region[..., channel] * rest
        total //= 255
        region[..., channel] = total


def _hadamard_gate(a: Array, out: Array) -> None:
    x, y = a.reshape(-1, 2, 8), out.reshape(-1, 2, 8)
    np.add(x[:, 0], x[:, 1], out=y[:, 0])
    np.subtract(x[:, 0], x[:, 1], out=y[:, 1])


def _haar_subbands(a: Array, out: Array) -> None:
    # The rows go first, since they are contiguous.
    bands = out.reshape(2, len(a) // 2, 2, -1)
    for band, rows in zip(bands, [a[::2] + a[1::2], a[::2] - a[1::2]], strict=True):
        np.add(rows[:, ::2], rows[:, 1::2], out=band[:, 0])
        np.subtract(rows[:, ::2], rows[:, 1::2], out=band[:, 1])


def _eliminate_column(a: Array) -> None:
    # In bands, the products stay in the cache.
    for left in range(1, len(a), BAND):
        columns = a.T[left : left + BAND]
        columns[:, 1:] -= columns[:, :1] * a[1:, 0]


def _divergence_shapes(n: int) -> list[Shape]:
    side = round((n * n / 3) ** (1 / 3))
    return [(side, side, side, 3), (side - 1,) * 3]


def _divergence(a: Array, out: Array) -> None:
    here = a[:-1, :-1, :-1]
    np.subtract(a[:-1, :-1, 1:, 0], here[..., 0], out=out)
    term = a[:-1, 1:, :-1, 1] - here[..., 1]
    out += term
    out += np.subtract(a[1:, :-1, :-1, 2], here[..., 2], out=term)


CASES = [
    Case(
        "gated_relu",
        arrays(np.float32, lambda n: [(2, count_for(n, 1376), width) for width in (688, 344)]),
        _gated_relu,
    ),
    Case("alpha_blend", arrays(np.uint8, _alpha_blend_shapes), _alpha_blend),
    Case(
        "hadamard_gate",
        arrays(np.complex64, lambda n: [(16 * count_for(n, 16),)] * 2),
        _hadamard_gate,
    ),
    Case("haar_subbands", arrays(np.int16, lambda n: [(n // 2 * 2,) * 2] * 2), _haar_subbands),
    Case("eliminate_column", lambda n: [random(n, n, dtype=np.float64).T], _eliminate_column),
    Case("divergence_3d", arrays(np.float32, _divergence_shapes), _divergence),
]
