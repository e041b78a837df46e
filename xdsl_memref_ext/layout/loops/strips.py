"""A loop that holds several nests in turn, such as a sum over a row and then a division by it.

Each nest gets the loop as its first axis, and a plan of its own. They then run in turn on a strip
of rows, so that a sum can take many rows at once while the strip stays in the cache. So do separate
nests with the same rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import lcm, prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, symbols_of
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.target import CACHE_LINE

_MAX_HEIGHT, _STRIP_BYTES = 1024, 16 << 10
# The hardware stops following an array from memory that a long strip leaves alone.
_LARGE_BYTES, _LARGE_STRIP_BYTES = 2 << 20, 2 << 10
_FEWEST_ROWS, _LONGEST_ROW_BYTES = 32, 32 << 10
VALUE_BYTES = 2 * _MAX_HEIGHT * 16 + CACHE_LINE
"""Room for a value that one nest hands to another. The last strip takes the rows left over too."""


@dataclass(frozen=True)
class Strips:
    rows: Num
    height: int
    # The pointers of temporaries in which each strip takes the place of the one before it.
    reused: frozenset[Symbol] = frozenset()


def _merges(nest: Nest) -> Num:
    even = (fn.eq(s.strides[0], s.strides[1] * nest.extents[1]) for s in nest.streams)
    return fn.any_of(fn.eq(nest.extents[0], 1), fn.all_of(*even))


def with_common_rows(nests: Sequence[Nest], oracle: Oracle) -> Sequence[Nest] | None:
    """Separate nests with one first axis, if its rows are short and lie one after the other."""

    def are_equal(axis: int) -> Num:
        return fn.all_of(*(fn.eq(n.extents[axis], nests[0].extents[axis]) for n in nests))

    if any(nest.rank == nest.inner for nest in nests) or not oracle.holds(are_equal(0)):
        return None
    while all(nest.rank - nest.inner > 1 for nest in nests) and oracle.holds(
        fn.all_of(are_equal(1), *map(_merges, nests))
    ):
        nests = [n.sliced(1, 0, prod(n.extents[:2])).with_axes(range(1, n.rank)) for n in nests]
    needs = [fn.le(_FEWEST_ROWS, nests[0].extents[0])]
    for nest in nests:
        needs += (fn.ne(stream.strides[0], 0) for stream in nest.written)
        for stream in (s for s in nest.in_memory if s.strides[0] != 0):
            row, *moves = map(fn.absolute, stream.strides)
            needs += (
                fn.any_of(fn.le(m, row), fn.eq(n, 1)) for m, n in zip(moves, nest.extents[1:])
            )
            needs.append(fn.le(row * stream.size, _LONGEST_ROW_BYTES))
    return nests if oracle.holds(fn.all_of(*needs)) else None


def with_row_counter(nest: Nest) -> Nest:
    """One more stream, which shows where the planner puts the rows and keeps them unmerged."""
    counter = Stream(0, (1, *[0] * (nest.rank - 1)), 1)
    return replace(nest, streams=(*nest.streams, counter), is_in_strips=True)


def with_cached_streams(nest: Nest, earlier: Sequence[Nest], oracle: Oracle) -> Nest:
    """What an earlier nest has touched of a strip is in the cache, however large its array is."""

    def is_touched(stream: Stream) -> bool:
        gaps = (oracle.value(stream.base - s.base) for other in earlier for s in other.in_memory)
        return any(abs(gap) <= _LONGEST_ROW_BYTES for gap in gaps)

    streams = (replace(s, whole_bytes=1) if is_touched(s) else s for s in nest.streams)
    return replace(nest, streams=tuple(streams))


def _row_axis(nest: Nest) -> int | None:
    return next((a for a, stride in enumerate(nest.streams[-1].strides) if stride != 0), None)


def rows_are_free(schedule: Schedule) -> bool:
    is_looped = _row_axis(schedule.tile.nest) in range(schedule.tile.ordered)
    return is_looped and not schedule.fixed


def strips_of(rows: Num, schedules: Sequence[Schedule], oracle: Oracle) -> Strips:
    """They hold whole tiles and cache blocks. A stream that goes down columns needs long ones."""
    unit, row_bytes = 1, 1
    for made in schedules:
        nest = made.tile.nest
        if (axis := _row_axis(nest)) is not None:
            unit = lcm(unit, made.tile.steps[axis])
            moves = (abs(oracle.value(s.strides[axis])) * s.size for s in nest.in_memory)
            row_bytes = max(row_bytes, *moves)
    is_large = oracle.value(rows) * row_bytes >= _LARGE_BYTES
    height = min((_LARGE_STRIP_BYTES if is_large else _STRIP_BYTES) // row_bytes, _MAX_HEIGHT)
    return Strips(oracle.known(rows), max(height // unit, 1) * unit)


def strip_of(nest: Nest, strips: Strips, start: Num, count: Num, first: Num) -> Nest:
    """Scratch memory holds just this strip. So does a temporary, from the thread's `first` row."""
    if (axis := _row_axis(nest)) is None:
        return nest
    is_turned = nest.streams[-1].strides[axis] == -1
    nest = nest.sliced(axis, nest.extents[axis] - start - count if is_turned else start, count)

    def moved_back(stream: Stream) -> Stream:
        is_reused = not strips.reused.isdisjoint(symbols_of(stream.base))
        rows = (start if stream.is_scratch else (start - first) * is_reused) * (1 - 2 * is_turned)
        return replace(stream, base=stream.base - rows * stream.size * stream.strides[axis])

    return replace(nest, streams=tuple(map(moved_back, nest.streams)))
