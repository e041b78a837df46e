"""Held-out kernels that accumulate along an axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import BAND, arrays, count_for


def _taylor(a: Array, out: Array) -> None:
    np.multiply(a, 0.5, out=out)
    out += 1
    out *= a
    out += 1


def _taylor_softmax(a: Array, out: Array) -> None:
    _taylor(a, out)
    out /= np.einsum("hqk->hq", out)[..., None]


def _taylor_softmax_in_order(a: Array, out: Array) -> None:
    _taylor(a, out)
    out /= np.cumsum(out, axis=2)[..., -1:]


def _transform_points(a: Array, matrix: Array, out: Array) -> None:
    np.matmul(a.reshape(-1, 3), matrix.T, out=out.reshape(-1, 3))


def _transform_points_in_order(a: Array, matrix: Array, out: Array) -> None:
    out[...] = 0
    for k in range(3):
        out += a[..., k, None] * matrix[:, k]


def _frame_energy_arguments(n: int) -> list[Array]:
    frames = count_for(n, 160)
    return [random(160 * frames + 240, dtype=np.int16), random(frames, dtype=np.int64)]


def _frame_energy(a: Array, out: Array) -> None:
    frames = sliding_window_view(a.astype(np.int64), 400)[::160]
    np.einsum("fk,fk->f", frames, frames, out=out)


def _block_sad_arguments(n: int) -> list[Array]:
    blocks = max(n // 16, 1)
    frames = [random(16 * blocks, 16 * blocks, dtype=np.uint8) for _ in range(2)]
    return [*frames, random(blocks, blocks, dtype=np.int32)]


def _block_sad(a: Array, b: Array, out: Array) -> None:
    size = np.maximum(a, b)
    size -= np.minimum(a, b)
    columns = size.reshape(len(out), 16, -1).sum(axis=1, dtype=np.uint16)
    columns.reshape(*out.shape, 16).sum(axis=2, dtype=np.int32, out=out)


def _triangular_matvec_arguments(n: int) -> list[Array]:
    return [random(n, n, dtype=np.float64).T, *(random(n, dtype=np.float64) for _ in range(2))]


def _triangular_matvec(a: Array, x: Array, out: Array) -> None:
    # In bands, only the blocks on the diagonal need a mask.
    lower = np.tri(BAND, k=-1)
    np.copyto(out, x)
    for left in range(0, len(a), BAND):
        band, below = slice(left, left + BAND), slice(left + BAND, None)
        block = a[band, band]
        out[band] += (block * lower[: len(block), : len(block)]) @ x[band]
        out[below] += a[below, band] @ x[band]


def _triangular_matvec_in_order(a: Array, x: Array, out: Array) -> None:
    np.copyto(out, x)
    for j, value in enumerate(x):
        out[j + 1 :] += a[j + 1 :, j] * value


CASES = [
    Case(
        "taylor_softmax",
        arrays(np.float32, lambda n: [(4, n // 2, n // 2)] * 2),
        _taylor_softmax,
        _taylor_softmax_in_order,
    ),
    Case(
        "stripe_parity",
        arrays(np.int64, lambda n: [(count_for(n, 384) * 384,), (count_for(n, 384), 64)]),
        lambda a, out: np.bitwise_xor.reduce(a.reshape(-1, 6, 64), axis=1, out=out),
    ),
    Case(
        "transform_points",
        lambda n: [random(n // 2, n * 2 // 3, 3), random(3, 3), random(n // 2, n * 2 // 3, 3)],
        _transform_points,
        _transform_points_in_order,
    ),
    Case("frame_energy", _frame_energy_arguments, _frame_energy),
    Case("block_sad", _block_sad_arguments, _block_sad),
    Case(
        "triangular_matvec",
        _triangular_matvec_arguments,
        _triangular_matvec,
        _triangular_matvec_in_order,
    ),
]
