"""Held-out kernels that accumulate along an axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import Shape, arrays, count_for, grid_for


def _overlap_add_shapes(n: int) -> list[Shape]:
    frames = count_for(n, 512)
    return [(frames, 512), (128 * frames + 384,)]


def _overlap_add(a: Array, out: Array) -> None:
    # The last quarters go first, so that each sample gets its frames in order.
    hops = out.reshape(-1, 128)
    for quarter in reversed(range(4)):
        hops[quarter : quarter + len(a)] += a[:, 128 * quarter : 128 * (quarter + 1)]


def _band_matvec_shapes(n: int) -> list[Shape]:
    rows = count_for(n, 9)
    return [(9, rows), (rows + 8,), (rows,)]


def _band_matvec(a: Array, x: Array, out: Array) -> None:
    np.einsum("di,di->i", a, sliding_window_view(x, len(out)), out=out)


def _band_matvec_in_order(a: Array, x: Array, out: Array) -> None:
    out[...] = 0
    for d, diagonal in enumerate(a):
        out += diagonal * x[d : d + len(out)]


def _cropped_error_arguments(n: int) -> list[Array]:
    return [*(random(n, n, dtype=np.uint16) for _ in range(2)), random(1, dtype=np.int64)]


def _cropped_error(a: Array, b: Array, out: Array) -> None:
    error = np.subtract(a[4:-4, 4:-4], b[4:-4, 4:-4], dtype=np.int64)
    out[0] = np.vdot(error, error)


def _compose_rotations_shapes(n: int) -> list[Shape]:
    return [(count_for(n, 16), side, side) for side in (4, 4, 3)]


def _compose_rotations_in_order(a: Array, b: Array, out: Array) -> None:
    out[...] = 0
    for k in range(3):
        out += a[:, :3, k, None] * b[:, None, k, :3]


def _marginalize_shapes(n: int) -> list[Shape]:
    first, third = grid_for(n, 360)
    return [(first, 6, third, 5, 12), (first, third, 12)]


def _marginalize(a: Array, out: Array) -> None:
    # The outer axis goes first, since its sum has a long inner loop.
    np.einsum("ikdm->ikm", a.sum(axis=1, dtype=np.int32), out=out)


CASES = [
    Case("overlap_add", arrays(np.float32, _overlap_add_shapes), _overlap_add),
    Case(
        "band_matvec", arrays(np.float64, _band_matvec_shapes), _band_matvec, _band_matvec_in_order
    ),
    Case("cropped_error", _cropped_error_arguments, _cropped_error),
    Case(
        "compose_rotations",
        arrays(np.float32, _compose_rotations_shapes),
        lambda a, b, out: np.matmul(a[:, :3, :3], b[:, :3, :3], out=out),
        _compose_rotations_in_order,
    ),
    Case("marginalize", arrays(np.int32, _marginalize_shapes), _marginalize),
]
