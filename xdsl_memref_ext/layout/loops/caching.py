"""How the loops round a tile use the cache: alignment, stores that go past it, and paths."""

from collections.abc import Mapping
from dataclasses import replace
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT
from xdsl_memref_ext.layout.loops.order import LONG_RUN, Loop, LoopOrder
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE, PIECE_BYTES

_CACHED_BYTES = 1 << 20
_LONG_TILE, _LONG_WIDE_TILE, _OPEN_LINES = 120, 960, 4
_PATHS, _TURN_BYTES = 4, 1024


class CacheUse(LoopOrder):
    def _is_multiple(self, stream: Stream, axes: list[int], unit: int) -> Num:
        return fn.all_of(
            *(fn.eq(fn.mod(stream.strides[axis] * stream.size, unit), 0) for axis in axes)
        )

    def _is_worth_aligning(self, stream: Stream, axis: int) -> bool:
        """Aligning costs one more tile in each row, and needs rows that start alike."""
        stride, step = stream.strides[axis] * stream.size, self.steps[axis]
        line = min(CACHE_LINE, self.target.vector_bytes)
        if self.nest.is_in_strips and self.nest.streams[-1].strides[axis] != 0:
            return False
        # A few scalars gain nothing, but a block does.
        if self.tile.width == 1 and prod(self.steps) <= SHORT:
            return False
        if not isinstance(stride, int) or stride <= 0 or line % stride or step * stride % line:
            return False
        shortest = max(4 * step, 4 * LONG_RUN // stride) if stream is self.store else 12 * step
        if stream.loads and stream.stores:
            # The edges of an update cost more.
            shortest = max(shortest, 12 * step)
        if self.free.start and stream.loads:
            # The next row comes back to these elements, and would wait for the edges.
            shortest = max(shortest, PAGE // stride)
        if not self.oracle.suggests(fn.le(shortest, self.nest.extents[axis])):
            return False
        others = [a for a in self.free if a != axis and self.stride_bytes(stream, a) >= stride]
        axes = [loop.axis for loop in self.order(streaming=False)]
        if len(axes) > 1 and self._reading_dominates(axis):
            return False
        by_row = axes.index(axis) == len(axes) - 1 and all(self.steps[a] == 1 for a in others)
        return by_row or self.oracle.suggests(self._is_multiple(stream, others, CACHE_LINE))

    def _reading_dominates(self, axis: int) -> bool:
        """Then an extra tile in each row costs more than it gains: it upsets the prefetcher."""
        store, oracle = self.store, self.oracle
        if self.crossing() or (not store.loads and self.leaves_cache(store)):
            return False
        for stream in self.large:
            move = oracle.value(stream.strides[axis]) * stream.size
            is_faster = move < 0 or move > self.stride_bytes(store, axis)
            if (is_faster or self.reach(stream) >= 2 * self.reach(store)) and oracle.suggests(
                fn.le(_CACHED_BYTES, self.footprint(stream))
            ):
                return True
        return False

    def _aligned(self) -> dict[int, int]:
        aligned: dict[int, int] = {}
        for stream in [self.store, *self.crossing()]:
            for axis in self.walk(stream)[:1]:
                if axis not in aligned and self._is_worth_aligning(stream, axis):
                    aligned[axis] = self.nest.streams.index(stream)
        return aligned

    def _written_run(self) -> int:
        """How many neighbouring bytes the loops write in a row, without going back over any.

        Several streams count only if they take turns in each row.
        """
        run = self.store.size * len(self.store.stores) * prod(self.steps[: self.free.stop])
        apart = len(self.nest.written)
        for axis in self.walk(self.store):
            extent, step = self.oracle.value(self.nest.extents[axis]), self.steps[axis]
            if self.stride_bytes(self.store, axis) * step == run * apart:
                run, apart = run * apart, 1
            if self.stride_bytes(self.store, axis) * step != run:
                break
            run = run * extent // step
            if extent % step:
                break
        return run if apart == 1 and self._writes_one_array() else 0

    def _has_long_runs(self) -> bool:
        """A short run is long enough, if all runs start alike."""
        if (run := self._written_run()) >= 2 * PAGE:
            return True
        # Each row is a path of its own, and stores past the cache are slow along several.
        if not self.target.prefetches_far and self.rows_in_tile(self.store) > 1:
            return False
        run = min(run, solid := self.solid_run(self.store))
        # The next run finishes the line in which one ends.
        unit = PIECE_BYTES if run >= 4 * LONG_RUN and solid >= 2 * PAGE else CACHE_LINE
        return run >= LONG_RUN and run % unit == 0 and self._runs_start_alike(run, unit)

    def _runs_start_alike(self, run: int, unit: int) -> bool:
        jumps = [a for a in self.free if self.stride_bytes(self.store, a) >= run]
        return self.oracle.suggests(self._is_multiple(self.store, jumps, unit))

    def _writes_one_array(self) -> bool:
        gaps = (abs(self.oracle.value(s.base - self.store.base)) for s in self.nest.written)
        return max(gaps) < PAGE

    def _streaming(self, aligned: Mapping[int, int]) -> int:
        """Only whole lines gain: aligned ones, or ones filled by pieces that do not overlap."""
        store, oracle = self.store, self.oracle
        are_alike = all(
            replace(s, base=store.base) == store and not s.loads for s in self.nest.written
        )
        if (
            not self.target.can_stream
            or not are_alike
            or self.nest.skew
            or self.tile.is_scalar
            or not self.leaves_cache(store)
        ):
            return 0
        if self.tile.lanes > 1 and self.tile.has_overlap:
            return 0
        # The short runs of a streamed transposition are bad for an input that goes with the store.
        if (crossing := self.crossing()) and any(s not in (store, *crossing) for s in self.large):
            return 0
        is_aligned = (
            self.nest.written == [store] and self.nest.streams.index(store) in aligned.values()
        )
        if not (is_aligned if crossing else self._has_long_runs()):
            return 0
        # Lines that a long tile, or one of many rows, leaves half written go to memory in parts.
        is_long = self.tile.size > (_LONG_WIDE_TILE if self.target.has_masks else _LONG_TILE)
        has_many_rows = self.target.has_masks and self.rows_in_tile(store) > _OPEN_LINES
        if not is_aligned and (is_long or has_many_rows):
            return 0
        alignment = min(CACHE_LINE, self.target.vector_bytes) if is_aligned else PIECE_BYTES
        # The code tests where each tile starts, and knows the constant strides inside it.
        rows = [
            a for a, n in enumerate(self.steps) if n > 1 and not isinstance(store.strides[a], int)
        ]
        starts_well = is_aligned or oracle.suggests(fn.eq(fn.mod(store.base, alignment), 0))
        return alignment * (
            starts_well and oracle.allows(self._is_multiple(store, rows, alignment))
        )

    def alignment_and_streaming(self) -> tuple[dict[int, int], int]:
        aligned = self._aligned()
        # The edge tiles of aligned rows go through the cache, which costs much in short rows.
        is_short = any(
            self.oracle.value(self.nest.extents[axis]) * self.stride_bytes(self.store, axis)
            < 16 * PAGE
            for axis in aligned
        )
        if is_short and self._streaming({}) and self._runs_start_alike(LONG_RUN, PIECE_BYTES):
            aligned = {}
        return aligned, self._streaming(aligned)

    def _takes_one_path(self, loops: list[Loop]) -> bool:
        is_plain = len(self.free) == self.nest.rank and len(loops) == len(self.looped)
        is_narrow = len(self.large) <= 2 and max(map(self.rows_in_tile, self.large)) == 1
        return is_plain and is_narrow and self.tile.width > 1 and not self.crossing()

    def _is_solid(self, stream: Stream) -> bool:
        return 8 * self.reach(stream) >= 7 * self.span(stream)

    def interleaved(self, loops: list[Loop]) -> list[Loop]:
        """Memory is faster along several distant paths at once than along one."""
        paths = _PATHS
        if self.target.prefetches_far:
            # More paths, or paths through gaps, can make such hardware several times as slow.
            inputs = sum(bool(stream.loads) for stream in self.large)
            paths = 2 if inputs < 2 and all(map(self._is_solid, self.large)) else 1
        if paths < 2 or self.nest.is_in_strips or not self._takes_one_path(loops):
            return loops
        for position in reversed(range(len(loops))):
            axis, step = loops[position].axis, loops[position].step
            stride = max(self.stride_bytes(stream, axis) for stream in self.large)
            if stride * self.oracle.value(self.nest.extents[axis]) < _PATHS * PAGE:
                continue
            largest = max(self.large, key=self.reach)
            if stride * step > 2 * _TURN_BYTES or not self.outgrows_cache(largest, times=2):
                break
            block = step * max(_TURN_BYTES // (stride * step), 1)
            inner = loops[position + (block == step) :]
            return [*loops[:position], Loop(axis, block, paths), *inner]
        return loops
