"""Kernels that only move the elements of images and feature maps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case
from benchmarks.cases.shapes import Shape, arrays, side_for


def _pixel_shuffle(a: Array, out: Array) -> None:
    for p, q in np.ndindex(2, 2):
        out[:, p::2, q::2] = a[:, p, q]


def _im2col(a: Array, out: Array) -> None:
    np.copyto(out, sliding_window_view(a, out.shape[3:], axis=(1, 2)))


def _space_to_depth(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(len(out), 2, out.shape[1], 2, -1).transpose(0, 2, 1, 3, 4))


def _rotate_rgb(a: Array, out: Array) -> None:
    for channel in range(3):
        out[..., channel] = a[:, ::-1, channel].T


def _block_channels_shapes(n: int) -> list[Shape]:
    side = side_for(n, 64)
    return [(2, 32, side, side), (2, 4, side, side, 8)]


def _block_channels(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(len(a), -1, 8, *a.shape[2:]).transpose(0, 1, 3, 4, 2))


def _letterbox(a: Array, out: Array) -> None:
    height, width, _ = a.shape
    top, left = (len(out) - height) // 2, (out.shape[1] - width) // 2
    out[:top] = out[top + height :] = 114
    rows = out[top : top + height]
    rows[:, :left] = rows[:, left + width :] = 114
    rows[:, left : left + width] = a


def _bayer_mosaic(a: Array, out: Array) -> None:
    for p, q in np.ndindex(2, 2):
        out[p::2, q::2] = a[p + q, p::2, q::2]


def _concat_channels_shapes(n: int) -> list[Shape]:
    side = side_for(n, 80)
    return [(2, side, side, channels) for channels in (24, 16, 40)]


CASES = [
    Case(
        "hwc_to_chw",
        arrays(np.uint8, lambda n: [(n, n // 3, 3), (3, n, n // 3)]),
        lambda a, out: np.copyto(out, a.transpose(2, 0, 1)),
    ),
    Case(
        "pixel_shuffle",
        arrays(np.float32, lambda n: [(4, 2, 2, n // 4, n // 4), (4, n // 4 * 2, n // 4 * 2)]),
        _pixel_shuffle,
    ),
    Case(
        "im2col",
        arrays(np.float32, lambda n: [(4, n // 6 + 2, n // 6 + 2), (4, 3, 3, n // 6, n // 6)]),
        _im2col,
    ),
    Case(
        "space_to_depth",
        arrays(np.float32, lambda n: [(n // 2 * 2, n // 6 * 2, 3), (n // 2, n // 6, 2, 2, 3)]),
        _space_to_depth,
    ),
    Case(
        "rotate_rgb",
        arrays(np.uint8, lambda n: [(n // 2, n * 2 // 3, 3), (n * 2 // 3, n // 2, 3)]),
        _rotate_rgb,
    ),
    Case(
        "flip",
        arrays(np.uint8, lambda n: [(n, n), (n, n)]),
        lambda a, out: np.copyto(out, a[:, ::-1]),
    ),
    Case(
        "downsample",
        arrays(np.int16, lambda n: [(n // 2 * 2, n // 2 * 2), (n // 2, n // 2)]),
        lambda a, out: np.copyto(out, a[::2, ::2]),
    ),
    Case("block_channels", arrays(np.float32, _block_channels_shapes), _block_channels),
    Case(
        "letterbox",
        arrays(np.uint8, lambda n: [(n * 3 // 8, n * 2 // 3 - 6, 3), (n // 2, n * 2 // 3, 3)]),
        _letterbox,
    ),
    Case(
        "bayer_mosaic",
        arrays(np.uint16, lambda n: [(3, n // 4 * 2, n // 3 * 2), (n // 4 * 2, n // 3 * 2)]),
        _bayer_mosaic,
    ),
    Case(
        "concat_channels",
        arrays(np.float32, _concat_channels_shapes),
        lambda a, b, out: np.concatenate([a, b], axis=3, out=out),
    ),
]
