"""Held-out kernels that only move elements."""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import BAND, Shape, arrays, count_for, grid_for


def _fft_shift(a: Array, out: Array) -> None:
    quadrants = a.reshape(2, len(a) // 2, 2, -1)
    np.copyto(out.reshape(quadrants.shape), quadrants[::-1, :, ::-1])


def _repeat_kv_shapes(n: int) -> list[Shape]:
    tokens = count_for(n, 2048)
    return [(tokens, 4, 128), (16, tokens, 128)]


def _repeat_kv(a: Array, out: Array) -> None:
    np.copyto(out.reshape(-1, 4, len(a), 128), a.transpose(1, 0, 2)[:, None])


def _vnni_pack_shapes(n: int) -> list[Shape]:
    panels = n // 16
    quads = count_for(n, 64 * panels)
    return [(4 * quads, 16 * panels), (panels, quads, 16, 4)]


def _vnni_pack(a: Array, out: Array) -> None:
    # One row of each four at a time, NumPy's inner loop is 16 long and not 4.
    for k in range(4):
        out[..., k] = a[k::4].reshape(-1, len(out), 16).transpose(1, 0, 2)


def _bitmap_to_rgb(a: Array, out: Array) -> None:
    for channel in range(3):
        out[..., channel] = a[::-1, :, 2 - channel]


def _sort_amplitudes_shapes(n: int) -> list[Shape]:
    occupied = round((n / 4) ** 0.5)
    virtual = round(n / occupied)
    return [(virtual, virtual, occupied, occupied), (occupied * virtual,) * 2]


def _sort_amplitudes(t: Array, out: Array) -> None:
    moved = t.transpose(3, 1, 2, 0)
    np.copyto(out.reshape(moved.shape), moved)


def _embedding_lookup_arguments(n: int) -> list[Array]:
    samples, entries = count_for(n, 26 * 48), count_for(n, 4 * 48)
    ids = random(samples, 26, dtype=np.int32) % entries
    return [random(entries, 48), ids, random(samples, 26 * 48)]


def _embedding_lookup(table: Array, ids: Array, out: Array) -> None:
    # In its default mode, take writes to a buffer first.
    np.take(table, ids, axis=0, out=out.reshape(*ids.shape, 48), mode="clip")


def _skew_wavefronts_shapes(n: int) -> list[Shape]:
    h, w = n // 2, n * 3 // 2
    return [(h, w), (h + w - 1, h)]


def _skew_wavefronts(a: Array, out: Array) -> None:
    row, element = out.strides
    skewed = as_strided(out, a.shape, (row + element, row))
    # A band of rows stays in the cache while its columns are read.
    for top in range(0, len(a), BAND):
        skewed[top : top + BAND] = a[top : top + BAND]


def _dilate_and_pad_shapes(n: int) -> list[Shape]:
    h, w = grid_for(n, 96)
    return [(2, 12, h, w), (2, 12, 2 * h + 1, 2 * w + 1)]


def _dilate_and_pad(a: Array, out: Array) -> None:
    out.fill(0)
    out[..., 1::2, 1::2] = a


CASES = [
    Case("fft_shift", arrays(np.complex128, lambda n: [(n // 2 * 2,) * 2] * 2), _fft_shift),
    Case("repeat_kv", arrays(np.int16, _repeat_kv_shapes), _repeat_kv),
    Case("vnni_pack", arrays(np.int8, _vnni_pack_shapes), _vnni_pack),
    Case(
        "bitmap_to_rgb",
        arrays(np.uint8, lambda n: [(n * 3 // 8, n * 2 // 3, depth) for depth in (4, 3)]),
        _bitmap_to_rgb,
    ),
    Case("sort_amplitudes", arrays(np.float64, _sort_amplitudes_shapes), _sort_amplitudes),
    Case("embedding_lookup", _embedding_lookup_arguments, _embedding_lookup),
    Case("skew_wavefronts", arrays(np.int32, _skew_wavefronts_shapes), _skew_wavefronts),
    Case("dilate_and_pad", arrays(np.float32, _dilate_and_pad_shapes), _dilate_and_pad),
]
