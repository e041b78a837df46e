"""Keeps the elements of a tile in registers, from their first load to a flush."""

from collections.abc import Sequence
from itertools import product

from xdsl.ir import SSAValue

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.prefetching import Sweep
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Point
from xdsl_memref_ext.layout.loops.transfers import Lanes
from xdsl_memref_ext.transforms.loops.body import Compute, Load, Step, Store
from xdsl_memref_ext.transforms.loops.tile_lanes import Ranges
from xdsl_memref_ext.transforms.loops.tile_memory import Result, TileMemory
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter

Elements = tuple[int, Lanes]
"""The number of a stream, and a register of its elements."""


class TileElements:
    """`origin` is the tile's first iteration. `ranges` limits ordered axes to a block."""

    def __init__(self, emit: PointerEmitter, schedule: Schedule) -> None:
        self.emit, self.schedule = emit, schedule
        self.tile, self.nest = schedule.tile, schedule.tile.nest
        self.memory = TileMemory(emit, self.tile)
        self.held: list[dict[Lanes, SSAValue]] = [{} for _ in self.nest.streams]
        self.changed: list[dict[Lanes, int]] = [{} for _ in self.nest.streams]
        # What memory holds, unless the elements were stored before they were loaded.
        self.original: list[dict[Lanes, SSAValue | None]] = [{} for _ in self.nest.streams]
        self.origin: list[Num] = []
        self.edges: Ranges = {}
        self.ranges: Ranges = {}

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
        updates = [] if stored_too else self._updates(steps, instances)
        provided = {key for key, step in dict(reversed(updates)).items() if isinstance(step, Store)}
        for position in streams:
            stream, held = self.nest.streams[position], self.held[position]
            accesses = [
                s.access
                for s in steps
                if isinstance(s, kinds) and self.tile.stream_of(s.access) == position
            ]
            accesses.sort(key=lambda access: self.nest.places[access][1])
            wanted = product(instances, accesses, range(len(self.tile.registers)))
            missing = [
                lanes
                for lanes in dict.fromkeys(self.tile.access(a, r, at)[1] for at, a, r in wanted)
                if lanes not in held and (position, lanes) not in provided
            ]
            if self.tile.is_stacked:
                missing.sort()
            if missing and stream.offsets:
                sweep = self.schedule.prefetch.get(position)
                if isinstance(sweep, Sweep) and not sweep.block:
                    self._sweep(position, sweep)
                loaded = self.memory.load(stream, self.origin, missing, self._ahead(position))
                held.update(zip(missing, loaded))
                self.original[position].update(zip(missing, loaded))

    def _ahead(self, position: int) -> int:
        prefetch = self.schedule.prefetch.get(position)
        return prefetch if isinstance(prefetch, int) else 0

    def _updates(
        self, steps: Sequence[Step], instances: Sequence[Point]
    ) -> list[tuple[Elements, Step]]:
        """The accesses to streams that are both read and written, in their order."""
        updated = [k for k, s in enumerate(self.nest.streams) if s.loads and s.stores]
        moves = (step for step in steps if not isinstance(step, Compute))
        own = [step for step in moves if self.tile.stream_of(step.access) in updated]
        order = product(instances, range(len(self.tile.registers)), own)
        return [(self.tile.access(step.access, r, at), step) for at, r, step in order]

    def _recurrences(self, steps: Sequence[Step], axis: int) -> dict[Elements, Lanes]:
        """What a run along `axis` loads first, and where the run before it has just stored that."""
        instances = self.tile.instances
        first = dict(reversed(self._updates(steps, instances[:1])))
        stored = {key for key, step in self._updates(steps, instances) if isinstance(step, Store)}
        found: dict[Elements, Lanes] = {}
        for (position, lanes), step in first.items():
            stride = self.nest.streams[position].strides[axis]
            if isinstance(step, Load) and isinstance(stride, int) and stride:
                later = tuple((row, k + stride * self.tile.shape[axis]) for row, k in lanes)
                if (position, later) in stored:
                    found[position, lanes] = later
        return found

    def _sweep(self, position: int, sweep: Sweep) -> None:
        stream, tops = self.nest.streams[position], {a: r[0] for a, r in self.ranges.items()}
        self.memory.sweep(sweep, sweep.progress(stream, self.origin, tops))

    def _flush(self, streams: Sequence[int]) -> None:
        # A tile that overlaps another must not apply an update twice.
        edges = self.edges if any(stream.loads for stream in self.nest.written) else {}
        for position in streams:
            held, changed = self.held[position], self.changed[position]
            original = self.original[position]
            if changed:
                results = [
                    Result(lanes, held[lanes], self.tile.registers[k], original[lanes])
                    for lanes, k in changed.items()
                ]
                stream, streaming = self.nest.streams[position], self.schedule.streaming
                ahead = 0 if stream.loads else self._ahead(position)
                self.memory.store(stream, self.origin, results, edges, streaming, ahead)
            held.clear()
            changed.clear()
            original.clear()
