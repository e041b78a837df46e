"""Kernels that compute each element of the result from its neighbours."""

import numpy as np

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import arrays, side_for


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


def _laplacian_arguments(n: int) -> list[Array]:
    side = round(n ** (2 / 3))
    return [random(s, s, s, dtype=np.float64).T for s in (side, side - 2)]


def _laplacian(a: Array, out: Array) -> None:
    np.multiply(a[1:-1, 1:-1, 1:-1], -6, out=out)
    out += a[:-2, 1:-1, 1:-1]
    out += a[2:, 1:-1, 1:-1]
    out += a[1:-1, :-2, 1:-1]
    out += a[1:-1, 2:, 1:-1]
    out += a[1:-1, 1:-1, :-2]
    out += a[1:-1, 1:-1, 2:]


def _second_difference(a: Array, out: Array) -> None:
    np.subtract(a[2:], a[1:-1], out=out)
    out -= a[1:-1]
    out += a[:-2]


def _green_gradient_arguments(n: int) -> list[Array]:
    side = side_for(n, 3)
    return [random(side, side, 3, dtype=np.uint8), random(side - 2, side - 2, 2, dtype=np.int16)]


def _green_gradient(a: Array, out: Array) -> None:
    green = a[..., 1].astype(np.int16)
    out[..., 0] = green[1:-1, 2:] - green[1:-1, :-2]
    out[..., 1] = green[2:, 1:-1] - green[:-2, 1:-1]


def _restrict_grid(a: Array, out: Array) -> None:
    np.add(a[:-1:2, 1::2], a[2::2, 1::2], out=out)
    out += a[1::2, :-1:2]
    out += a[1::2, 2::2]
    out *= 0.125
    out += a[1::2, 1::2] * 0.5


CASES = [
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
    Case("laplacian_3d", _laplacian_arguments, _laplacian),
    Case(
        "second_difference",
        arrays(np.int64, lambda n: [(n * n,), (n * n - 2,)]),
        _second_difference,
    ),
    Case("green_gradient", _green_gradient_arguments, _green_gradient),
    Case(
        "restrict_grid",
        arrays(np.float64, lambda n: [(n | 1, n | 1), (n // 2, n // 2)]),
        _restrict_grid,
    ),
]
