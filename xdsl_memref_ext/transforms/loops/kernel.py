"""Writes a plan: the share of a thread, strips of rows, and blocks in scratch memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.plan import Plan
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.strips import Strips, strip_of
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.layout.loops.tiles import RowWork
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.loops.body import Body, Load, LoopNest, Store
from xdsl_memref_ext.transforms.loops.row_folds import RowFolds
from xdsl_memref_ext.transforms.loops.row_scans import RowScans
from xdsl_memref_ext.transforms.loops.row_search import RowSearch
from xdsl_memref_ext.transforms.loops.tested_tiles import Fringes, Triangle, UnevenSums
from xdsl_memref_ext.transforms.loops.tile_body import TileBody
from xdsl_memref_ext.transforms.loops.tile_loops import BodyWriter, TileLoops
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter

_COPY = Body(inner=[Load(0, 0), Store(1, 0)])
_WRITERS = {
    None: TileBody,
    RowWork.FOLD: RowFolds,
    RowWork.SEARCH: RowSearch,
    RowWork.SCAN: RowScans,
}


def allocate_scratch(emit: PointerEmitter, size: Num) -> SSAValue:
    """Null if there is no memory, and then the original loops run."""
    return emit.call("malloc", size + CACHE_LINE, result=POINTER)


def scratch_start(emit: PointerEmitter, memory: SSAValue) -> Num:
    return fn.ceildiv(emit.address(memory), CACHE_LINE) * CACHE_LINE


def emit_plan(
    emit: PointerEmitter,
    plan: Plan,
    found: LoopNest,
    inputs: Mapping[int, SSAValue],
    scratch: Num,
    share: Num = 0,
) -> None:
    """Run one of the plan's shares. They touch no written element in common.

    `scratch` is the `scratch_start` of memory that this share has to itself.
    """
    uniforms = dict(inputs)
    for name, step in found.constants.items():
        uniforms[name] = emit.value(step.op_type, (), step.result_types[0], **step.properties)
    writer = _Writer(emit, found.bodies, uniforms, scratch, share)
    if plan.strips:
        writer.run_strips(plan.schedules, plan.strips, plan.shares)
    else:
        for schedule in plan.schedules:
            writer.run_share(schedule)
    stages = [stage.schedule for schedule in plan.schedules for stage in schedule.stages]
    if any(schedule.streaming for schedule in (*plan.schedules, *stages)):
        emit.intrinsic("x86.sse.sfence")


@dataclass
class _Writer:
    emit: PointerEmitter
    bodies: Sequence[Body]
    uniforms: dict[int, SSAValue]
    scratch: Num
    share: Num

    def _slice(self, extent: Num, step: int, first: Num, end: Num) -> tuple[Num, Num]:
        """The start and length of some whole steps. What is left over goes with the last."""
        stop = fn.select(fn.eq(end, _steps(extent, step)), extent, end * step)
        return self.emit.computed(first * step), self.emit.computed(stop - first * step)

    def _own_steps(self, extent: Num, step: int, shares: int) -> tuple[Num, Num]:
        first, end = (
            fn.floordiv(_steps(extent, step) * k, shares) for k in (self.share, self.share + 1)
        )
        return self.emit.computed(first), self.emit.computed(end)

    def run_share(self, schedule: Schedule) -> None:
        axis, nest = schedule.threaded_axis, schedule.tile.nest
        if axis is None:
            self.emit.branch(fn.eq(self.share, 0), lambda: self.run(schedule))
            return
        extent, step = nest.extents[axis], schedule.tile.steps[axis]
        first, end = self._own_steps(extent, step, schedule.shares)
        with self.emit.when(fn.all_of(fn.lt(self.share, schedule.shares), fn.lt(first, end))):
            self.run(schedule.over(nest.sliced(axis, *self._slice(extent, step, first, end))))

    def run_strips(self, schedules: Sequence[Schedule], strips: Strips, shares: int) -> None:
        def strip(number: Num, first: Num = 0) -> None:
            rows = self._slice(strips.rows, strips.height, number, number + 1)
            for schedule in schedules:
                nest = strip_of(schedule.tile.nest, strips, *rows, first * strips.height)
                self.run(schedule.over(nest))

        if _steps(strips.rows, strips.height) == 1:
            self.emit.branch(fn.eq(self.share, 0), lambda: strip(0))
        else:
            first, end = self._own_steps(strips.rows, strips.height, shares)
            as_written = all(not s.is_scalar for s in schedules)
            self.emit.loop(first, end, lambda number: strip(number, first), as_written=as_written)

    def run(self, schedule: Schedule) -> None:
        nest = schedule.tile.nest
        streams = (replace(s, base=s.base + self.scratch * s.is_scratch) for s in nest.streams)
        nest = replace(nest, streams=tuple(streams)).map_numbers(self.emit.computed)
        TileLoops(self.emit, schedule.over(nest), self._body).run()

    def _body(self, schedule: Schedule) -> BodyWriter:
        if schedule.tile.nest.limit:
            return Triangle(self.emit, schedule, self._whole_body)
        if schedule.tile.nest.overreaches and not schedule.tile.is_scalar:
            return Fringes(self.emit, schedule, self._whole_body)
        if schedule.tile.nest.gate:
            return UnevenSums(self.emit, schedule, self._whole_body)
        return self._whole_body(schedule)

    def _whole_body(self, schedule: Schedule) -> BodyWriter:
        number = schedule.tile.nest.body
        if schedule.stages:
            return _Block(self, schedule)
        if number is None:
            return TileBody(self.emit, schedule, _COPY, {})
        writer = _WRITERS[schedule.tile.row_work]
        return writer(self.emit, schedule, self.bodies[number], self.uniforms, self.scratch)


def _steps(extent: Num, step: int) -> Num:
    return fn.maximum(fn.floordiv(extent, step), 1)


@dataclass
class _Block:
    """The body of a schedule that has stages."""

    writer: _Writer
    schedule: Schedule

    def preload(self, origin: Sequence[Num], axis: int) -> None:
        pass

    def emit_tile(self, origin: Sequence[Num], edges: object, ranges: object) -> None:
        starts = [stream.address(origin) for stream in self.schedule.tile.nest.streams]
        for schedule, anchors in self.schedule.stages:
            nest = schedule.tile.nest
            streams = (
                stream if stream.is_scratch else replace(stream, base=stream.base + starts[anchor])
                for stream, anchor in zip(nest.streams, anchors)
            )
            self.writer.run(schedule.over(replace(nest, streams=tuple(streams))))
