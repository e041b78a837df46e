"""A view with known numbers as two grids of cells: its own elements, and those of its buffer."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt, prod
from typing import Any

import numpy as np

from xdsl_memref_ext.explanation.coverage import MAX_LISTED
from xdsl_memref_ext.layout.flat import unravel
from xdsl_memref_ext.transforms.listing import addresses

MAX_ROWS, MAX_COLUMNS = 12, 16
ELLIPSIS = "⋯"


@dataclass(frozen=True)
class Cell:
    """`progress` goes from 0 for a view's first element to 1 for its last. None is untouched."""

    label: str = ""
    progress: float | None = None
    is_repeated: bool = False


Row = list[Cell]
"""An empty row is a gap between two planes."""


def _abridged(count: int, limit: int) -> list[int | None]:
    return (
        list(range(count)) if count <= limit else [*range(limit // 3), None, count - 2, count - 1]
    )


def view_grid(view: Any) -> list[Row]:
    """The last axis runs across. Each cell shows the address of its element."""
    if view.count == 0:
        return []
    *outer, width = view.sizes or (1,)
    rows: list[Row] = []
    for row in _abridged(prod(outer), MAX_ROWS):
        if row is None:
            rows.append([Cell(ELLIPSIS)])
            continue
        if len(outer) > 1 and outer[-1] > 1 and row and row % outer[-1] == 0:
            rows.append([])
        start = unravel(row, outer)
        rows.append(
            [
                Cell(ELLIPSIS)
                if column is None
                else Cell(
                    str(view.address([*start, column])),
                    (row * width + column) / max(view.count - 1, 1),
                )
                for column in _abridged(width, MAX_COLUMNS)
            ]
        )
    return rows


def _visited_indices(sizes: Sequence[int]) -> list[Any]:
    """All indices of each axis, or for a large view a sample that keeps both ends."""
    counts = list(sizes)
    while prod(counts) > MAX_LISTED:
        counts[counts.index(max(counts))] //= 2
    return [
        np.arange(size) if count == size else (np.linspace(0, 1, count) * (size - 1)).astype(int)
        for size, count in zip(sizes, counts)
    ]


class BufferGrid:
    """The part of a buffer that `views` span, in rows that follow the first of them."""

    def __init__(self, views: Sequence[Any]) -> None:
        spans = [view.span() for view in views if view.count] or [(0, 0)]
        self.first = min(0, *(low for low, _ in spans))
        self.length = max(high for _, high in spans) - self.first + 1
        self.width = self._width(views)
        self.height = -(-self.length // self.width)
        # A large buffer has a block of elements in each cell.
        self.block = -(-self.height // MAX_ROWS), -(-self.width // MAX_COLUMNS)

    def _width(self, views: Sequence[Any]) -> int:
        if self.length <= MAX_COLUMNS and views[0].rank < 2:
            return self.length
        for view in views:
            pitches = [abs(stride) for stride in view.strides if 1 < abs(stride) < self.length]
            if view.rank > 1 and pitches:
                return min(pitches, key=lambda p: max(p / MAX_COLUMNS, self.length / p / MAX_ROWS))
        if self.length <= MAX_COLUMNS * MAX_ROWS:
            return min(self.length, MAX_COLUMNS)
        return 1 << isqrt(self.length).bit_length()

    def rows(self, view: Any) -> list[Row]:
        """Each cell that holds one element shows when the view first comes to it."""
        (tall, wide), is_exact = self.block, self.block == (1, 1) and view.count <= MAX_LISTED
        columns = -(-self.width // wide)
        visited = addresses(view, _visited_indices(view.sizes) if view.count else [[]] * view.rank)
        down, across = np.divmod(visited - self.first, self.width)
        places = down // tall * columns + across // wide
        cells = {
            place: Cell(
                str(first) * is_exact, first / max(len(visited) - 1, 1), is_exact and visits > 1
            )
            for place, first, visits in zip(
                *(a.tolist() for a in np.unique(places, return_index=True, return_counts=True))
            )
        }
        return [
            [
                cells.get(row * columns + column, Cell())
                for column in range(columns)
                if row * tall * self.width + column * wide < self.length
            ]
            for row in range(-(-self.height // tall))
        ]
