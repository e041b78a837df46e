"""The loops round a tile: their order, cache blocks, alignment and threads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PIECE_BYTES, Target
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.layout.loops.vectorize import fastest_first

# Starting a thread takes about as long as moving a tenth of this.
_BYTES_PER_THREAD = 4 << 20
# An output of this size would not stay in the cache anyway.
_STREAMING_BYTES = 24 << 20
_PAGE = 4096
# Rows that are a multiple of this apart compete for the same few places in the cache.
_CLASHING_STRIDE = 512
# A run of this many bytes wastes little of the cache lines at its ends.
_LONG_RUN = 256
_ROWS_AT_ONCE = 8
_PREFETCH_BYTES, _ROWS_WORTH_PREFETCHING = 5 * CACHE_LINE, range(6, 129)


@dataclass(frozen=True)
class Loop:
    axis: int
    step: int


@dataclass(frozen=True)
class Schedule:
    """The first `fixed` axes are plain loops. `loops` come next, then those of the ordered axes.

    An axis may have two loops: one over blocks and one over the tiles of a block.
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
    # It is left to LLVM's vectorizer.
    is_scalar: bool = False
    # Each load and store stays where the program has it.
    in_order: bool = False


class _Scheduler:
    def __init__(self, tile: Tile, free: range, oracle: Oracle, target: Target) -> None:
        self.tile, self.free, self.oracle, self.target = tile, free, oracle, target
        self.nest, self.steps, self.store = tile.nest, tile.steps, tile.nest.written[0]
        self.looped = [axis for axis in free if self.nest.extents[axis] != self.steps[axis]]
        most = max(map(self._reach, self.nest.in_memory))
        self.large = [stream for stream in self.nest.in_memory if 4 * self._reach(stream) >= most]

    def _footprint(self, stream: Stream) -> Num:
        moving = (n for n, stride in zip(self.nest.extents, stream.strides) if stride != 0)
        return stream.size * len(stream.offsets) * prod(moving)

    def _bytes(self, stream: Stream, axis: int) -> int:
        return abs(self.oracle.value(stream.strides[axis])) * stream.size

    def _reach(self, stream: Stream) -> int:
        """About how many bytes the stream touches, even if it goes over them again."""
        lengths = map(self.oracle.value, self.nest.extents)
        span = sum(self._bytes(stream, axis) * (n - 1) for axis, n in enumerate(lengths))
        return min(self.oracle.value(self._footprint(stream)), span + stream.size)

    def _walk(self, stream: Stream) -> list[int]:
        return [a for a in fastest_first(stream, self.free, self.oracle) if a in self.looped]

    def _block(self, stream: Stream, run_bytes: int) -> dict[int, int]:
        """Block sizes with which the stream goes through `run_bytes` neighbouring bytes."""
        return {
            axis: -(-run_bytes // (self._bytes(stream, axis) * self.steps[axis])) * self.steps[axis]
            for axis in self._walk(stream)
            if self._bytes(stream, axis) < run_bytes
        }

    def _loops(self, main: Stream, runs: list[tuple[Stream, int]]) -> list[Loop]:
        """Loops in the memory order of `main`, blocked so that each stream has its run."""
        order = sorted(
            self.looped, key=lambda a: (-self._bytes(main, a), -self._bytes(self.store, a))
        )
        levels = [{axis: self.steps[axis] for axis in order}]
        for wanted in ([(stream, CACHE_LINE) for stream, _ in runs], runs):
            levels.append(block := dict(levels[-1]))
            for stream, run_bytes in wanted:
                for axis, size in self._block(stream, run_bytes).items():
                    block[axis] *= -(-size // block[axis])
        loops = [Loop(axis, levels[-1][axis]) for axis in order]
        for outer, inner in pairwise(reversed(levels)):
            loops += [Loop(axis, inner[axis]) for axis in order if outer[axis] > inner[axis]]
        return loops

    def _crossing(self) -> list[Stream]:
        """The large streams whose neighbouring elements lie along another axis than the store's."""
        walk = self._walk(self.store)
        return [
            stream
            for stream in self.large
            if walk
            and (own := self._walk(stream))
            and own[0] != walk[0]
            and min(self._bytes(stream, own[0]), self._bytes(self.store, walk[0])) < _LONG_RUN
        ]

    def _clashes(self, stream: Stream, other: Stream) -> bool:
        """Whether `stream` goes through rows that compete for the cache, as `other` walks on."""
        row = stream.strides[self._walk(other)[0]] * stream.size
        return self.oracle.suggests(fn.eq(fn.mod(row, _CLASHING_STRIDE), 0))

    def _order(self, *, streaming: bool) -> list[Loop]:
        main = max(
            self.large, key=lambda stream: self._reach(stream) * (1.5 if stream.stores else 1)
        )
        if self.store not in self.large or not (crossing := self._crossing()):
            return self._loops(main, [])
        if not self._clashes(self.store, crossing[0]):
            # Scattered stores cost less than scattered loads, because nothing waits for them.
            others = [(stream, CACHE_LINE) for stream in (self.store, *crossing[1:])]
            return self._loops(crossing[0], [(crossing[0], _PAGE), *others])
        read, written = (4 * _PAGE, 2 * CACHE_LINE) if streaming else (_PAGE // 4, _PAGE // 4)
        return self._loops(
            self.store, [(self.store, written), *((stream, read) for stream in crossing)]
        )

    def _with_row_blocks(self, loops: list[Loop]) -> list[Loop]:
        """Down a column, a sum would use a few bytes of each row. It takes some rows at a time."""
        axis, main = self.free.stop, max(self.large, key=self._reach)
        if axis == self.nest.rank or self.nest.inner or self.steps[axis] > 1:
            return loops
        below = [
            k
            for k, loop in enumerate(loops)
            if 0 < self._bytes(main, loop.axis) < self._bytes(main, axis)
        ]
        is_tall = below and self.oracle.suggests(fn.lt(2 * _ROWS_AT_ONCE, self.nest.extents[axis]))
        if not is_tall or not self.oracle.suggests(
            fn.lt(_PAGE // 4, fn.absolute(main.strides[axis]) * main.size)
        ):
            return loops
        return [*loops[: below[0]], Loop(axis, _ROWS_AT_ONCE), *loops[below[0] :]]

    def _is_multiple(self, stream: Stream, axes: list[int], unit: int) -> Num:
        return fn.all_of(
            *(fn.eq(fn.mod(stream.strides[axis] * stream.size, unit), 0) for axis in axes)
        )

    def _is_worth_aligning(self, stream: Stream, axis: int) -> bool:
        """Aligning costs one more tile in each row, and needs rows that start alike."""
        stride, step = stream.strides[axis] * stream.size, self.steps[axis]
        line = min(CACHE_LINE, self.target.vector_bytes)
        if not isinstance(stride, int) or stride <= 0 or line % stride or step * stride % line:
            return False
        shortest = max(4 * step, 4 * _LONG_RUN // stride) if stream is self.store else 12 * step
        if not self.oracle.suggests(fn.le(shortest, self.nest.extents[axis])):
            return False
        others = [a for a in self.free if a != axis and self._bytes(stream, a) >= stride]
        axes = [loop.axis for loop in self._order(streaming=False)]
        by_row = axes.index(axis) == len(axes) - 1 and all(self.steps[a] == 1 for a in others)
        return by_row or self.oracle.suggests(self._is_multiple(stream, others, CACHE_LINE))

    def _aligned(self) -> dict[int, int]:
        aligned: dict[int, int] = {}
        for stream in [self.store, *self._crossing()]:
            for axis in self._walk(stream)[:1]:
                if axis not in aligned and self._is_worth_aligning(stream, axis):
                    aligned[axis] = self.nest.streams.index(stream)
        return aligned

    def _written_run(self) -> int:
        """How many neighbouring bytes the loops write in a row, without going back over any."""
        run = self.store.size * len(self.store.stores) * prod(self.steps[: self.free.stop])
        for axis in self._walk(self.store):
            extent, step = self.oracle.value(self.nest.extents[axis]), self.steps[axis]
            if self._bytes(self.store, axis) * step != run:
                break
            run = run * extent // step
            if extent % step:
                break
        return run

    def _streaming(self, aligned: Mapping[int, int]) -> int:
        """Only whole cache lines gain: aligned ones, or ones that are filled piece by piece."""
        store, oracle = self.store, self.oracle
        is_plain = self.target.is_x86 and self.nest.written == [store] and not store.loads
        if not is_plain or prod(self.steps) == 1:
            return 0
        if not oracle.suggests(fn.le(_STREAMING_BYTES, self._footprint(store))):
            return 0
        is_aligned = self.nest.streams.index(store) in aligned.values()
        if not (is_aligned if self._crossing() else self._written_run() >= 2 * _PAGE):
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
        if stream.stores or stream not in self.large or prod(self.steps) == 1:
            return 0
        is_huge = oracle.suggests(fn.le(_STREAMING_BYTES, self._footprint(stream)))
        if not is_huge or (self.store.loads and self._crossing()):
            return 0
        lengths = [oracle.value(extent) for extent in self.nest.extents]
        trips: list[tuple[int, int]] = []
        for loop in (*loops, *(Loop(axis, self.steps[axis]) for axis in ordered)):
            trips.append((loop.axis, -(-lengths[loop.axis] // loop.step)))
            lengths[loop.axis] = min(loop.step, lengths[loop.axis])
        rows = prod(n for axis, n in enumerate(self.steps) if self._bytes(stream, axis) > _LONG_RUN)
        for axis, count in reversed(trips):
            if count > 1 and 0 < self._bytes(stream, axis) <= _LONG_RUN:
                direction = 1 if oracle.value(stream.strides[axis]) > 0 else -1
                row = self._bytes(stream, axis) * oracle.value(self.nest.extents[axis])
                is_worth = rows in _ROWS_WORTH_PREFETCHING and (axis in self.free or row >= _PAGE)
                return direction * _PREFETCH_BYTES * is_worth
            rows *= count if stream.strides[axis] != 0 else 1
        return 0

    def _threads(self, loops: list[Loop]) -> tuple[int | None, int]:
        """The outermost axis that splits evenly, or else the one with the most tiles."""
        threads, total = 1, sum(map(self._footprint, self.large))
        limit = self.target.threads if loops and self.free.start == 0 else 1
        while threads < limit and self.oracle.suggests(
            fn.le(2 * threads * _BYTES_PER_THREAD, total)
        ):
            threads = min(2 * threads, limit)
        axes = [loop.axis for loop in loops if loop.axis in self.free]
        tiles = {
            axis: self.oracle.value(self.nest.extents[axis]) // self.steps[axis] for axis in axes
        }
        even = (
            axis for axis, count in tiles.items() if count % threads == 0 or count >= 8 * threads
        )
        return (next(even, max(axes, key=tiles.__getitem__)) if threads > 1 else None), threads

    def schedule(self) -> Schedule:
        aligned = self._aligned()
        # The edge tiles of aligned rows go through the cache, which costs much in short rows.
        is_short = any(
            self.oracle.value(self.nest.extents[axis]) * self._bytes(self.store, axis) < 16 * _PAGE
            for axis in aligned
        )
        if is_short and self._streaming({}):
            aligned = {}
        streaming = self._streaming(aligned)
        loops = self._with_row_blocks(self._order(streaming=streaming > 0))
        distances = (self._prefetch_distance(stream, loops) for stream in self.nest.streams)
        prefetch = {position: ahead for position, ahead in enumerate(distances) if ahead}
        fields = self.tile, self.free.start, tuple(loops), aligned, streaming, prefetch
        return Schedule(*fields, *self._threads(loops), is_scalar=prod(self.steps) == 1)


def schedule(tile: Tile, free: range, oracle: Oracle, target: Target) -> Schedule:
    return _Scheduler(tile, free, oracle, target).schedule()
