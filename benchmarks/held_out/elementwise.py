"""Held-out kernels that compute each element of the result from a few others."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import Shape, arrays, count_for, side_for


def _white_balance_arguments(n: int) -> list[Array]:
    raw, out = (random(n // 2 * 2, n // 2 * 2, dtype=np.uint16) for _ in range(2))
    return [raw, np.array([[497, 256], [259, 402]], np.uint16), out]


def _white_balance(a: Array, gains: Array, out: Array) -> None:
    width = a.shape[1]
    scaled = a.reshape(-1, 2 * width) * np.tile(gains.astype(np.uint32), width // 2).ravel()
    scaled >>= 8
    np.minimum(scaled.reshape(a.shape), 65535, out=out, casting="unsafe")


def _green_gradient_arguments(n: int) -> list[Array]:
    side = side_for(n, 3)
    return [random(side, side, 3, dtype=np.uint8), random(side - 2, side - 2, 2, dtype=np.int16)]


def _green_gradient(a: Array, out: Array) -> None:
    green = a[..., 1].astype(np.int16)
    out[..., 0] = green[1:-1, 2:] - green[1:-1, :-2]
    out[..., 1] = green[2:, 1:-1] - green[:-2, 1:-1]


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


def _restrict_grid(a: Array, out: Array) -> None:
    np.add(a[:-1:2, 1::2], a[2::2, 1::2], out=out)
    out += a[1::2, :-1:2]
    out += a[1::2, 2::2]
    out *= 0.125
    out += a[1::2, 1::2] * 0.5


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
    Case("white_balance", _white_balance_arguments, _white_balance),
    Case("green_gradient", _green_gradient_arguments, _green_gradient),
    Case("relative_bias", arrays(np.float32, _relative_bias_shapes), _relative_bias),
    Case(
        "unpack_nibbles", arrays(np.int8, lambda n: [(n, n // 2), (n, n // 2 * 2)]), _unpack_nibbles
    ),
    Case(
        "restrict_grid",
        arrays(np.float64, lambda n: [(n | 1, n | 1), (n // 2, n // 2)]),
        _restrict_grid,
    ),
    Case("window_frames", _window_frames_arguments, _window_frames),
    Case("token_residual", arrays(np.float32, _token_residual_shapes), _token_residual),
]
