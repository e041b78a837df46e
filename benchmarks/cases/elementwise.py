"""Kernels that compute each element of the result from a few others."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import Shape, arrays, count_for, side_for


def _c_order(n: int) -> Array:
    return random(n, n)


def _fortran_order(n: int) -> Array:
    return random(n, n).T


def _stepped(n: int) -> Array:
    return random(n, 2 * n)[:, ::2]


def _axpy(layout: str, x: Callable[[int], Array], y: Callable[[int], Array]) -> Case:
    return Case(
        "strided_axpy", lambda n: [x(n), y(n)], lambda x, y: np.add(y, 2 * x, out=y), layout=layout
    )


def _channel_bias(bias: Array, a: Array) -> None:
    # Tiled along a row, the bias gives NumPy a long inner loop.
    rows = a.reshape(len(a), -1)
    rows += np.tile(bias, a.shape[1])


def _normalize_image(a: Array, mean: Array, scale: Array, out: Array) -> None:
    np.copyto(out, a.transpose(2, 0, 1))
    out -= mean[:, None, None]
    out *= scale[:, None, None]


def _rotary_shapes(n: int) -> list[Shape]:
    tokens = count_for(n, 512)
    return [(tokens, 8, 64), (tokens, 32), (tokens, 32), (tokens, 8, 64)]


def _rotary(a: Array, cos: Array, sin: Array, out: Array) -> None:
    np.multiply(a, np.tile(cos, 2)[:, None], out=out)
    halves = a.reshape(*a.shape[:2], 2, 32)
    crossed = halves[:, :, ::-1] * np.stack([-sin, sin], axis=1)[:, None]
    out += crossed.reshape(out.shape)


def _luma(a: Array, out: Array) -> None:
    total = np.multiply(a[..., 0], 77, dtype=np.uint16)
    term = np.empty_like(total)
    total += np.multiply(a[..., 1], 150, dtype=np.uint16, out=term)
    total += np.multiply(a[..., 2], 29, dtype=np.uint16, out=term)
    total += 128
    np.right_shift(total, 8, out=out, casting="unsafe")


def _matched_filter(a: Array, spectrum: Array, out: Array) -> None:
    x, f, y = (pairs.view(np.complex64)[..., 0] for pairs in (a, spectrum, out))
    np.multiply(x, f, out=y)


def _matched_filter_in_order(a: Array, spectrum: Array, out: Array) -> None:
    out[..., 0] = a[..., 0] * spectrum[:, 0] - a[..., 1] * spectrum[:, 1]
    out[..., 1] = a[..., 0] * spectrum[:, 1] + a[..., 1] * spectrum[:, 0]


def _drift_particles(particles: Array) -> None:
    # A field at a time, NumPy has a long inner loop.
    step = np.empty(len(particles), np.float32)
    for axis in range(3):
        position = particles[:, axis]
        position += np.multiply(particles[:, 4 + axis], 1 / 64, out=step)


def _dequantize_arguments(n: int) -> list[Array]:
    groups = max(n // 32, 1)
    rows = count_for(n, 32 * groups)
    return [
        random(rows, 32 * groups, dtype=np.int8),
        random(rows, groups),
        random(rows, 32 * groups),
    ]


def _dequantize(a: Array, scale: Array, out: Array) -> None:
    np.multiply(a.reshape(-1, 32), scale.reshape(-1, 1), out=out.reshape(-1, 32))


def _white_balance_arguments(n: int) -> list[Array]:
    raw, out = (random(n // 2 * 2, n // 2 * 2, dtype=np.uint16) for _ in range(2))
    return [raw, np.array([[497, 256], [259, 402]], np.uint16), out]


def _white_balance(a: Array, gains: Array, out: Array) -> None:
    width = a.shape[1]
    scaled = a.reshape(-1, 2 * width) * np.tile(gains.astype(np.uint32), width // 2).ravel()
    scaled >>= 8
    np.minimum(scaled.reshape(a.shape), 65535, out=out, casting="unsafe")


def _relative_bias_shapes(n: int) -> list[Shape]:
    tokens = side_for(n, 6)
    return [(6, tokens, tokens), (6, 2 * tokens - 1), (6, tokens, tokens)]


def _relative_bias(a: Array, table: Array, out: Array) -> None:
    np.add(a, sliding_window_view(table, a.shape[1], axis=1)[:, ::-1], out=out)


def _unpack_nibbles(a: Array, out: Array) -> None:
    low = a * np.int8(16)
    low >>= 4
    out[:, ::2] = low
    out[:, 1::2] = a >> 4


def _window_frames_arguments(n: int) -> list[Array]:
    frames = count_for(n, 256)
    return [random(128 * frames + 128, 2, dtype=np.int16), random(256), random(frames, 256)]


def _window_frames(a: Array, window: Array, out: Array) -> None:
    np.multiply(sliding_window_view(a[:, 0].astype(np.float32), 256)[::128], window, out=out)


def _token_residual_shapes(n: int) -> list[Shape]:
    side = side_for(n, 96)
    return [(96, side, side), (side * side, 96), (96, side, side)]


def _token_residual(a: Array, tokens: Array, out: Array) -> None:
    # A run of tokens stays in the cache while each of its channels is read.
    x, y = a.reshape(96, -1), out.reshape(96, -1)
    for start in range(0, len(tokens), 1024):
        run = slice(start, start + 1024)
        np.add(x[:, run], tokens[run].T, out=y[:, run])


CASES = [
    Case("channel_bias", lambda n: [random(3), random(n, n // 3, 3)], _channel_bias),
    _axpy("c", _c_order, _c_order),
    _axpy("fortran", _fortran_order, _fortran_order),
    _axpy("stepped", _stepped, _stepped),
    _axpy("mixed", _fortran_order, _c_order),
    Case(
        "unranked_relu",
        lambda n: [random(4, n // 4, n), random(4, n // 4, n)],
        lambda a, out: np.maximum(a, 0, out=out),
    ),
    Case(
        "normalize_image",
        lambda n: [
            random(n, n // 3, 3, dtype=np.uint8),
            random(3),
            random(3),
            random(3, n, n // 3),
        ],
        _normalize_image,
    ),
    Case(
        "symmetrize",
        lambda n: [random(n, n, dtype=np.float64), random(n, n, dtype=np.float64)],
        lambda a, out: np.add(a, a.T, out=out),
    ),
    Case("rotary", arrays(np.float32, _rotary_shapes), _rotary),
    Case(
        "luma", arrays(np.uint8, lambda n: [(n // 2, n * 2 // 3, 3), (n // 2, n * 2 // 3)]), _luma
    ),
    Case(
        "matched_filter",
        arrays(np.float32, lambda n: [(n // 2, n, 2), (n, 2), (n // 2, n, 2)]),
        _matched_filter,
        _matched_filter_in_order,
    ),
    Case("drift_particles", lambda n: [random(count_for(n, 8), 8)], _drift_particles),
    Case("dequantize_groups", _dequantize_arguments, _dequantize),
    Case("white_balance", _white_balance_arguments, _white_balance),
    Case("relative_bias", arrays(np.float32, _relative_bias_shapes), _relative_bias),
    Case(
        "unpack_nibbles", arrays(np.int8, lambda n: [(n, n // 2), (n, n // 2 * 2)]), _unpack_nibbles
    ),
    Case("window_frames", _window_frames_arguments, _window_frames),
    Case("token_residual", arrays(np.float32, _token_residual_shapes), _token_residual),
]
