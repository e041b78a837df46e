"""Writes the loops round a tile."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import gcd
from typing import Protocol, cast

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.order import Loop
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.tile_memory import Ranges


class BodyWriter(Protocol):
    def preload(self, origin: Sequence[Num], axis: int) -> None: ...

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None: ...


class TileLoops:
    """A tile that would stick out of the nest moves back inside, over its neighbour."""

    def __init__(
        self, emit: Emitter, schedule: Schedule, body_of: Callable[[Schedule], BodyWriter]
    ) -> None:
        self.emit, self.schedule, self.nest = emit, schedule, schedule.tile.nest
        self.body_of, self.body = body_of, body_of(schedule)
        self.origin: list[Num] = [0] * self.nest.rank
        self.ranges: dict[int, tuple[Num, Num]] = {}
        self.edges: dict[int, tuple[Num, Num]] = {}

    def run(self) -> None:
        self._open([*(Loop(axis, 1) for axis in range(self.schedule.fixed)), *self.schedule.loops])

    def _first(self, axis: int) -> Num:
        """Where the loop starts, so that each tile after the first starts on a cache line."""
        if axis not in self.schedule.aligned:
            return 0
        stream = self.nest.streams[self.schedule.aligned[axis]]
        stride = cast(int, stream.strides[axis]) * stream.size
        line = gcd(CACHE_LINE, self.schedule.tile.steps[axis] * stride)
        past_line = fn.mod(self.emit.computed(stream.address(self.origin)), line)
        return -fn.floordiv(past_line, stride)

    def _row(self, axis: int) -> None:
        """Whole tiles while they fit, and then narrower ones."""
        tile, extent = self.schedule.tile, self.nest.extents[axis]

        def run(step: int, start: Num, end: Num) -> None:
            body = self.body_of(replace(self.schedule, tile=tile.narrowed(step)))
            body.preload(self.origin, axis)

            def iteration(index: Num) -> None:
                self.origin[axis] = index
                body.emit_tile(self.origin, self.edges, self.ranges)

            self.emit.loop(start, end, iteration, step=step, as_written=True)

        start: Num = 0
        for step in (tile.steps[axis], *self.schedule.narrower):
            if (end := extent - fn.mod(extent, step)) != start:
                run(step, start, end)
            start = end

    def _open(self, loops: Sequence[Loop]) -> None:
        tile = self.schedule.tile
        if not loops:
            return self.body.emit_tile(self.origin, self.edges, self.ranges)
        (loop, *inner), emit = loops, self.emit
        axis, extent = loop.axis, self.nest.extents[loop.axis]
        if not inner and self.schedule.narrower:
            return self._row(axis)
        first, end = self.ranges.get(axis) or (emit.computed(self._first(axis)), extent)
        if not inner and not self.schedule.is_scalar:
            self.body.preload(self.origin, axis)

        def iteration(index: Num) -> None:
            if axis >= tile.ordered or any(later.axis == axis for later in inner):
                self.ranges[axis] = index, emit.computed(fn.minimum(index + loop.step, end))
            elif loop.step == 1 or (
                axis not in self.schedule.aligned and fn.mod(extent, loop.step) == 0
            ):
                self.origin[axis] = index
            else:
                start = fn.minimum(index, extent - loop.step)
                start = self.origin[axis] = emit.computed(
                    fn.maximum(start, 0) if axis in self.schedule.aligned else start
                )
                self.edges[axis] = index - start, index - start + loop.step
            self._open(inner)

        emit.loop(first, end, iteration, step=loop.step, as_written=not self.schedule.is_scalar)
