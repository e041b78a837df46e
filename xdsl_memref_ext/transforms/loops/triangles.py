"""Writes the tiles of a nest that is cut off at a diagonal."""

from collections.abc import Callable, Sequence
from typing import cast

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.tile_loops import BodyWriter
from xdsl_memref_ext.transforms.loops.tile_memory import Ranges


class Triangle:
    """A tile that touches the diagonal runs one iteration at a time. One beyond it is skipped."""

    def __init__(
        self, emit: Emitter, schedule: Schedule, body_of: Callable[[Schedule], BodyWriter]
    ) -> None:
        self.emit, self.schedule, self.body_of = emit, schedule, body_of
        self.tile, self.limit = schedule.tile, cast(Stream, schedule.tile.nest.limit)

    def preload(self, origin: Sequence[Num], axis: int) -> None:
        """A row may be empty, and then none of its loads is known to be in bounds."""

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None:
        emit, start = self.emit, self.emit.computed(self.limit.address(origin))
        moves = [stride * (step - 1) for stride, step in zip(self.limit.strides, self.tile.steps)]
        lowest, highest = (
            start + sum(end(m, 0) for m in moves) for end in (fn.minimum, fn.maximum)
        )

        def partly() -> None:
            with emit.when(fn.le(0, highest)):
                self._one_by_one(list(origin), edges, 0)

        emit.branch(
            fn.lt(0, lowest),
            lambda: self.body_of(self.schedule).emit_tile(origin, edges, ranges),
            partly,
        )

    def _one_by_one(self, origin: list[Num], edges: Ranges, axis: int) -> None:
        nest = self.tile.nest

        def iteration(index: Num) -> None:
            self._one_by_one(
                [*origin[:axis], origin[axis] + index, *origin[axis + 1 :]], edges, axis + 1
            )

        if axis == self.tile.ordered:
            single = Schedule(Tile(nest, (1,) * nest.rank, axis), axis, in_order=True)
            with self.emit.when(fn.le(0, self.limit.address(origin))):
                self.body_of(single).emit_tile(origin, {}, {})
        elif (step := self.tile.steps[axis]) == 1:
            iteration(0)
        else:
            first, end = edges.get(axis, (0, step))
            self.emit.loop(fn.maximum(first, 0), fn.minimum(end, step), iteration, as_written=True)
