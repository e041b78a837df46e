"""Writes the loops round a tile."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from math import gcd
from typing import Protocol, cast

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.order import Loop
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.slabs import Position, Slab
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.transforms.loops.tile_lanes import Ranges
from xdsl_memref_ext.transforms.loops.tile_memory import fetch_lines
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter


class BodyWriter(Protocol):
    def preload(self, origin: Sequence[Num], axis: int) -> None: ...

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None: ...


class TileLoops:
    """A tile that would stick out of the nest moves back inside, over its neighbour."""

    def __init__(
        self, emit: PointerEmitter, schedule: Schedule, body_of: Callable[[Schedule], BodyWriter]
    ) -> None:
        self.emit, self.schedule, self.nest = emit, schedule, schedule.tile.nest
        self.body_of, self.body = body_of, body_of(schedule)
        self.origin: list[Num] = [0] * self.nest.rank
        self.ranges: dict[int, tuple[Num, Num]] = {}
        self.next_slabs: dict[int, Num] = {}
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

    def _row(self, axis: int, first: Num, end: Num, positions: Sequence[Position]) -> None:
        """Whole tiles while they fit, then narrower ones, and one at each edge that is left."""
        emit, tile = self.emit, self.schedule.tile
        steps = (tile.steps[axis], *self.schedule.narrower)

        def body_for(step: int, *, is_followed: bool = False) -> BodyWriter:
            own_tile = tile if step == steps[0] else tile.narrowed(step)
            own_tile = replace(own_tile, is_followed=True) if is_followed else own_tile
            return self.body_of(replace(self.schedule, tile=own_tile))

        def run(body: BodyWriter, index: Num, own: Ranges) -> None:
            self.origin[axis] = index
            self._fetch_slabs([*positions, Position(Loop(axis, steps[0]), first, end, index)])
            body.emit_tile(self.origin, {**self.edges, **own}, self.ranges)

        def edge(step: int, index: Num, own_start: Num) -> None:
            shift = emit.computed(own_start - index)
            run(body_for(step), index, {axis: (shift, shift + step)})

        start = first
        if axis in self.schedule.aligned:
            emit.branch(fn.lt(first, 0), lambda: edge(steps[0], 0, first))
            start = emit.computed(first + fn.lt(first, 0) * steps[0])
        inside, stops_early = start, self.schedule.stops_early
        limit = end - int(stops_early)
        for step in steps:
            if (stop := limit - fn.mod(limit - inside, step)) != start:
                (body := body_for(step, is_followed=stops_early)).preload(self.origin, axis)
                emit.loop(start, stop, partial(run, body, own={}), step=step, as_written=True)
            start = stop
        emit.branch(fn.lt(start, end), lambda: edge(steps[-1], end - steps[-1], start))

    def _fetch_slabs(self, positions: Sequence[Position]) -> None:
        for number, slab in self.schedule.prefetch.items():
            if isinstance(slab, Slab):
                offset = slab.offset(self.emit.computed(slab.progress(positions)))
                start = self.emit.pointer(self.next_slabs[number] + offset)
                fetch_lines(self.emit, start, range(0, slab.lines * CACHE_LINE, CACHE_LINE))

    def _open(self, loops: Sequence[Loop], positions: Sequence[Position] = ()) -> None:
        tile = self.schedule.tile
        for number, slab in self.schedule.prefetch.items():
            if isinstance(slab, Slab) and len(slab.rates) == len(loops):
                start = slab.next_start(self.nest.streams[number], positions)
                self.next_slabs[number] = self.emit.computed(start)
        if not loops:
            self._fetch_slabs(positions)
            return self.body.emit_tile(self.origin, self.edges, self.ranges)
        (loop, *inner), emit = loops, self.emit
        axis, extent = loop.axis, self.nest.extents[loop.axis]
        first, end = self.ranges.get(axis) or (emit.computed(self._first(axis)), extent)
        if not inner and self.schedule.has_own_edges:
            return self._row(axis, first, end, positions)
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
            self._open(inner, [*positions, Position(loop, first, end, index)])

        as_written = not self.schedule.is_scalar
        if loop.ways == 1:
            emit.loop(first, end, iteration, step=loop.step, as_written=as_written)
            return
        part = emit.computed(fn.ceildiv(end - first, loop.ways * loop.step) * loop.step)

        def turn(start: Num) -> None:
            emit.loop(start, end, iteration, step=part, as_written=as_written)

        emit.loop(first, first + part, turn, step=loop.step, as_written=as_written)
