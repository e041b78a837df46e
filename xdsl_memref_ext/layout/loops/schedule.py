"""How the loops round a tile use the machine: alignment, prefetching, streaming and threads."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.order import LONG_RUN, PAGE, Loop, LoopOrder
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PIECE_BYTES, Target
from xdsl_memref_ext.layout.loops.tiles import Tile

# Of the largest stream. Starting a thread takes about as long as moving this much.
_BYTES_PER_THREAD = 4 << 20
_INSTRUCTIONS_PER_THREAD = 2 << 20
SHARES_PER_THREAD = 8
_SMALL_TILE = 48
# An output of this size would not stay in the cache anyway.
_STREAMING_BYTES = 24 << 20
_CACHED_BYTES = 1 << 20
_HEAVY_WORK = 3
_PREFETCH_BYTES, _ROWS_WORTH_PREFETCHING = 5 * CACHE_LINE, range(6, 129)


@dataclass(frozen=True)
class Schedule:
    """The first `fixed` axes are plain loops. `loops` come next, then those of the ordered axes.

    An axis may have several loops: over blocks, over smaller blocks, and over tiles.
    """

    tile: Tile
    fixed: int
    loops: tuple[Loop, ...] = ()
    # Along these axes, tiles start on a cache line of the stream with this number.
    aligned: Mapping[int, int] = field(default_factory=dict)
    # If not 0, stores go past the cache, and have this alignment.
    streaming: int = 0
    # For the streams with these numbers, how many bytes ahead of each load to prefetch.
    prefetch: Mapping[int, int] = field(default_factory=dict)
    threaded_axis: int | None = None
    threads: int = 1
    # The threads take this many slices of `threaded_axis`, one at a time.
    shares: int = 1
    # It is left to LLVM's vectorizer.
    is_scalar: bool = False
    # Each load and store stays where the program has it.
    in_order: bool = False
    # The innermost loop finishes its rows with tiles of these steps, in turn.
    narrower: tuple[int, ...] = ()
    # If there are any, the tile is a block, and these run in turn on it.
    stages: tuple["Stage", ...] = ()
    scratch_bytes: Num = 0

    def over(self, nest: Nest) -> "Schedule":
        """The same for a part of its nest, or for one at other addresses."""
        tile = copy(self.tile)
        tile.nest = nest
        return replace(self, tile=tile)


class Stage(NamedTuple):
    """A nest over one block. Each base counts from the block's start in its anchor stream."""

    schedule: Schedule
    anchors: tuple[int, ...]


class _Scheduler(LoopOrder):
    def _is_multiple(self, stream: Stream, axes: list[int], unit: int) -> Num:
        return fn.all_of(
            *(fn.eq(fn.mod(stream.strides[axis] * stream.size, unit), 0) for axis in axes)
        )

    def _is_huge(self, stream: Stream) -> bool:
        size = self.footprint(stream) if stream.whole_bytes == 0 else stream.whole_bytes
        return not stream.is_scratch and self.oracle.suggests(fn.le(_STREAMING_BYTES, size))

    def _is_worth_aligning(self, stream: Stream, axis: int) -> bool:
        """Aligning costs one more tile in each row, and needs rows that start alike."""
        stride, step = stream.strides[axis] * stream.size, self.steps[axis]
        line = min(CACHE_LINE, self.target.vector_bytes)
        if self.tile.lanes * self.tile.copies == 1 and prod(self.steps) <= SHORT:
            return False
        if not isinstance(stride, int) or stride <= 0 or line % stride or step * stride % line:
            return False
        shortest = max(4 * step, 4 * LONG_RUN // stride) if stream is self.store else 12 * step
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
        if self.crossing() or (not store.loads and self._is_huge(store)):
            return False
        return any(
            (
                self.reach(stream) >= 2 * self.reach(store)
                or not 0
                <= oracle.value(stream.strides[axis]) * stream.size
                <= self.stride_bytes(store, axis)
            )
            and oracle.suggests(fn.le(_CACHED_BYTES, self.footprint(stream)))
            for stream in self.large
            if stream is not store
        )

    def _aligned(self) -> dict[int, int]:
        aligned: dict[int, int] = {}
        for stream in [self.store, *self.crossing()]:
            for axis in self.walk(stream)[:1]:
                if axis not in aligned and self._is_worth_aligning(stream, axis):
                    aligned[axis] = self.nest.streams.index(stream)
        return aligned

    def _written_run(self) -> int:
        """How many neighbouring bytes the loops write in a row, without going back over any."""
        run = self.store.size * len(self.store.stores) * prod(self.steps[: self.free.stop])
        for axis in self.walk(self.store):
            extent, step = self.oracle.value(self.nest.extents[axis]), self.steps[axis]
            if self.stride_bytes(self.store, axis) * step != run:
                break
            run = run * extent // step
            if extent % step:
                break
        return run

    def _streaming(self, aligned: Mapping[int, int]) -> int:
        """Only whole lines gain: aligned ones, or ones filled by pieces that do not overlap."""
        store, oracle = self.store, self.oracle
        is_plain = self.target.can_stream and self.nest.written == [store] and not store.loads
        if not is_plain or self.tile.is_scalar:
            return 0
        if not self._is_huge(store):
            return 0
        if self.tile.lanes > 1 and self.tile.has_overlap:
            return 0
        is_aligned = self.nest.streams.index(store) in aligned.values()
        if not (is_aligned if self.crossing() else self._written_run() >= 2 * PAGE):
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

    def _prefetch_distance(self, stream: Stream, loops: list[Loop]) -> int:
        """The hardware follows a few rows through memory by itself, but not a dozen at once."""
        oracle, ordered = self.oracle, range(self.free.stop, self.nest.rank)
        if stream.stores or stream.is_scratch or stream not in self.large or self.tile.is_scalar:
            return 0
        if not any(map(self._is_huge, self.large)) or (self.store.loads and self.crossing()):
            return 0
        lengths = [oracle.value(extent) for extent in self.nest.extents]
        trips: list[tuple[int, int]] = []
        for loop in (*loops, *(Loop(axis, self.steps[axis]) for axis in ordered)):
            trips.append((loop.axis, -(-lengths[loop.axis] // loop.step)))
            lengths[loop.axis] = min(loop.step, lengths[loop.axis])
        rows = prod(
            n for axis, n in enumerate(self.steps) if self.stride_bytes(stream, axis) > LONG_RUN
        )
        for axis, count in reversed(trips):
            if count > 1 and 0 < self.stride_bytes(stream, axis) <= LONG_RUN:
                direction = 1 if oracle.value(stream.strides[axis]) > 0 else -1
                row = self.stride_bytes(stream, axis) * oracle.value(self.nest.extents[axis])
                if rows < _ROWS_WORTH_PREFETCHING.start:
                    # Long arithmetic keeps the processor from looking far ahead by itself.
                    work = self.nest.work * len(self.tile.instances)
                    return direction * PAGE * (work >= _HEAVY_WORK and not self.crossing())
                if rows not in _ROWS_WORTH_PREFETCHING:
                    return 0
                if axis in self.free or row >= PAGE or not loops:
                    return direction * _PREFETCH_BYTES
                # The rows end too soon, so it is the turn of those of the next tile.
                return oracle.value(stream.strides[loops[-1].axis]) * stream.size * loops[-1].step
            rows *= count if stream.strides[axis] != 0 else 1
        return 0

    def _thread_count(self) -> int:
        largest = max(self.large, key=self.reach)
        points = self.oracle.value(self.nest.points)
        least = _BYTES_PER_THREAD * points // self.reach(largest)
        if self.tile.instructions:
            least = min(least, int(_INSTRUCTIONS_PER_THREAD / self.tile.instructions))
        threads, limit = 1, self.target.threads
        while threads < limit and self.oracle.suggests(
            fn.le(2 * threads * least, self.nest.points)
        ):
            threads = min(2 * threads, limit)
        return threads

    def _split(self, loops: list[Loop]) -> tuple[int | None, int, int]:
        """Along the outermost axis that splits evenly, or else the one with the most tiles."""
        lengths = {a: self.oracle.value(self.nest.extents[a]) for a in self.looped}
        tiles = {
            loop.axis: lengths[loop.axis] // self.steps[loop.axis]
            for loop in loops
            if loop.axis in self.free
        }
        if not tiles or (threads := self._thread_count()) == 1:
            return None, 1, 1
        even = (a for a, count in tiles.items() if count % threads == 0 or count >= 8 * threads)
        axis = next(even, max(tiles, key=tiles.__getitem__))
        if self.free.start:
            row = self.nest.extents[axis] * self.stride_bytes(self.store, axis)
            is_long = self.oracle.suggests(fn.le(threads * PAGE, row))
            return (axis, threads, threads) if is_long else (None, 1, 1)
        # Smaller shares would cut through cache blocks, or through the runs of an inner loop.
        outer = next((loop for loop in loops if loop.step < lengths.get(loop.axis, 0)), loops[0])
        each = lengths[axis] // (outer.step * threads) if outer.axis == axis else 1
        return axis, threads, threads * min(max(each, 1), SHARES_PER_THREAD)

    def _narrower(self, loops: list[Loop], aligned: Mapping[int, int]) -> tuple[int, ...]:
        """A load waits long for a store that it partly overlaps, so in short rows an update does
        not move back over its neighbour. Only small tiles are worth the code."""
        tile, nest, axis = self.tile, self.nest, self.tile.lead
        is_cheap = tile.lanes * tile.copies == 1
        if axis in aligned or not (is_cheap or any(stream.loads for stream in nest.written)):
            return ()
        if [loop.axis == axis for loop in loops] != [False] * (len(loops) - 1) + [True]:
            return ()
        if any(nest.extents[a] != self.steps[a] for a in range(self.free.stop, nest.rank)):
            return ()
        if len(tile.registers) * len(tile.instances) * (nest.work + len(nest.places)) > _SMALL_TILE:
            return ()
        step = self.steps[axis]
        return tuple(max(step >> shift, 1) for shift in range(2, step.bit_length() + 1, 2))

    def schedule(self) -> Schedule:
        aligned = self._aligned()
        # The edge tiles of aligned rows go through the cache, which costs much in short rows.
        is_short = any(
            self.oracle.value(self.nest.extents[axis]) * self.stride_bytes(self.store, axis)
            < 16 * PAGE
            for axis in aligned
        )
        if is_short and self._streaming({}):
            aligned = {}
        streaming = self._streaming(aligned)
        loops = self.with_row_blocks(self.order(streaming=streaming > 0))
        distances = (self._prefetch_distance(stream, loops) for stream in self.nest.streams)
        prefetch = {position: ahead for position, ahead in enumerate(distances) if ahead}
        fields = self.tile, self.free.start, tuple(loops), aligned, streaming, prefetch
        return Schedule(
            *fields,
            *self._split(loops),
            is_scalar=self.tile.is_scalar,
            narrower=self._narrower(loops, aligned),
        )


def schedule(tile: Tile, free: range, oracle: Oracle, target: Target) -> Schedule:
    return _Scheduler(tile, free, oracle, target).schedule()
