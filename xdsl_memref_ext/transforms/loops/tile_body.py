"""Writes the body of a nest for one tile, with its ordered loops and their running values."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Ragged
from xdsl_memref_ext.layout.loops.prefetching import Sweep
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Point
from xdsl_memref_ext.layout.loops.transfers import Lanes
from xdsl_memref_ext.transforms.loops.body import Body, Compute, Load, Step, Store
from xdsl_memref_ext.transforms.loops.folds import associative_folds
from xdsl_memref_ext.transforms.loops.tile_memory import Ranges, Result, TileMemory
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


class TileBody:
    """Elements stay in registers from their first load to a flush.

    `origin` is the tile's first iteration. `ranges` limits ordered axes to a block.
    """

    def __init__(
        self,
        emit: PointerEmitter,
        schedule: Schedule,
        body: Body,
        uniforms: dict[int, SSAValue],
        scratch: Num = 0,
    ) -> None:
        self.emit, self.schedule, self.body = emit, schedule, body
        self.scratch = scratch
        self.tile, self.nest = schedule.tile, schedule.tile.nest
        self.memory = TileMemory(emit, self.tile)
        spread = {name: self.memory.spread(value) for name, value in uniforms.items()}
        self.values = [dict(spread) for _ in self.tile.registers]
        self.held: list[dict[Lanes, SSAValue]] = [{} for _ in self.nest.streams]
        self.changed: list[dict[Lanes, int]] = [{} for _ in self.nest.streams]
        self.origin: list[Num] = []
        self.edges: Ranges = {}
        self.ranges: Ranges = {}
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

    def preload(self, origin: Sequence[Num], axis: int) -> None:
        """Load, ahead of the loop over `axis`, what is only read and does not move along it."""
        self.origin = list(origin)
        fixed = [
            k
            for k in self._steady
            if self.nest.streams[k].strides[axis] == 0 and not self.nest.streams[k].stores
        ]
        self._fetch(self.body.inner, self.tile.instances, fixed)

    def emit_tile(self, origin: Sequence[Num], edges: Ranges, ranges: Ranges) -> None:
        self.origin, self.edges, self.ranges = list(origin), edges, ranges
        self._run(self.body.before, [(0,) * self.nest.rank])
        for values in self.values:
            values.update({name: values[first] for first, name, _ in self.body.carried})
        if self._looped:
            self._fetch(self.body.inner, self.tile.instances, self._steady, stored_too=True)
        if self.schedule.paused_loops:
            return self._run_block()
        self._ordered_loops(self._looped, self.tile.instances)
        self._finish()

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

    def _running(self) -> "_Running":
        tables = [self.held[k] for k in self._steady if self.nest.streams[k].stores]
        return _Running(
            [(table, lanes) for table in tables for lanes in table]
            + [(values, name) for values in self.values for _, name, _ in self.body.carried]
        )

    def _ordered_loops(
        self, axes: Sequence[int], instances: list[Point], cut: Ragged | None = None
    ) -> None:
        """`cut` is what is left of a ragged loop, in its last row."""
        if not axes:
            return self._run(self.body.inner, instances)
        axis, moving = axes[0], [k for k in range(len(self.nest.streams)) if k not in self._steady]
        first, end = self.ranges.get(axis, (0, self.nest.extents[axis]))
        rest = None
        if cut := cut or next((cut for cut in self.nest.ragged if cut.axes[0] == axis), None):
            end, rest = cut.whole_rows(self.nest.extents)
        self._flush(moving)
        running = self._running()

        def loop(start: Num, stop: Num, step: int, unrolled: list[Point]) -> None:
            def iteration(index: Num, *now: SSAValue) -> Values:
                self.origin[axis] = index
                running.set(now)
                self._ordered_loops(axes[1:], unrolled)
                self._flush(moving)
                return running.get()

            as_written = not self.schedule.is_scalar
            running.set(
                self.emit.loop(start, stop, iteration, running.get(), step, as_written=as_written)
            )
            self.origin[axis] = 0

        def block(index: Num, *now: SSAValue) -> Values:
            self.origin[axis] = index
            running.set(now)
            for position, sweep in sweeps.items():
                self._sweep(position, sweep)
            loop(index, self.emit.computed(fn.minimum(index + length, end)), 1, instances)
            return running.get()

        sweeps = {
            k: s for k, s in self.schedule.prefetch.items() if isinstance(s, Sweep) and s.block
        }
        if sweeps and len(axes) == 1:
            length = min(sweep.block for sweep in sweeps.values())
            return running.set(self.emit.loop(first, end, block, running.get(), length))
        step = self.tile.shape[axis]
        whole = end - fn.mod(end - first, step)
        loop(first, whole, step, instances)
        if whole != end:
            loop(whole, end, 1, [instance for instance in instances if instance[axis] == 0])
        if rest and rest.axes:
            self.origin[axis] = end
            self._ordered_loops(axes[1:], instances, rest)
            self.origin[axis] = 0

    def _fetch(
        self,
        steps: Sequence[Step],
        instances: Sequence[Point],
        streams: Sequence[int],
        *,
        stored_too: bool = False,
    ) -> None:
        """Load together all that the steps need, so that neighbours share loads and shuffles."""
        kinds = (Load, Store) if stored_too else Load
        for position in streams:
            stream, held = self.nest.streams[position], self.held[position]
            accesses = [
                s.access
                for s in steps
                if isinstance(s, kinds) and self.tile.stream_of(s.access) == position
            ]
            accesses.sort(key=lambda access: self.nest.places[access][1])
            wanted = product(instances, accesses, range(len(self.values)))
            missing = [
                lanes
                for lanes in dict.fromkeys(self.tile.access(a, r, at)[1] for at, a, r in wanted)
                if lanes not in held
            ]
            if self.tile.is_stacked:
                missing.sort()
            if missing and stream.offsets:
                prefetch = self.schedule.prefetch.get(position, 0)
                if isinstance(prefetch, Sweep):
                    if not prefetch.block:
                        self._sweep(position, prefetch)
                    prefetch = 0
                held.update(zip(missing, self.memory.load(stream, self.origin, missing, prefetch)))

    def _sweep(self, position: int, sweep: Sweep) -> None:
        stream, tops = self.nest.streams[position], {a: r[0] for a, r in self.ranges.items()}
        self.memory.sweep(sweep, sweep.progress(stream, self.origin, tops))

    def _flush(self, streams: Sequence[int]) -> None:
        # A tile that overlaps another must not apply an update twice.
        edges = self.edges if any(stream.loads for stream in self.nest.written) else {}
        for position in streams:
            held, changed = self.held[position], self.changed[position]
            if changed:
                results = [
                    Result(lanes, held[lanes], self.tile.registers[k])
                    for lanes, k in changed.items()
                ]
                stream = self.nest.streams[position]
                self.memory.store(stream, self.origin, results, edges, self.schedule.streaming)
            held.clear()
            changed.clear()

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
                values.update({name: values[following] for _, name, following in self.body.carried})

    def _compute(self, step: Compute, operands: Values) -> Values:
        types = [self.memory.type_of(kind) for kind in step.result_types]
        return self.emit.once(
            (step.op_type, *step.properties.items(), *step.result_types, *operands),
            lambda: self.emit.create(step.op_type, operands, types, (), **step.properties).results,
        )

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
            self.held[position][lanes] = values[step.value]
            self.changed[position][lanes] = register
        elif stream.offsets:
            values[step.result] = self.held[position][lanes]
        else:
            origin = [start + index for start, index in zip(self.origin, instance)]
            values[step.result] = self.memory.count(stream, origin, self.tile.registers[register])
