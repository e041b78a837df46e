"""Held-out kernels that compute each element of the result from a few others."""

import numpy as np

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import arrays


def _gated_unit(a: Array, out: Array) -> None:
    width = out.shape[1]
    np.maximum(a[:, :width], 0, out=out)
    out *= a[:, width:]


def _alpha_blend(a: Array, out: Array) -> None:
    alpha = a[..., 3].astype(np.uint16)
    rest = 255 - alpha
    front, back = np.empty_like(alpha), np.empty_like(alpha)
    for channel in range(3):
        np.multiply(a[..., channel], alpha, out=front)
        front += np.multiply(out[..., channel], rest, out=back)
        np.floor_divide(front, 255, out=out[..., channel], casting="unsafe")


def _butterfly(a: Array, out: Array) -> None:
    u, v = a.view(np.complex128).reshape(2, -1)
    pairs = out.view(np.complex128).reshape(-1, 2)
    np.add(u, v, out=pairs[:, 0])
    np.subtract(u, v, out=pairs[:, 1])


def _divergence(a: Array, out: Array) -> None:
    np.subtract(a[1:-1, 2:, 0], a[1:-1, :-2, 0], out=out)
    out += a[2:, 1:-1, 1]
    out -= a[:-2, 1:-1, 1]
    out *= 0.5


def _pair_distances(a: Array, b: Array, out: Array) -> None:
    x, y = np.ascontiguousarray(b.T)
    np.square(np.subtract(a[:, :1], x, out=out), out=out)
    dy = a[:, 1:] - y
    out += np.square(dy, out=dy)
    np.sqrt(out, out=out)


def _haar_rows(a: Array, out: Array) -> None:
    width = a.shape[1] // 2
    np.add(a[:, ::2], a[:, 1::2], out=out[:, :width])
    np.subtract(a[:, ::2], a[:, 1::2], out=out[:, width:])


def _pcm_frames(a: Array, out: Array) -> None:
    scaled = np.empty_like(a[0])
    for channel in range(2):
        np.multiply(a[channel], 7e4, out=scaled)
        out[:, channel] = scaled.clip(-32768, 32767, out=scaled)


CASES = [
    Case("gated_unit", lambda n: [random(n // 2, 2 * n), random(n // 2, n)], _gated_unit),
    Case(
        "alpha_blend",
        arrays(np.uint8, lambda n: [(n // 2, n // 2, 4), (n // 2, n // 2, 3)]),
        _alpha_blend,
    ),
    Case("butterfly", arrays(np.float64, lambda n: [(n * n // 4 * 2, 2)] * 2), _butterfly),
    Case(
        "divergence",
        arrays(np.float64, lambda n: [(n // 2, n, 2), (n // 2 - 2, n - 2)]),
        _divergence,
    ),
    Case("pair_distances", lambda n: [random(n, 2), random(n, 2), random(n, n)], _pair_distances),
    Case("haar_rows", arrays(np.int32, lambda n: [(n, n // 2 * 2)] * 2), _haar_rows),
    Case(
        "pcm_frames",
        lambda n: [random(2, n * n // 2), random(n * n // 2, 2, dtype=np.int16)],
        _pcm_frames,
    ),
]
