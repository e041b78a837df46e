"""Held-out kernels that only move elements."""

import numpy as np

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import Shape, arrays, count_for


def _repeat_kv_shapes(n: int) -> list[Shape]:
    tokens = count_for(n, 512)
    return [(2, 2 * tokens, 64), (8, tokens, 64)]


def _repeat_kv(cache: Array, out: Array) -> None:
    np.copyto(out.reshape(2, 4, -1, 64), cache[:, None, : out.shape[1]])


def _pack_vnni_arguments(n: int) -> list[Array]:
    block = random(n // 4 * 4, n + 48, dtype=np.int8)[:, 16 : 16 + n // 16 * 16]
    return [block, random(n // 16, n // 4, 16, 4, dtype=np.int8)]


def _pack_vnni(a: Array, out: Array) -> None:
    for k in range(4):
        out[..., k] = a[k::4].reshape(-1, len(out), 16).transpose(1, 0, 2)


def _crop_bgra_arguments(n: int) -> list[Array]:
    side = n // 2
    return [
        random(side, side, 4, dtype=np.uint8),
        np.array([side // 16, side // 10], np.int32),
        random(side * 7 // 8, side * 7 // 8, 3, dtype=np.uint8),
    ]


def _crop_bgra(a: Array, corner: Array, out: Array) -> None:
    top, left = corner.tolist()
    region = a[top : top + len(out), left : left + out.shape[1]]
    for channel in range(3):
        out[..., channel] = region[..., 2 - channel]


def _pack_yuyv(y: Array, u: Array, v: Array, out: Array) -> None:
    out[:, ::2] = y
    out[:, 1::4] = u
    out[:, 3::4] = v


def _fft_shift(a: Array, out: Array) -> None:
    quadrants = 2, len(a) // 2, 2, -1
    np.copyto(out.reshape(quadrants), a.reshape(quadrants)[::-1, :, ::-1])


def _partition_windows_shapes(n: int) -> list[Shape]:
    down = max(round(n / 34), 1)
    across = max(round(n * n / (49 * 24 * down)), 1)
    return [(7 * down, 7 * across, 24), (down * across, 49, 24)]


def _partition_windows(a: Array, out: Array) -> None:
    windows = a.reshape(len(a) // 7, 7, a.shape[1] // 7, -1).transpose(0, 2, 1, 3)
    np.copyto(out.reshape(windows.shape), windows)


CASES = [
    Case(
        "filter_layout",
        arrays(np.float32, lambda n: [(n // 3, n // 3, 3, 3), (3, 3, n // 3, n // 3)]),
        lambda a, out: np.copyto(out, a.transpose(2, 3, 1, 0)),
    ),
    Case("repeat_kv", arrays(np.int16, _repeat_kv_shapes), _repeat_kv),
    Case("pack_vnni", _pack_vnni_arguments, _pack_vnni),
    Case("crop_bgra", _crop_bgra_arguments, _crop_bgra),
    Case(
        "pack_yuyv",
        arrays(np.uint16, lambda n: [(n // 2, n // 2 * k) for k in (2, 1, 1, 4)]),
        _pack_yuyv,
    ),
    Case("fft_shift", arrays(np.complex64, lambda n: [(n // 2 * 2, n // 2 * 2)] * 2), _fft_shift),
    Case("partition_windows", arrays(np.float32, _partition_windows_shapes), _partition_windows),
]
