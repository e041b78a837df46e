"""Held-out kernels that only move elements."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import BAND, Shape, arrays, count_for, side_for


def _grid(n: int, depth: int) -> tuple[int, int]:
    """Rows and columns of cells of `depth` elements, which hold about n² however large they are."""
    down = side_for(n, depth)
    return down, count_for(n, depth * down)


def _patchify_shapes(n: int) -> list[Shape]:
    down, across = _grid(n, 588)
    return [(3, 14 * down, 14 * across), (down * across, 588)]


def _patchify(a: Array, out: Array) -> None:
    patches = a.reshape(3, a.shape[1] // 14, 14, -1, 14).transpose(1, 3, 0, 2, 4)
    np.copyto(out.reshape(patches.shape), patches)


def _channel_shuffle(a: Array, out: Array) -> None:
    for group in range(4):
        out[..., group::4] = a[..., 68 * group : 68 * (group + 1)]


def _reflect_pad(a: Array, out: Array) -> None:
    out[3:-3, 3:-3] = a
    out[3:-3, :3] = a[:, 3:0:-1]
    out[3:-3, -3:] = a[:, -2:-5:-1]
    out[:3] = out[6:3:-1]
    out[-3:] = out[-5:-8:-1]


def _upsample_nearest_shapes(n: int) -> list[Shape]:
    h, w = _grid(n, 64)
    return [(16, h, w), (16, 2 * h, 2 * w)]


def _upsample_nearest(a: Array, out: Array) -> None:
    rows = out.reshape(*a.shape[:2], 2, -1)
    rows[..., ::2] = a[:, :, None]
    rows[..., 1::2] = a[:, :, None]


def _untile_fortran_arguments(n: int) -> list[Array]:
    down, across = _grid(n, 256)
    matrix = random(16 * across, 16 * down + 8, dtype=np.float64).T
    return [random(down, across, 16, 16, dtype=np.float64), matrix[:-8]]


def _untile_fortran(a: Array, out: Array) -> None:
    np.copyto(out.T.reshape(a.shape[1], 16, len(a), 16), a.transpose(1, 3, 0, 2))


def _rotate_depth_arguments(n: int) -> list[Array]:
    h, w = n * 7 // 8, n * 8 // 7
    return [random(h, w // 16 * 16 + 16)[:, :w], random(w, h)]


def _rotate_depth(a: Array, out: Array) -> None:
    # A band of rows stays in the cache while its columns are read.
    for left in range(0, len(a), BAND):
        out[:, left : left + BAND] = a[::-1][left : left + BAND].T


def _im2row_strided_shapes(n: int) -> list[Shape]:
    down, across = _grid(n, 147)
    return [(2 * down + 5, 2 * across + 5, 3), (down, across, 7, 7, 3)]


def _im2row_strided(a: Array, out: Array) -> None:
    windows = sliding_window_view(a.reshape(len(a), -1), (7, 21))[::2, ::6]
    np.copyto(out.reshape(windows.shape), windows)


CASES = [
    Case("patchify", arrays(np.float32, _patchify_shapes), _patchify),
    Case(
        "channel_shuffle", arrays(np.int8, lambda n: [(*_grid(n, 272), 272)] * 2), _channel_shuffle
    ),
    Case("reflect_pad", arrays(np.uint16, lambda n: [(n - 6, n - 6), (n, n)]), _reflect_pad),
    Case("upsample_nearest", arrays(np.float32, _upsample_nearest_shapes), _upsample_nearest),
    Case("untile_fortran", _untile_fortran_arguments, _untile_fortran),
    Case("rotate_depth", _rotate_depth_arguments, _rotate_depth),
    Case("im2row_strided", arrays(np.uint8, _im2row_strided_shapes), _im2row_strided),
]
