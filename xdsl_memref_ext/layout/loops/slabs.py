"""Prefetching for loops that jump about in one part of an input, and then in the next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.order import Loop, LoopOrder
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE

# Two slabs stay in the second cache.
_MOST_BYTES, _MOST_BYTES_IF_WIDE = 128 << 10, 300 << 10
# More of them at once would have to wait for one another.
_MOST_LINES = 32
# After a run of these lengths, a fixed distance ahead mostly leads to what is not needed soon.
_SHORT_RUNS, _SOON_BYTES = range(2 * CACHE_LINE, PAGE // 2 + 1), 64 << 10
# It shows that a count is not negative, which makes it quick to divide.
_COUNTS = 1 << 30


class Position(NamedTuple):
    """Of an open loop."""

    loop: Loop
    first: Num
    end: Num
    at: Num


class Rows(NamedTuple):
    length: int
    bytes_apart: int


@dataclass(frozen=True)
class Slab:
    """While the innermost loops read one such part, they fetch the next in memory order."""

    # For each of those loops, how many bytes the fetching goes on in each of its steps.
    rates: tuple[int, ...]
    # From the first element of a slab to its lowest byte.
    lowest: int
    # For each run of the body.
    lines: int
    # A slab with gaps has runs of this many bytes, along some axes. The fastest comes first.
    run: int = 0
    rows: tuple[Rows, ...] = ()

    def next_start(self, stream: Stream, outer: Sequence[Position]) -> Num:
        """The lowest byte of the slab that the `outer` loops come to next."""
        corner: list[Num] = [0] * len(stream.strides)
        start: Num = 0
        for depth, (loop, _, end, at) in enumerate(outer):
            corner[loop.axis] = at + loop.step
            goes_on = fn.lt(at + loop.step, end) if depth else 1
            start = fn.select(goes_on, stream.address(corner), start)
            corner[loop.axis] = at
        return start + self.lowest

    def progress(self, positions: Sequence[Position]) -> Num:
        inner = zip(positions[-len(self.rates) :], self.rates)
        return sum((p.at - p.first) * -(-rate // p.loop.step) for p, rate in inner)

    def offset(self, progress: Num) -> Num:
        if not self.rows:
            return progress
        progress = fn.mod(progress, _COUNTS)
        offset, row = fn.mod(progress, self.run), fn.floordiv(progress, self.run)
        for length, bytes_apart in self.rows[:-1]:
            offset, row = offset + fn.mod(row, length) * bytes_apart, fn.floordiv(row, length)
        return offset + row * self.rows[-1].bytes_apart


class _Slabs:
    def __init__(self, stream: Stream, order: LoopOrder, loops: Sequence[Loop]) -> None:
        self.stream, self.order, self.loops = stream, order, loops
        self.moves = [order.oracle.value(stride) * stream.size for stride in stream.strides]
        # What the loops cover from each depth on.
        self.boxes = [[order.oracle.value(extent) for extent in order.nest.extents]]
        for loop in loops:
            lengths = enumerate(self.boxes[-1])
            self.boxes.append([min(n, loop.step) if a == loop.axis else n for a, n in lengths])

    def _size(self, depth: int) -> int:
        return self.order.bytes_per_point(self.stream) * prod(self.boxes[depth])

    def _depths(self) -> Iterator[int]:
        """Those of the boxes that fit the cache, smallest first."""
        most = _MOST_BYTES_IF_WIDE if self.order.target.prefetches_far else _MOST_BYTES
        for depth in reversed(range(1, len(self.loops))):
            if self._size(depth) <= most and self.boxes[depth] != self.boxes[depth - 1]:
                yield depth

    def _reaches(self, depth: int) -> list[int]:
        return [move * (length - 1) for move, length in zip(self.moves, self.boxes[depth])]

    def _runs(self, depth: int) -> tuple[int, list[Rows]]:
        """A run goes on over gaps that leave no line out."""
        run, rows = self.order.bytes_per_point(self.stream), list[Rows]()
        axes = zip(map(abs, self.moves), self.boxes[depth])
        for move, length in sorted(axis for axis in axes if axis[1] > 1):
            if not rows and move < run + CACHE_LINE:
                run += move * (length - 1)
            elif rows and prod(rows[-1]) == move:
                rows[-1] = Rows(rows[-1].length * length, rows[-1].bytes_apart)
            else:
                rows.append(Rows(length, move))
        return run, rows

    def _slab(self, depth: int, size: int, run: int = 0, rows: Sequence[Rows] = ()) -> Slab | None:
        """It fetches `size` bytes in all."""
        whole = prod(self.boxes[depth])
        rates = tuple(-(-size * prod(part) // whole) for part in self.boxes[depth + 1 :])
        lowest = sum(min(reach, 0) for reach in self._reaches(depth))
        lines = -(-rates[-1] // CACHE_LINE)
        return Slab(rates, lowest, lines, run, tuple(rows)) if lines <= _MOST_LINES else None

    def dense(self) -> Slab | None:
        for depth in self._depths():
            span = sum(map(abs, self._reaches(depth))) + self.stream.size
            if PAGE <= span <= 1.5 * self._size(depth):
                return self._slab(depth, span)
        return None

    def of_short_runs(self) -> Slab | None:
        soon = (depth for depth in self._depths() if self._size(depth) <= _SOON_BYTES)
        whole_run = max((self._runs(depth)[0] for depth in soon), default=0)
        for depth in self._depths() if whole_run in _SHORT_RUNS else ():
            run, rows = self._runs(depth)
            count = prod(length for length, _ in rows)
            if run == whole_run and run * count >= PAGE:
                # A run seldom starts on a line.
                lines = -(-run // CACHE_LINE) + 1
                tiles = prod(self.boxes[depth]) // prod(self.boxes[-1])
                # One run of the body stays within one run of memory.
                each = -(-lines // max(tiles // count, 1))
                padded = -(-lines // each) * each * CACHE_LINE
                size = each * CACHE_LINE * tiles
                return self._slab(depth, size, padded, rows) if count <= tiles else None
        return None


def slab_of(stream: Stream, order: LoopOrder, loops: Sequence[Loop]) -> Slab | None:
    """The smallest that has a page or more."""
    slabs = _Slabs(stream, order, loops)
    if stream.stores or 0 in slabs.moves or order.nest.tests_tiles or not loops:
        return None
    jumps = [abs(slabs.moves[loop.axis]) * loop.step for loop in loops]
    is_in_order = jumps == sorted(jumps, reverse=True) and order.rows_in_tile(stream) == 1
    if is_in_order and not order.tile.has_ordered_loops:
        return None
    is_one_block = stream.whole_bytes != 0
    return slabs.dense() or (None if is_one_block else slabs.of_short_runs())
