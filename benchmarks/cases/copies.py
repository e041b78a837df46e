"""Kernels that only move elements."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike

from benchmarks.cases.case import Array, Case, Function, random

Shape = tuple[int, ...]


def _copy(
    kernel: str, dtype: DTypeLike, shapes: Callable[[int], tuple[Shape, Shape]], numpy: Function
) -> Case:
    return Case(kernel, lambda n: [random(*shape, dtype=dtype) for shape in shapes(n)], numpy)


def _permute(*axes: int) -> Function:
    return lambda a, out: np.copyto(out, a.transpose(axes))


def _tokens(n: int, width: int) -> int:
    return max(n * n // width, 3)


def _by_plane(a: Array, out: Array) -> None:
    # NumPy's inner loop follows the result's last axis, which is too short here.
    for plane in range(len(a)):
        out[:, plane] = a[plane]


def _pixel_shuffle(a: Array, out: Array) -> None:
    for p, q in np.ndindex(2, 2):
        out[:, p::2, q::2] = a[:, p, q]


def _split_heads(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(*a.shape[:2], -1, 64).transpose(0, 2, 1, 3))


def _merge_heads(a: Array, out: Array) -> None:
    np.copyto(out.reshape(*out.shape[:2], a.shape[1], -1), a.transpose(0, 2, 1, 3))


def _im2col(a: Array, out: Array) -> None:
    np.copyto(out, sliding_window_view(a, out.shape[3:], axis=(1, 2)))


def _space_to_depth(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(len(out), 2, out.shape[1], 2, -1).transpose(0, 2, 1, 3, 4))


def _rotate_rgb(a: Array, out: Array) -> None:
    for channel in range(3):
        out[..., channel] = a[:, ::-1, channel].T


def _tile_pack(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(len(out), 8, -1, 8).transpose(0, 2, 1, 3))


CASES = [
    _copy("transpose", np.float32, lambda n: ((n, n), (n, n)), _permute(1, 0)),
    _copy("hwc_to_chw", np.uint8, lambda n: ((n, n // 3, 3), (3, n, n // 3)), _permute(2, 0, 1)),
    _copy(
        "pixel_shuffle",
        np.float32,
        lambda n: ((4, 2, 2, n // 4, n // 4), (4, n // 4 * 2, n // 4 * 2)),
        _pixel_shuffle,
    ),
    _copy(
        "split_heads",
        np.float32,
        lambda n: ((2, _tokens(n, 1024), 512), (2, 8, _tokens(n, 1024), 64)),
        _split_heads,
    ),
    _copy(
        "merge_heads",
        np.int16,
        lambda n: ((2, 12, _tokens(n, 768), 32), (2, _tokens(n, 768), 384)),
        _merge_heads,
    ),
    _copy(
        "key_transpose",
        np.float32,
        lambda n: ((2, _tokens(n, 512), 4, 64), (2, 4, 64, _tokens(n, 512))),
        _permute(0, 2, 3, 1),
    ),
    _copy(
        "im2col",
        np.float32,
        lambda n: ((4, n // 6 + 2, n // 6 + 2), (4, 3, 3, n // 6, n // 6)),
        _im2col,
    ),
    _copy(
        "space_to_depth",
        np.float32,
        lambda n: ((n // 2 * 2, n // 6 * 2, 3), (n // 2, n // 6, 2, 2, 3)),
        _space_to_depth,
    ),
    _copy(
        "rotate_rgb",
        np.uint8,
        lambda n: ((n // 2, n * 2 // 3, 3), (n * 2 // 3, n // 2, 3)),
        _rotate_rgb,
    ),
    _copy("flip", np.uint8, lambda n: ((n, n), (n, n)), lambda a, out: np.copyto(out, a[:, ::-1])),
    _copy(
        "tile_pack",
        np.float32,
        lambda n: ((n // 8 * 8, n // 8 * 8), (n // 8, n // 8, 8, 8)),
        _tile_pack,
    ),
    _copy("interleave", np.int16, lambda n: ((4, n * n // 4), (n * n // 4, 4)), _by_plane),
    _copy(
        "deinterleave",
        np.float32,
        lambda n: ((n * n // 2 * 2,), (2, n * n // 2)),
        lambda a, out: np.copyto(out, a.reshape(-1, 2).T),
    ),
    _copy("corner_turn", np.complex64, lambda n: ((n, n), (n, n)), _permute(1, 0)),
    _copy(
        "downsample",
        np.int16,
        lambda n: ((n // 2 * 2, n // 2 * 2), (n // 2, n // 2)),
        lambda a, out: np.copyto(out, a[::2, ::2]),
    ),
]
