"""Shapes of about n² elements, and random arguments that have them."""

from collections.abc import Callable

from numpy.typing import DTypeLike

from benchmarks.cases.case import Array, random

Shape = tuple[int, ...]

# The rows or columns that a NumPy form takes at a time, where it works in bands.
BAND = 64


def arrays(dtype: DTypeLike, shapes: Callable[[int], list[Shape]]) -> Callable[[int], list[Array]]:
    """The `arguments` of a case whose arrays are all of one type and in C order."""
    return lambda n: [random(*shape, dtype=dtype) for shape in shapes(n)]


def count_for(n: int, width: int) -> int:
    """How many rows of `width` elements hold about n²."""
    return max(n * n // width, 3)


def side_for(n: int, depth: int) -> int:
    """The side of a square that holds about n² elements, with `depth` at each point."""
    return max(round(n / depth**0.5), 2)


def grid_for(n: int, depth: int) -> tuple[int, int]:
    """Rows and columns of cells of `depth` elements, which hold about n² however large they are."""
    down = side_for(n, depth)
    return down, count_for(n, depth * down)
