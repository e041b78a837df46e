"""Writes the tiles of a nest that is cut off at a diagonal, or at the ends of an array."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.pieces import narrowed
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.tile_lanes import Ranges
from xdsl_memref_ext.transforms.loops.tile_loops import BodyWriter

_INDEX = Symbol(None, 0, MAX_EXTENT)


class _TestedTiles:
    def __init__(
        self, emit: Emitter, schedule: Schedule, body_of: Callable[[Schedule], BodyWriter]
    ) -> None:
        self.emit, self.schedule, self.body_of = emit, schedule, body_of
        self.tile, self.nest = schedule.tile, schedule.tile.nest

    def preload(self, origin: Sequence[Num], axis: int) -> None:
        """Before the test of a tile, none of its loads is known to be in bounds."""

    def _reach(self, stream: Stream) -> tuple[Num, Num]:
        """How far the stream gets from the start of a tile, down and up, in elements."""
        counts = *self.tile.steps[: self.tile.ordered], *self.nest.extents[self.tile.ordered :]
        return View(0, counts, stream.strides).span()

    def _one_by_one(self, origin: list[Num], edges: Ranges, axis: int = 0) -> None:
        nest = self.nest

        def iteration(index: Num) -> None:
            self._one_by_one(
                [*origin[:axis], origin[axis] + index, *origin[axis + 1 :]], edges, axis + 1
            )

        if axis == self.tile.ordered:
            single = Schedule(Tile(nest, (1,) * nest.rank, axis), axis, in_order=True)
            runs = fn.le(0, nest.limit.address(origin)) if nest.limit else 1
            self.emit.branch(runs, lambda: self.body_of(single).emit_tile(origin, {}, {}))
        elif (step := self.tile.steps[axis]) == 1:
            iteration(0)
        else:
            first, end = edges.get(axis, (0, step))
            self.emit.loop(fn.maximum(first, 0), fn.minimum(end, step), iteration, as_written=True)


class Triangle(_TestedTiles):
    """A tile that touches the diagonal runs one iteration at a time. One beyond it is skipped."""

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None:
        emit, limit = self.emit, cast(Stream, self.nest.limit)
        start = emit.computed(limit.address(origin))
        lowest, highest = (start + move for move in self._reach(limit))
        emit.branch(
            fn.lt(0, lowest),
            lambda: self.body_of(self.schedule).emit_tile(origin, edges, ranges),
            lambda: emit.branch(fn.le(0, highest), lambda: self._one_by_one(list(origin), edges)),
        )


class UnevenSums(_TestedTiles):
    """The last loop leaves out the iterations that are beyond the gate in all lanes."""

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None:
        gate, axis = cast(Stream, self.nest.gate), self.nest.rank - 1
        across = replace(gate, strides=(*gate.strides[:axis], 0))
        fact = gate.address(origin) + self._reach(across)[1] + gate.strides[axis] * _INDEX.expr
        ends = narrowed([fact], _INDEX, 0, self.nest.extents[axis])
        first, end = map(self.emit.computed, (ends[0], fn.maximum(*ends)))
        own = {axis: (first, end)} if axis >= self.tile.ordered else {}
        self.body_of(self.schedule).emit_tile(origin, edges, {**ranges, **own})


class Fringes(_TestedTiles):
    """A tile that would load beyond an array runs one iteration at a time, with safe addresses."""

    def _stays_within(self, stream: Stream, origin: Sequence[Num]) -> Num:
        (first, end), (down, up), known = stream.within, self._reach(stream), self.emit.computed
        least = known(first - (down + min(stream.offsets)) * stream.size)
        most = known(end - (up + max(stream.offsets) + 1) * stream.size)
        start = known(stream.address(origin))
        return fn.all_of(fn.le(least, start), fn.le(start, most))

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None:
        self.emit.branch(
            fn.all_of(*(self._stays_within(s, origin) for s in self.nest.streams if s.within)),
            lambda: self.body_of(self.schedule).emit_tile(origin, edges, ranges),
            lambda: self._one_by_one(list(origin), edges),
        )
