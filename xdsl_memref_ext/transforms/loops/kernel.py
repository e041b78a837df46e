"""Writes the loops of a plan."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from math import gcd
from typing import cast

from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.order import Loop
from xdsl_memref_ext.layout.loops.plan import Plan
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.transforms.loops.body import Body
from xdsl_memref_ext.transforms.loops.tile_body import TileBody
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter


def emit_plan(
    emit: PointerEmitter,
    plan: Plan,
    body: Body,
    inputs: Mapping[int, SSAValue],
    share: Num = 0,
) -> None:
    """Run one of the plan's shares. They touch no written element in common."""
    uniforms = dict(inputs)
    for name, step in body.constants.items():
        uniforms[name] = emit.value(step.op_type, (), step.result_types[0], **step.properties)
    for schedule in plan.schedules:
        axis = schedule.threaded_axis
        if axis is None:
            emit.branch(fn.eq(share, 0), _Loops(emit, schedule, body, uniforms).run)
            continue
        nest, step = schedule.tile.nest, schedule.tile.steps[axis]
        tiles = fn.floordiv(nest.extents[axis], step)
        shares = fn.minimum(schedule.shares, tiles)
        start, end = (fn.floordiv(tiles * k, shares) * step for k in (share, share + 1))
        end = fn.select(fn.eq(share + 1, shares), nest.extents[axis], end)
        tile = copy(schedule.tile)
        tile.nest = nest.sliced(axis, _computed(emit, start), _computed(emit, end - start))
        emit.branch(
            fn.lt(share, shares),
            _Loops(emit, replace(schedule, tile=tile), body, uniforms).run,
        )
    if any(schedule.streaming for schedule in plan.schedules):
        emit.intrinsic("x86.sse.sfence")


def _computed(emit: PointerEmitter, number: Num) -> Num:
    """`number` as one value, so that the expressions built on it stay short."""
    return number if isinstance(number, int) else emit.number(emit.index(number))


class _Loops:
    """A tile that would stick out of the nest moves back inside, over its neighbour."""

    def __init__(
        self, emit: PointerEmitter, schedule: Schedule, body: Body, uniforms: dict[int, SSAValue]
    ) -> None:
        tile = copy(schedule.tile)
        tile.nest = tile.nest.map_numbers(lambda number: _computed(emit, number))
        self.emit, self.schedule, self.nest = emit, replace(schedule, tile=tile), tile.nest
        self.body = TileBody(emit, self.schedule, body, uniforms)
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
        past_line = fn.mod(_computed(self.emit, stream.address(self.origin)), line)
        return -fn.floordiv(past_line, stride)

    def _open(self, loops: Sequence[Loop]) -> None:
        tile = self.schedule.tile
        if not loops:
            return self.body.emit_tile(self.origin, self.edges, self.ranges)
        (loop, *inner), emit = loops, self.emit
        axis, extent = loop.axis, self.nest.extents[loop.axis]
        first, end = self.ranges.get(axis) or (_computed(emit, self._first(axis)), extent)
        if not inner and not self.schedule.is_scalar:
            self.body.preload(self.origin, axis)

        def iteration(index: Num) -> None:
            if axis >= tile.ordered or any(later.axis == axis for later in inner):
                self.ranges[axis] = index, _computed(emit, fn.minimum(index + loop.step, end))
            elif loop.step == 1 or (
                axis not in self.schedule.aligned and fn.mod(extent, loop.step) == 0
            ):
                self.origin[axis] = index
            else:
                start = fn.minimum(index, extent - loop.step)
                start = self.origin[axis] = _computed(
                    emit, fn.maximum(start, 0) if axis in self.schedule.aligned else start
                )
                self.edges[axis] = index - start, index - start + loop.step
            self._open(inner)

        emit.loop(first, end, iteration, step=loop.step, as_written=not self.schedule.is_scalar)
