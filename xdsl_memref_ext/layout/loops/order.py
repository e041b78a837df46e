"""The order of the loops round a tile, and their cache blocks."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from math import prod
from operator import mul

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Skew, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.shapes import LIGHT_WORK, fastest_first
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE, PIECE_BYTES, Target
from xdsl_memref_ext.layout.loops.tiles import Tile

# An array of this size does not stay in the cache.
_HUGE_BYTES, _BIG_BYTES = 24 << 20, 7 << 20
# Rows that are a multiple of this apart compete for the same few places in the cache.
_CLASHING_STRIDE = 512
# A run of this many bytes wastes little of the cache lines at its ends.
LONG_RUN = 256
# One line from each of this many rows stays in the second cache.
_CACHED_COLUMN = 4096
# In elements. Shorter rows of an input are best read in their order.
_SHORT_INPUT_ROW = 128
_SKEWED_ROWS, _SKEWED_ROW_BYTES = 256, 1024


@dataclass(frozen=True)
class Loop:
    axis: int
    step: int
    # It cuts its range into this many parts, and takes a step in each of them in turn.
    ways: int = 1


def rows_clash(stream: Stream, axis: int, oracle: Oracle) -> bool:
    """Whether the rows of `stream` along `axis` compete for the cache."""
    row = stream.strides[axis] * stream.size
    return oracle.suggests(fn.eq(fn.mod(row, _CLASHING_STRIDE), 0))


class LoopOrder:
    """The axes in `free` may go in any order. The `large` streams decide it."""

    def __init__(self, tile: Tile, free: range, oracle: Oracle, target: Target) -> None:
        self.tile, self.free, self.oracle, self.target = tile, free, oracle, target
        self.nest, self.steps, self.store = tile.nest, tile.steps, tile.nest.written[0]
        self.looped = [axis for axis in free if self.nest.extents[axis] != self.steps[axis]]
        most = max(map(self.reach, self.nest.in_memory))
        self.large = [stream for stream in self.nest.in_memory if 4 * self.reach(stream) >= most]

    def footprint(self, stream: Stream) -> Num:
        moving = (n for n, stride in zip(self.nest.extents, stream.strides) if stride != 0)
        return stream.size * len(stream.offsets) * prod(moving)

    def stride_bytes(self, stream: Stream, axis: int) -> int:
        return abs(self.oracle.value(stream.strides[axis])) * stream.size

    def bytes_per_point(self, stream: Stream) -> int:
        moves = (self.stride_bytes(stream, axis) for axis in range(self.nest.rank))
        return min([stream.size * len(stream.offsets), *filter(None, moves)])

    def solid_run(self, stream: Stream) -> int:
        """How many bytes of the stream lie side by side, up to its first gap."""
        run = len(stream.offsets)
        for axis in fastest_first(stream, range(self.free.start, self.nest.rank), self.oracle):
            if (stride := abs(self.oracle.value(stream.strides[axis]))) > run:
                break
            run = stride * self.oracle.value(self.nest.extents[axis])
        return run * stream.size

    def has_gaps(self, stream: Stream) -> bool:
        """Gaps are cheap to close along a row, and make a tile use little of each line."""
        return self.solid_run(stream) <= min(PIECE_BYTES, self.reach(stream) - 1)

    def span(self, stream: Stream) -> int:
        lengths = map(self.oracle.value, self.nest.extents)
        moves = (self.stride_bytes(stream, axis) * (n - 1) for axis, n in enumerate(lengths))
        return sum(moves) + stream.size

    def reach(self, stream: Stream) -> int:
        """About how many bytes the stream touches, even if it goes over them again."""
        return min(self.oracle.value(self.footprint(stream)), self.span(stream))

    def whole_bytes(self, stream: Stream) -> Num:
        return self.footprint(stream) if stream.whole_bytes == 0 else stream.whole_bytes

    def outgrows_cache(self, stream: Stream, times: int = 1) -> bool:
        """Whether it would, if it were `times` as large."""
        size = self.whole_bytes(stream) * times
        return not stream.is_scratch and self.oracle.suggests(fn.le(_HUGE_BYTES, size))

    def is_huge(self, stream: Stream) -> bool:
        """Whether it outgrows the cache, or in a light nest, input and output together do."""
        if self.nest.work > LIGHT_WORK or not self.outgrows_cache(stream, times=2):
            return self.outgrows_cache(stream)
        sizes = map(self.whole_bytes, self._other_side(stream))
        beside = max(sizes, key=self.oracle.value, default=0)
        both_do = fn.le(_HUGE_BYTES * 5 // 4, self.whole_bytes(stream) + beside)
        return self.outgrows_cache(stream) or self.oracle.suggests(both_do)

    def _other_side(self, stream: Stream) -> list[Stream]:
        return [other for other in self.large if bool(other.stores) != bool(stream.stores)]

    def _is_big(self, stream: Stream) -> bool:
        repeats = self.oracle.value(self.footprint(stream)) // self.reach(stream)
        size = fn.le(_BIG_BYTES * repeats, self.footprint(stream))
        return not stream.is_scratch and self.oracle.suggests(size)

    def leaves_cache(self, stream: Stream) -> bool:
        """A big input and a big output do, since other cores use the last cache too."""
        is_big = self.target.prefetches_far and self._is_big(stream)
        return (is_big and any(map(self._is_big, self._other_side(stream)))) or self.is_huge(stream)

    def rows_in_tile(self, stream: Stream) -> int:
        return prod(
            n for axis, n in enumerate(self.steps) if self.stride_bytes(stream, axis) > LONG_RUN
        )

    def walk(self, stream: Stream) -> list[int]:
        return [a for a in fastest_first(stream, self.free, self.oracle) if a in self.looped]

    def _block(self, stream: Stream, run_bytes: int) -> dict[int, int]:
        """Block sizes with which the stream goes through `run_bytes` neighbouring bytes."""
        return {
            axis: -(-run_bytes // (self.stride_bytes(stream, axis) * self.steps[axis]))
            * self.steps[axis]
            for axis in self.walk(stream)
            if self.stride_bytes(stream, axis) < run_bytes
        }

    def _loops(
        self, main: Stream, runs: list[tuple[Stream, int]], last: Container[int] = ()
    ) -> list[Loop]:
        """Loops in the memory order of `main`, blocked so that each stream has its run."""
        order = sorted(
            self.looped,
            key=lambda a: (a in last, *(-self.stride_bytes(s, a) for s in (main, self.store))),
        )
        levels = [{axis: self.steps[axis] for axis in order}]
        # For a few scalars, loops that finish each line cost more than they save.
        are_few = self.tile.width == 1 and prod(self.steps) <= SHORT
        for wanted in ([(stream, CACHE_LINE) for stream, _ in runs if not are_few], runs):
            levels.append(block := dict(levels[-1]))
            for stream, run_bytes in wanted:
                for axis, size in self._block(stream, run_bytes).items():
                    block[axis] *= -(-size // block[axis])
        loops = [Loop(axis, levels[-1][axis]) for axis in order]
        for outer, inner in pairwise(reversed(levels)):
            loops += [Loop(axis, inner[axis]) for axis in order if outer[axis] > inner[axis]]
        return loops

    def _crosses(self, stream: Stream, written_axis: int) -> bool:
        if (axis := next(iter(self.walk(stream)), written_axis)) == written_axis:
            return False
        run = min(self.stride_bytes(stream, axis), self.stride_bytes(self.store, written_axis))
        # The hardware follows a few rows by itself, and a few can be written in long runs.
        read, written = (self.oracle.value(self.nest.extents[a]) for a in (written_axis, axis))
        if written <= 2 * SHORT:
            return run < PIECE_BYTES
        return run < (CACHE_LINE // 2 if read <= SHORT else LONG_RUN)

    def crossing(self) -> list[Stream]:
        """The large streams whose neighbouring elements lie along another axis than the store's."""
        walk = self.walk(self.store)
        return [stream for stream in self.large if walk and self._crosses(stream, walk[0])]

    def order(self, *, streaming: bool) -> list[Loop]:
        main = max(
            self.large, key=lambda stream: self.reach(stream) * (1.5 if stream.stores else 1)
        )
        if (skew := self.nest.skew) and {skew.down, skew.across} <= set(self.looped):
            return self._skewed_loops(skew)
        if self.store not in self.large or not (crossing := self.crossing()):
            return self._with_moved_rows(self._loops(main, []), main)
        if len(self.large) > 2 * len(crossing) and (loops := self._along_most(crossing)):
            return loops
        if not rows_clash(self.store, self.walk(crossing[0])[0], self.oracle):
            # Scattered stores cost less than scattered loads, because nothing waits for them.
            others = [(stream, CACHE_LINE) for stream in crossing[1:]]
            # Vectors that are not full end in the midst of lines, so they need longer runs.
            is_full = self.tile.lanes.bit_count() == 1
            others.insert(0, (self.store, CACHE_LINE if is_full else LONG_RUN))
            return self._loops(crossing[0], [(crossing[0], PAGE), *others])
        read, written = (4 * PAGE, 2 * CACHE_LINE) if streaming else (PAGE // 4, PAGE // 4)
        runs = [(self.store, written), *((stream, read) for stream in crossing)]
        if not streaming:
            return self._loops(self.store, runs)
        # Lines that go past the cache may be written in any order, so the input decides it.
        return self._loops(crossing[0], runs, last=self._block(self.store, written))

    def _skewed_loops(self, skew: Skew) -> list[Loop]:
        """The lines that a tile starts on are finished by the next row of tiles in its block."""
        lengths = {skew.down: _SKEWED_ROWS, skew.across: _SKEWED_ROW_BYTES // self.store.size}
        tiles = {axis: Loop(axis, self.steps[axis]) for axis in self.looped}
        blocks = (Loop(a, n + -n % self.steps[a]) for a, n in lengths.items())
        outer = (loop for axis, loop in tiles.items() if axis not in lengths)
        return [*outer, *blocks, *(tiles[axis] for axis in lengths)]

    def _along_most(self, crossing: list[Stream]) -> list[Loop]:
        """Most streams go with the store, so its order is best unless the rest crowd the cache."""
        axis = self.walk(self.store)[0]
        if any(rows_clash(stream, axis, self.oracle) for stream in crossing):
            return []
        size = min(stream.size * len(stream.offsets) for stream in crossing)
        across = self.walk(crossing[0])[0]
        # A line holds few large elements, and a loop over so few would cost more than it saves.
        few_rows = size >= 8 or rows_clash(self.store, across, self.oracle)
        if few_rows and self.oracle.suggests(fn.le(self.nest.extents[axis], _CACHED_COLUMN)):
            return self._loops(self.store, [])
        if size < 4 or self.oracle.value(self.nest.extents[across]) < _SHORT_INPUT_ROW:
            return []
        return self._loops(
            self.store, [(self.store, PAGE // 2), *((stream, CACHE_LINE) for stream in crossing)]
        )

    def _with_moved_rows(self, loops: list[Loop], main: Stream) -> list[Loop]:
        """Where whole rows change places, the input is read in its order, a few rows at a time."""
        inputs = [stream for stream in self.large if not stream.stores]
        if main != self.store or len(inputs) != 1:
            return loops
        written, read = self.walk(main), self.walk(inputs[0])
        shared = next((k for k, (a, b) in enumerate(zip(written, read)) if a != b), None)
        if shared is None or written[shared] not in read:
            return loops
        read[shared:shared] = (axis for axis in written if axis not in read)
        inner, count = shared, 1
        # Where the rows are very short, so few of them as one short axis has are not enough.
        if self.stride_bytes(main, written[shared]) <= LONG_RUN // 2:
            lengths = (self.oracle.value(self.nest.extents[axis]) for axis in written[shared:-1])
            for length in takewhile(lambda n: n <= SHORT, accumulate(lengths, mul)):
                inner, count = inner + 1, length
        axis, step = written[inner], self.steps[written[inner]]
        rows = max(min(PAGE // 2 // (self.stride_bytes(main, axis) * step), SHORT // count), 1)
        least = max(2 * rows * step, SHORT)
        if rows * count < 2 or not self.oracle.suggests(fn.lt(least, self.nest.extents[axis])):
            return loops
        outer = (a for a in read[::-1] if a not in written[:inner])
        blocks = (Loop(a, self.steps[a] * (rows if a == axis else 1)) for a in outer)
        return [*blocks, *loops[len(loops) - inner - (rows > 1) :]]
