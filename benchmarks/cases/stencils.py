"""Kernels that compute each element of the result from its neighbours."""

import numpy as np

from benchmarks.cases.case import Array, Case, random
from benchmarks.cases.shapes import arrays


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
]
