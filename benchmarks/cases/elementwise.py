"""Kernels that compute each element of the result from a few others."""

from collections.abc import Callable

import numpy as np

from benchmarks.cases.case import Array, Case, random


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


def _stencil(a: Array, out: Array) -> None:
    inner = out[1:-1, 1:-1]
    np.add(a[1:-1, 1:-1], a[:-2, 1:-1], out=inner)
    inner += a[2:, 1:-1]
    inner += a[1:-1, :-2]
    inner += a[1:-1, 2:]
    inner *= 0.2


def _blur(a: Array, out: Array) -> None:
    wide = a.astype(np.uint16)
    rows = wide[:-2] + wide[1:-1] + wide[2:]
    np.floor_divide(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:], 9, out=out, casting="unsafe")


def _normalize_image(a: Array, mean: Array, scale: Array, out: Array) -> None:
    np.copyto(out, a.transpose(2, 0, 1))
    out -= mean[:, None, None]
    out *= scale[:, None, None]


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
        "stencil",
        lambda n: [random(n, n, dtype=np.float64), random(n, n, dtype=np.float64)],
        _stencil,
    ),
    Case(
        "blur",
        lambda n: [random(n, n, dtype=np.uint8), random(n - 2, n - 2, dtype=np.uint8)],
        _blur,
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
]
