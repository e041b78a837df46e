"""A loop that holds several nests in turn, such as a sum over a row and then a division by it.

Each nest gets the loop as its first axis, and a plan of its own. They then run in turn on a strip
of rows, so that a sum can take many rows at once while the strip stays in the cache.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import lcm

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.target import CACHE_LINE

_MAX_HEIGHT, _STRIP_BYTES = 1024, 16 << 10
VALUE_BYTES = 2 * _MAX_HEIGHT * 16 + CACHE_LINE
"""Room for a value that one nest hands to another. The last strip takes the rows left over too."""


@dataclass(frozen=True)
class Strips:
    rows: Num
    height: int


def with_row_counter(nest: Nest) -> Nest:
    """One more stream, which shows where the planner puts the rows and keeps them unmerged."""
    return replace(nest, streams=(*nest.streams, Stream(0, (1, *[0] * (nest.rank - 1)), 1)))


def with_cached_streams(nest: Nest, earlier: Sequence[Nest]) -> Nest:
    """What an earlier nest has touched of a strip is in the cache, however large its array is."""
    touched = {stream.base for other in earlier for stream in other.in_memory}
    streams = (replace(s, whole_bytes=1) if s.base in touched else s for s in nest.streams)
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
    height = min(_STRIP_BYTES // row_bytes, _MAX_HEIGHT)
    return Strips(oracle.known(rows), max(height // unit, 1) * unit)


def strip_of(nest: Nest, start: Num, count: Num) -> Nest:
    """Scratch memory holds the values of just this strip."""
    if (axis := _row_axis(nest)) is None:
        return nest
    is_turned = nest.streams[-1].strides[axis] == -1
    nest = nest.sliced(axis, nest.extents[axis] - start - count if is_turned else start, count)
    streams = (
        replace(s, base=s.base - start * s.size * s.strides[axis] * (-1 if is_turned else 1))
        if s.is_scratch
        else s
        for s in nest.streams
    )
    return replace(nest, streams=tuple(streams))
