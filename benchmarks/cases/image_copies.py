"""Kernels that only move the elements of images and feature maps."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import BAND, Shape, arrays, grid_for, side_for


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


def _patchify_shapes(n: int) -> list[Shape]:
    down, across = grid_for(n, 588)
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
    h, w = grid_for(n, 64)
    return [(16, h, w), (16, 2 * h, 2 * w)]


def _upsample_nearest(a: Array, out: Array) -> None:
    rows = out.reshape(*a.shape[:2], 2, -1)
    rows[..., ::2] = a[:, :, None]
    rows[..., 1::2] = a[:, :, None]


def _rotate_depth_arguments(n: int) -> list[Array]:
    h, w = n * 7 // 8, n * 8 // 7
    return [random(h, w // 16 * 16 + 16)[:, :w], random(w, h)]


def _rotate_depth(a: Array, out: Array) -> None:
    # A band of rows stays in the cache while its columns are read.
    for left in range(0, len(a), BAND):
        out[:, left : left + BAND] = a[::-1][left : left + BAND].T


def _im2row_strided_shapes(n: int) -> list[Shape]:
    down, across = grid_for(n, 147)
    return [(2 * down + 5, 2 * across + 5, 3), (down, across, 7, 7, 3)]


def _im2row_strided(a: Array, out: Array) -> None:
    windows = sliding_window_view(a.reshape(len(a), -1), (7, 21))[::2, ::6]
    np.copyto(out.reshape(windows.shape), windows)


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
    Case("patchify", arrays(np.float32, _patchify_shapes), _patchify),
    Case(
        "channel_shuffle",
        arrays(np.int8, lambda n: [(*grid_for(n, 272), 272)] * 2),
        _channel_shuffle,
    ),
    Case("reflect_pad", arrays(np.uint16, lambda n: [(n - 6, n - 6), (n, n)]), _reflect_pad),
    Case("upsample_nearest", arrays(np.float32, _upsample_nearest_shapes), _upsample_nearest),
    Case("rotate_depth", _rotate_depth_arguments, _rotate_depth),
    Case("im2row_strided", arrays(np.uint8, _im2row_strided_shapes), _im2row_strided),
]
