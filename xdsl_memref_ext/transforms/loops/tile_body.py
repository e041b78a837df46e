"""Writes the body of a nest for one tile, with its ordered loops and their running values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, product
from typing import Any

from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Ragged
from xdsl_memref_ext.layout.loops.prefetching import Sweep
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Point
from xdsl_memref_ext.transforms.loops.body import Body, Compute, Load, Step, Store
from xdsl_memref_ext.transforms.loops.extremes import has_masked_form, masked_extreme
from xdsl_memref_ext.transforms.loops.folds import associative_folds
from xdsl_memref_ext.transforms.loops.tile_elements import TileElements
from xdsl_memref_ext.transforms.loops.tile_lanes import Ranges
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter

_MANY_LOADS = 24


def _each_after_its_loads(ops: Sequence[Operation]) -> list[Operation]:
    """In this order, fewer values wait in registers."""
    turns: dict[object, int] = {}
    for turn, op in enumerate(ops):
        ready = max((turns.get(value.owner, -1) for value in op.operands), default=-1)
        turns[op] = ready if op.name.startswith(("arith.", "math.", "vector.")) else turn
    return sorted(ops, key=turns.__getitem__)


@dataclass
class _Running:
    """The entries of some tables that hold the values which ordered loops carry."""

    entries: list[tuple[dict[Any, SSAValue], Any]]

    def get(self) -> Values:
        return [table[key] for table, key in self.entries]

    def set(self, values: Values) -> None:
        for (table, key), value in zip(self.entries, values):
            table[key] = value


class TileBody(TileElements):
    def __init__(
        self,
        emit: PointerEmitter,
        schedule: Schedule,
        body: Body,
        uniforms: dict[int, SSAValue],
        scratch: Num = 0,
    ) -> None:
        super().__init__(emit, schedule)
        self.body, self.scratch = body, scratch
        spread = {name: self.memory.spread(value) for name, value in uniforms.items()}
        self.values = [dict(spread) for _ in self.tile.registers]
        ordered = range(self.tile.ordered, self.nest.rank)
        self._looped = looped = self.tile.ordered_loops
        folds = associative_folds(body, self.nest, ordered, stacked=self.tile.is_stacked)
        self._folds = {} if schedule.in_order else folds
        self._steady = [
            position
            for position, stream in enumerate(self.nest.streams)
            if stream.offsets
            and not schedule.in_order
            and all(stream.strides[axis] == 0 for axis in looped)
        ]
        self._moving = [k for k in range(len(self.nest.streams)) if k not in self._steady]

    def preload(self, origin: Sequence[Num], axis: int) -> None:
        """Load, ahead of the loop over `axis`, what is only read and does not move along it."""
        self.origin = list(origin)
        fixed = [
            k
            for k in self._steady
            if self.nest.streams[k].strides[axis] == 0 and not self.nest.streams[k].stores
        ]
        self._fetch(self.body.looped_steps, self.tile.instances, fixed)

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None:
        self.origin, self.edges, self.ranges = list(origin), edges, ranges
        self._enter((0,) * self.nest.rank)
        if self._looped:
            self._fetch(self.body.looped_steps, self.tile.instances, self._steady, stored_too=True)
        if self.schedule.paused_loops:
            return self._run_block()
        self._ordered_loops(self._looped, self.tile.instances)
        self._finish()

    def _enter(self, instance: Point) -> None:
        self._run(self.body.before, [instance])
        for values in self.values:
            values.update({name: values[first] for first, name, _ in self.body.carried})

    def _carry(self, body: Body, values: dict[int, SSAValue]) -> None:
        values.update({name: values[following] for _, name, following in body.carried})

    def _run_nested(self, nested: Body, axes: Sequence[int], instances: list[Point]) -> None:
        """Once for each unrolled iteration of the loops round it."""
        if not axes and not self.schedule.in_order:
            self._fetch(nested.steps, instances, range(len(self.nest.streams)))
        outer, self.body = self.body, nested
        for _, (*own,) in groupby(instances, lambda point: point[: -nested.axes]):
            self._enter(own[0])
            self._ordered_loops(axes, own)
            self._run(nested.after, own[:1])
            for values in self.values:
                self._carry(outer, values)
        self.body = outer

    def _finish(self) -> None:
        self._run(self.body.after, [(0,) * self.nest.rank])
        self._flush(range(len(self.nest.streams)))

    def _run_block(self) -> None:
        """Only the last block of the inner loops stores. The others leave their running values."""
        emit, running, axis = self.emit, self._running(), self.tile.ordered
        indices = [start + self.edges.get(k, (0, 0))[0] for k, start in enumerate(self.origin)]
        start = emit.at(emit.pointer(self.scratch), self.schedule.waiting_place(indices))
        size = self.tile.width * self.nest.widest
        places = [emit.at(start, k * size) for k in range(len(running.get()))]

        def resume() -> Values:
            return [emit.load(place, value.type, 1) for place, value in zip(places, running.get())]

        def pause() -> None:
            for place, value in zip(places, running.get()):
                emit.store(value, place, 1)

        running.set(emit.branch(fn.eq(self.ranges[axis][0], 0), running.get, resume))
        self._ordered_loops(self._looped, self.tile.instances)
        emit.branch(fn.lt(self.ranges[axis][1], self.nest.extents[axis]), pause, self._finish)

    def _running(self) -> _Running:
        tables = [self.held[k] for k in self._steady if self.nest.streams[k].stores]
        return _Running(
            [(table, lanes) for table in tables for lanes in table]
            + [(values, name) for values in self.values for _, name, _ in self.body.carried]
        )

    def _ordered_loops(
        self, axes: Sequence[int], instances: list[Point], cut: Ragged | None = None
    ) -> None:
        """`cut` is what is left of a ragged loop, in its last row."""
        nested = self.body.nested
        if nested and all(axis >= self.nest.rank - nested.axes for axis in axes):
            return self._run_nested(nested, axes, instances)
        if not axes:
            return self._run(self.body.inner, instances)
        axis = axes[0]
        first, end = self.ranges.get(axis, (0, self.nest.extents[axis]))
        rest = None
        if cut := cut or next((cut for cut in self.nest.ragged if cut.axes[0] == axis), None):
            end, rest = cut.whole_rows(self.nest.extents)
        self._flush(self._moving)
        running = self._running()

        def block(index: Num, *now: SSAValue) -> Values:
            self.origin[axis] = index
            running.set(now)
            for position, sweep in sweeps.items():
                self._sweep(position, sweep)
            self._loop(axes, index, self.emit.computed(fn.minimum(index + length, end)), instances)
            return running.get()

        sweeps = {
            k: s for k, s in self.schedule.prefetch.items() if isinstance(s, Sweep) and s.block
        }
        if sweeps and len(axes) == 1:
            length = min(sweep.block for sweep in sweeps.values())
            return running.set(self.emit.loop(first, end, block, running.get(), length))
        whole = end - fn.mod(end - first, self.tile.shape[axis])
        self._loop(axes, first, whole, instances)
        if whole != end:
            self._loop(axes, whole, end, [point for point in instances if point[axis] == 0])
        if rest and rest.axes:
            self.origin[axis] = end
            self._ordered_loops(axes[1:], instances, rest)
            self.origin[axis] = 0

    def _loop(self, axes: Sequence[int], start: Num, stop: Num, instances: list[Point]) -> None:
        """One loop over the first of `axes`. The results that it reads again stay in registers."""
        axis, running = axes[0], self._running()
        is_main = len(self._looped) == 1 < self.tile.width and instances == self.tile.instances
        is_main = is_main and not self.nest.is_layered
        passed = self._recurrences(self.body.inner, axis) if is_main else {}
        self.origin[axis] = start
        for position, lanes in passed:
            (self.held[position][lanes],) = self.memory.load(
                self.nest.streams[position], self.origin, [lanes], 0
            )
            running.entries.append((self.held[position], lanes))

        def iteration(index: Num, *now: SSAValue) -> Values:
            self.origin[axis] = index
            running.set(now)
            self._ordered_loops(axes[1:], instances)
            following = {key: self.held[key[0]][later] for key, later in passed.items()}
            self._flush(self._moving)
            for (position, lanes), value in following.items():
                self.held[position][lanes] = value
            return running.get()

        step, as_written = instances[-1][axis] + 1, not self.schedule.is_scalar
        running.set(
            self.emit.loop(start, stop, iteration, running.get(), step, as_written=as_written)
        )
        self._flush(self._moving)
        self.origin[axis] = 0

    def _run(self, steps: Sequence[Step], instances: Sequence[Point]) -> None:
        with self.emit.recording() as ops:
            self._write(steps, instances)
        if self.tile.is_stacked and sum(op.name == "llvm.load" for op in ops) > _MANY_LOADS:
            for op in _each_after_its_loads(ops):
                op.detach()
                self.emit.insert(op)

    def _write(self, steps: Sequence[Step], instances: Sequence[Point]) -> None:
        everything = range(len(self.nest.streams))
        if not self.schedule.in_order:
            self._fetch(steps, instances, everything)
        pending: dict[tuple[int, int], list[SSAValue]] = {}
        for instance, (register, values) in product(instances, enumerate(self.values)):
            for step in steps:
                if isinstance(step, Compute):
                    operands = [values[k] for k in step.operands]
                    if (side := self._folds.get(step.results[0])) is not None:
                        terms = pending.setdefault((register, step.results[0]), [])
                        terms.append(operands[1 - side])
                        if instance is not instances[-1]:
                            values[step.results[0]] = operands[side]
                            continue
                        operands[1 - side] = self._tree(step, terms, side)
                    values.update(zip(step.results, self._compute(step, operands)))
                    continue
                if self.schedule.in_order:
                    self._fetch([step], instances, everything)
                self._move(step, register, instance)
                if self.schedule.in_order:
                    self._flush(everything)
            if steps is self.body.inner:
                self._carry(self.body, values)

    def _compute(self, step: Compute, operands: Values, *, any_width: bool = False) -> Values:
        emit, types = self.emit, [self.memory.type_of(kind) for kind in step.result_types]
        types = [operands[0].type] if any_width else types

        def make() -> Values:
            is_strict = not getattr(step.properties.get("fastmath"), "data", ())
            if self.tile.masks and is_strict and has_masked_form(step.op_type, operands):
                return [masked_extreme(emit, step.op_type, *operands)]
            return emit.create(step.op_type, operands, types, (), **step.properties).results

        return emit.once((step.op_type, *step.properties.items(), *types, *operands), make)

    def _tree(self, step: Compute, terms: Values, side: int) -> SSAValue:
        """Combine `terms` in pairs, first within each row. Earlier ones stay on `side`."""
        if len(terms) == 1:
            return terms[0]
        row = self.tile.shape[-1]
        cut = len(terms) // 2 if len(terms) <= row else len(terms) // row // 2 * row
        halves = terms[:cut], terms[cut:]
        earlier, later = (self._tree(step, half, side) for half in halves)
        return self._compute(step, [later, earlier] if side else [earlier, later])[0]

    def _move(self, step: Load | Store, register: int, instance: Point) -> None:
        position, lanes = self.tile.access(step.access, register, instance)
        stream, values = self.nest.streams[position], self.values[register]
        if isinstance(step, Store):
            self.original[position].setdefault(lanes, self.held[position].get(lanes))
            self.held[position][lanes] = values[step.value]
            self.changed[position][lanes] = register
        elif stream.offsets:
            values[step.result] = self.held[position][lanes]
        else:
            origin = [start + index for start, index in zip(self.origin, instance)]
            place = stream, origin, self.tile.registers[register]
            values[step.result] = (
                self.memory.test(*place, step.predicate)
                if step.predicate
                else self.memory.count(*place, step.kind)
            )
