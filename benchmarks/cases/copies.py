"""Kernels that only move the elements of matrices, tensors and signals."""

import numpy as np

from benchmarks.cases.case import Array, Case, Function, random
from benchmarks.cases.shapes import BAND, arrays, count_for, grid_for


def _permute(*axes: int) -> Function:
    return lambda a, out: np.copyto(out, a.transpose(axes))


def _by_plane(a: Array, out: Array) -> None:
    # NumPy's inner loop follows the result's last axis, which is too short here.
    for plane in range(len(a)):
        out[:, plane] = a[plane]


def _split_heads(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(*a.shape[:2], -1, 64).transpose(0, 2, 1, 3))


def _merge_heads(a: Array, out: Array) -> None:
    np.copyto(out.reshape(*out.shape[:2], a.shape[1], -1), a.transpose(0, 2, 1, 3))


def _tile_pack(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(len(out), 8, -1, 8).transpose(0, 2, 1, 3))


def _kv_append_arguments(n: int) -> list[Array]:
    tokens = count_for(n, 1536)
    return [
        random(tokens, 3, 8, 64, dtype=np.int16),
        np.array([tokens + 1], np.int64),
        random(8, 3 * tokens, 64, dtype=np.int16),
    ]


def _kv_append(qkv: Array, position: Array, cache: Array) -> None:
    start = int(position[0])
    cache[:, start : start + len(qkv)] = qkv[:, 1].transpose(1, 0, 2)


def _pack_panels_arguments(n: int) -> list[Array]:
    block = random(n // 6 * 6, n + 24, dtype=np.float64)[:, 8 : n + 8]
    return [block, random(n // 6, n, 6, dtype=np.float64)]


def _pack_panels(a: Array, out: Array) -> None:
    np.copyto(out, a.reshape(len(out), 6, -1).transpose(0, 2, 1))


def _mirror_triangle(a: Array) -> None:
    # In bands, only the blocks on the diagonal need a mask.
    upper = ~np.tri(BAND, dtype=bool)
    for top in range(0, len(a), BAND):
        band = slice(top, top + BAND)
        a[:top, band] = a[band, :top].T
        block = a[band, band]
        np.copyto(block, block.T, where=upper[: len(block), : len(block)])


def _untile_fortran_arguments(n: int) -> list[Array]:
    down, across = grid_for(n, 256)
    matrix = random(16 * across, 16 * down + 8, dtype=np.float64).T
    return [random(down, across, 16, 16, dtype=np.float64), matrix[:-8]]


def _untile_fortran(a: Array, out: Array) -> None:
    np.copyto(out.T.reshape(a.shape[1], 16, len(a), 16), a.transpose(1, 3, 0, 2))


CASES = [
    Case("transpose", arrays(np.float32, lambda n: [(n, n), (n, n)]), _permute(1, 0)),
    Case(
        "split_heads",
        arrays(
            np.float32, lambda n: [(2, count_for(n, 1024), 512), (2, 8, count_for(n, 1024), 64)]
        ),
        _split_heads,
    ),
    Case(
        "merge_heads",
        arrays(np.int16, lambda n: [(2, 12, count_for(n, 768), 32), (2, count_for(n, 768), 384)]),
        _merge_heads,
    ),
    Case(
        "key_transpose",
        arrays(
            np.float32, lambda n: [(2, count_for(n, 512), 4, 64), (2, 4, 64, count_for(n, 512))]
        ),
        _permute(0, 2, 3, 1),
    ),
    Case(
        "tile_pack",
        arrays(np.float32, lambda n: [(n // 8 * 8, n // 8 * 8), (n // 8, n // 8, 8, 8)]),
        _tile_pack,
    ),
    Case("interleave", arrays(np.int16, lambda n: [(4, n * n // 4), (n * n // 4, 4)]), _by_plane),
    Case(
        "deinterleave",
        arrays(np.float32, lambda n: [(n * n // 2 * 2,), (2, n * n // 2)]),
        lambda a, out: np.copyto(out, a.reshape(-1, 2).T),
    ),
    Case("corner_turn", arrays(np.complex64, lambda n: [(n, n), (n, n)]), _permute(1, 0)),
    Case("kv_append", _kv_append_arguments, _kv_append),
    Case("pack_panels", _pack_panels_arguments, _pack_panels),
    Case("mirror_triangle", arrays(np.complex64, lambda n: [(n, n)]), _mirror_triangle),
    Case("untile_fortran", _untile_fortran_arguments, _untile_fortran),
]
