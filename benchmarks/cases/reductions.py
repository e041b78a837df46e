"""Kernels that accumulate along an axis, where the order of operations decides the rounding."""

import numpy as np
from numpy.typing import DTypeLike

from benchmarks.cases.case import Array, Case, random

_TAPS = 16


def _add_in_order(a: Array, axis: int, out: Array) -> None:
    for layer in np.moveaxis(a, axis, 0):
        out += layer


def _sum_over(axis: int, dtype: DTypeLike) -> Case:
    def arguments(n: int) -> list[Array]:
        side = round(n ** (2 / 3))
        return [random(side, side, side, dtype=dtype), random(side, side, dtype=dtype)]

    def numpy(a: Array, out: Array) -> None:
        # einsum beats sum wherever the inner loop is only one row long.
        out += np.einsum("ijk->ik" if axis == 1 else "ijk->ij", a) if axis else a.sum(axis=0)

    return Case(f"sum_axis{axis}", arguments, numpy, lambda a, out: _add_in_order(a, axis, out))


def _fir_in_order(x: Array, taps: Array, out: Array) -> None:
    for k, tap in enumerate(taps):
        out += x[k : k + len(out)] * tap


def _sum_pool(a: Array, out: Array) -> None:
    for p, q in np.ndindex(2, 2):
        out += a[p::2, q::2]


def _conv(a: Array, weights: Array, out: Array) -> None:
    height, width = out.shape
    product = np.empty_like(out)
    for (p, q), weight in np.ndenumerate(weights):
        out += np.multiply(a[p : p + height, q : q + width], weight, out=product)


def _column_cumsum(a: Array) -> None:
    # np.cumsum walks down each column, which pays only while the array fits in the cache.
    if a.nbytes < 1 << 20:
        np.cumsum(a, axis=0, dtype=a.dtype, out=a)
        return
    for above, row in zip(a, a[1:]):
        row += above


CASES = [
    Case(
        "sliding_fir",
        lambda n: [random(n * n + _TAPS - 1), random(_TAPS), random(n * n)],
        _fir_in_order,
    ),
    Case("sum_pool", lambda n: [random(n // 2 * 2, n // 2 * 2), random(n // 2, n // 2)], _sum_pool),
    _sum_over(0, np.float32),
    _sum_over(1, np.float64),
    _sum_over(2, np.float32),
    Case("row_max", lambda n: [random(n, n), random(n)], lambda a, out: a.max(axis=1, out=out)),
    Case(
        "matvec",
        lambda n: [random(n, n), random(n), random(n)],
        lambda a, x, out: np.add(out, a @ x, out=out),
        lambda a, x, out: _add_in_order(a * x, 1, out),
    ),
    Case("conv", lambda n: [random(n, n), random(3, 3), random(n - 2, n - 2)], _conv),
    Case("column_cumsum", lambda n: [random(n, n, dtype=np.int32)], _column_cumsum),
]
