"""Kernels that are not a single rectangular affine nest.

`python -m benchmarks.speed --irregular` times them.
"""

from collections.abc import Callable
from math import isqrt
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from benchmarks.cases.case import Array, Case, Function, random

KERNELS = Path(__file__).parent / "kernels"

Arguments = Callable[[int], list[Array]]


def _arrays(dtype: DTypeLike, shapes: Callable[[int], list[tuple[int, ...]]]) -> Arguments:
    return lambda n: [random(*shape, dtype=dtype) for shape in shapes(n)]


def _squares(count: int, dtype: DTypeLike = np.float32) -> Arguments:
    return _arrays(dtype, lambda n: [(n, n)] * count)


def _side(n: int, others: int) -> int:
    return max(3, isqrt(n * n // others))


def _pad_zero(a: Array, out: Array) -> None:
    out[:2] = out[-2:] = out[:, :2] = out[:, -2:] = 0
    out[2:-2, 2:-2] = a


def _weighted_sum(windows: Array, weights: Array, out: Array) -> None:
    out[...] = 0
    product = np.empty_like(out)
    for window, weight in zip(windows, weights, strict=True):
        out += np.multiply(window, weight, out=product)


def _padded_conv(a: Array, k: Array, out: Array) -> None:
    (h, w), padded = a.shape, np.pad(a, 1)
    _weighted_sum([padded[p : p + h, q : q + w] for p, q in np.ndindex(3, 3)], k.ravel(), out)


def _im2col_shapes(n: int) -> list[tuple[int, ...]]:
    side = _side(n, 9 * 8)
    return [(8, side, side), (8, 3, 3, side, side)]


def _padded_im2col(a: Array, out: Array) -> None:
    channels, h, w = a.shape
    padded = np.zeros((channels, h + 2, w + 2), a.dtype)
    padded[:, 1:-1, 1:-1] = a
    out[...] = np.lib.stride_tricks.sliding_window_view(padded, (h, w), axis=(1, 2))


def _clamped_gradient(a: Array, out: Array) -> None:
    p = np.pad(a, 1, "edge").astype(np.int16)
    dy, dx = p[2:, 1:-1] - p[:-2, 1:-1], p[1:-1, 2:] - p[1:-1, :-2]
    np.add(np.abs(dy, out=dy), np.abs(dx, out=dx), out=out)


def _reflected_filter(a: Array, taps: Array, out: Array) -> None:
    padded = np.pad(a, ((0, 0), (2, 2)), "reflect")
    _weighted_sum([padded[:, k : k + a.shape[1]] for k in range(5)], taps, out)


def _periodic_jacobi(a: Array, out: Array) -> None:
    p = np.pad(a, 1, "wrap")
    np.add(p[:-2, 1:-1], p[2:, 1:-1], out=out)
    out += p[1:-1, :-2]
    out += p[1:-1, 2:]
    out *= 0.25


def _fftshift(a: Array, out: Array) -> None:
    y, x = a.shape[0] // 2, a.shape[1] // 2
    out[y:, x:] = a[:-y, :-x]
    out[y:, :x] = a[:-y, -x:]
    out[:y, x:] = a[-y:, :-x]
    out[:y, :x] = a[-y:, -x:]


def _causal_mask(out: Array) -> None:
    n = out.shape[1]
    np.copyto(out, -np.inf, where=~np.tri(n, dtype=bool) | np.tri(n, k=-32, dtype=bool))


def _tril_copy(a: Array, out: Array) -> None:
    out[...] = 0
    np.copyto(out, a, where=np.tri(len(a), dtype=bool))


def _lower_matvec_in_order(a: Array, x: Array, out: Array) -> None:
    out[...] = 0
    for j in range(len(x)):
        out[j:] += a[j:, j] * x[j]


def _tiled_copy(a: Array, out: Array) -> None:
    (i, rows), (j, columns) = divmod(a.shape[0], 32), divmod(a.shape[1], 32)
    y, x, tiles = 32 * i, 32 * j, out.transpose(0, 2, 1, 3)
    tiles[:i, :, :j] = a[:y, :x].reshape(i, 32, j, 32)
    if columns:
        tiles[:i, :, j, :columns] = a[:y, x:].reshape(i, 32, columns)
    if rows:
        tiles[i, :rows, :j] = a[y:, :x].reshape(rows, j, 32)
    if rows and columns:
        tiles[i, :rows, j, :columns] = a[y:, x:]


def _nchw_shapes(n: int) -> list[tuple[int, ...]]:
    side = _side(n, 2 * 24)
    return [(2, 24, side, side), (2, side, side, 24)]


def _embedding_arguments(n: int) -> list[Array]:
    count = max(2, n * n // 96)
    tokens = np.random.default_rng(0).integers(0, count // 2, count, np.int64)
    return [random(count // 2, 96), tokens, random(count, 96)]


def _pool_shapes(n: int) -> list[tuple[int, ...]]:
    side = _side(n, 32) // 2
    return [(1, 2 * side + 1, 2 * side + 1, 32), (1, side, side, 32)]


def _fill_max_pool(a: Array, out: Array) -> None:
    rows = np.maximum(a[:, :-2:2], a[:, 1:-1:2])
    np.maximum(rows, a[:, 2::2], out=rows)
    np.maximum(rows[:, :, :-2:2], rows[:, :, 1:-1:2], out=out)
    np.maximum(out, rows[:, :, 2::2], out=out)


def _separable_blur(a: Array, out: Array) -> None:
    t = a[:, :-2] + a[:, 1:-1]
    t += a[:, 2:]
    t //= 3
    np.add(t[:-2], t[1:-1], out=out)
    out += t[2:]
    out //= 3


def _argmax_arguments(n: int) -> list[Array]:
    side = _side(n, 21)
    return [random(21, side, side), random(side, side, dtype=np.int64)]


def _masked_update(a: Array, mask: Array, out: Array) -> None:
    out += a * mask


def _centre_arguments(n: int) -> list[Array]:
    count = max(2, n * n // 4)
    return [random(count, 4), random(8, 4), random(count, dtype=np.int64)]


def _nearest_centre(points: Array, centres: Array, out: Array) -> None:
    distances = np.zeros((len(centres), len(points)), points.dtype)
    for coordinates, own in zip(points.T, centres.T, strict=True):
        distances += np.square(coordinates - own[:, None])
    distances.argmin(axis=0, out=out)


def _col2im_shapes(n: int) -> list[tuple[int, ...]]:
    side = _side(n, 9)
    return [(3, 3, side, side), (side + 2, side + 2)]


def _col2im(a: Array, out: Array) -> None:
    h, w = a.shape[2:]
    for p, q in reversed(list(np.ndindex(3, 3))):
        out[p : p + h, q : q + w] += a[p, q]


def _transpose(a: Array, out: Array) -> None:
    np.copyto(out, a.T)


def _case(kernel: str, arguments: Arguments, *forms: Function) -> Case:
    return Case(kernel, arguments, *forms, folder=KERNELS)


f32, f64, u8, u16 = np.float32, np.float64, np.uint8, np.uint16

CASES = [
    _case("pad_zero", _arrays(f32, lambda n: [(n - 4, n - 4), (n, n)]), _pad_zero),
    _case("padded_conv", _arrays(f32, lambda n: [(n, n), (3, 3), (n, n)]), _padded_conv),
    _case("padded_im2col", _arrays(np.int8, _im2col_shapes), _padded_im2col),
    _case(
        "clamped_gradient",
        lambda n: [random(n, n, dtype=u8), random(n, n, dtype=np.int16)],
        _clamped_gradient,
    ),
    _case("reflected_filter", _arrays(f32, lambda n: [(n, n), (5,), (n, n)]), _reflected_filter),
    _case("periodic_jacobi", _squares(2, f64), _periodic_jacobi),
    _case("fftshift", _squares(2, np.complex64), _fftshift),
    _case("causal_mask", _arrays(f32, lambda n: [(4, n // 2, n // 2)]), _causal_mask),
    _case("tril_copy", _squares(2, f64), _tril_copy),
    _case(
        "lower_matvec",
        _arrays(f32, lambda n: [(n, n), (n,), (n,)]),
        lambda a, x, out: np.matmul(np.tril(a), x, out=out),
        _lower_matvec_in_order,
    ),
    _case("tiled_transpose", _squares(2), _transpose),
    _case("tiled_add", _squares(3, np.int32), lambda a, b, out: np.add(a, b, out=out)),
    _case(
        "tiled_copy",
        _arrays(u16, lambda n: [(n, n), (-(-n // 32), -(-n // 32), 32, 32)]),
        _tiled_copy,
    ),
    _case("flat_transpose", _squares(2, f64), _transpose),
    _case(
        "flat_nchw_to_nhwc",
        _arrays(f32, _nchw_shapes),
        lambda a, out: np.copyto(out, a.transpose(0, 2, 3, 1)),
    ),
    # With mode="raise", np.take goes through a buffer.
    _case(
        "embedding",
        _embedding_arguments,
        lambda table, tokens, out: np.take(table, tokens, axis=0, out=out, mode="clip"),
    ),
    _case(
        "tone_curve",
        _arrays(u8, lambda n: [(n, n), (256,), (n, n)]),
        lambda a, table, out: np.take(table, a, out=out, mode="clip"),
    ),
    _case("fill_max_pool", _arrays(f32, _pool_shapes), _fill_max_pool),
    _case("transpose_then_add", _squares(3), lambda a, b, out: np.add(a.T, b, out=out)),
    _case("separable_blur", _arrays(u16, lambda n: [(n, n), (n - 2, n - 2)]), _separable_blur),
    _case("center_columns", _squares(2, f64), lambda a, out: np.subtract(a, a.mean(0), out=out)),
    _case(
        "concat_three",
        _arrays(f32, lambda n: [(n * n // 8, width) for width in (3, 3, 2, 8)]),
        lambda a, b, c, out: np.concatenate([a, b, c], axis=1, out=out),
    ),
    _case(
        "strided_total",
        lambda n: [random(n, n, dtype=u16), np.array(-1, np.int64)],
        lambda a, out: a[::2, ::2].sum(dtype=np.int64, out=out),
    ),
    _case("argmax_classes", _argmax_arguments, lambda a, out: a.argmax(axis=0, out=out)),
    _case(
        "masked_update",
        lambda n: [random(n, n, dtype=np.int16), random(n, n) > 0, random(n, n, dtype=np.int16)],
        _masked_update,
    ),
    _case("nearest_centre", _centre_arguments, _nearest_centre),
    _case("col2im", _arrays(f32, _col2im_shapes), _col2im),
    _case("upper_triangle", _squares(2, np.int16), lambda a, out: np.copyto(out, np.triu(a))),
    _case(
        "argmax_total",
        lambda n: [random(n * n), np.array(-1, np.int64)],
        lambda a, out: a.argmax(out=out),
    ),
]
