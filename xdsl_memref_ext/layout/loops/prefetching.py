"""Which lines of an input a tile asks for before it needs them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.order import LONG_RUN, Loop, LoopOrder
from xdsl_memref_ext.layout.loops.slabs import Slab, slab_of
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE

_HEAVY_WORK, _HEAVY_INSTRUCTIONS_PER_LINE = 3, 24
_SHORT_ROW_BYTES, _JUMP_BYTES = 1024, 2048
_PREFETCH_BYTES, _ROWS_WORTH_PREFETCHING = 5 * CACHE_LINE, range(6, 129)
# Two chunks of this many paths stay in the second cache. The length keeps paths from clashing.
_PATHS, _PATH_BYTES = 8, 265 * CACHE_LINE
_LEAD_BYTES, _TURNS_PER_LEAD = 2 * PAGE, 4
_FOLD_BYTES, _SKEWED_COLUMNS = 512, 64
# It shows that an address is not negative, which makes it quick to divide.
_ADDRESSES = 1 << 60


@dataclass(frozen=True)
class Sweep:
    """While the loops read one chunk of a dense input, they fetch the next along several paths.

    The hardware follows those much better than rows that are read side by side.
    """

    # How many lines one run of the body reads, rounded up to a power of two.
    lines: int
    # The loops read `height` rows of `row_axis` side by side, along `inner_axes`.
    row_axis: int | None = None
    height: int = 1
    inner_axes: tuple[int, ...] = ()
    # If the innermost loop goes down those rows, the bytes that it reads of each.
    piece: int = 0
    # If not 0, lines are fetched only before each block of this many iterations of that loop.
    block: int = 0

    def progress(self, stream: Stream, origin: Sequence[Num], tops: Mapping[int, Num]) -> Num:
        """Where the loops would be if they read in memory order. Blocks of rows start at `tops`."""
        indices = [i * (self.height if a in self.inner_axes else 1) for a, i in enumerate(origin)]
        within: Num = 0
        if self.piece and self.row_axis is not None:
            indices[self.row_axis] = tops.get(self.row_axis, 0)
            within = (origin[self.row_axis] - indices[self.row_axis]) * self.piece
        return stream.address(indices) + within

    def targets(self, progress: Num) -> tuple[Num, list[int]]:
        """An address, and how far from it the lines to fetch are."""
        paths = min(self.lines, _PATHS)
        run, turns = self.lines // paths * CACHE_LINE, _PATHS // paths
        count = fn.floordiv(fn.mod(progress, _ADDRESSES), self.lines * CACHE_LINE)
        along = fn.floordiv(count, turns) * run
        chunk = fn.floordiv(along, _PATH_BYTES)
        first_path = _PATHS + chunk * (_PATHS - 1) + fn.mod(count, turns) * paths
        lines = range(0, run, CACHE_LINE)
        return along + first_path * _PATH_BYTES, [
            path * _PATH_BYTES + line for path in range(paths) for line in lines
        ]


Prefetch = int | Sweep | Slab
"""A number is how many bytes ahead of each load to fetch."""


def _lines_for(size: int) -> int:
    return 1 << ((size - 1) // CACHE_LINE).bit_length()


class _Prefetcher:
    def __init__(
        self, order: LoopOrder, loops: list[Loop], threaded_axis: int | None, streaming: int
    ) -> None:
        self.threaded_axis, self.streaming = threaded_axis, streaming
        self.order, self.loops, self.oracle, self.nest = order, loops, order.oracle, order.nest
        # The axis and count of each loop that repeats, outermost first.
        self.trips: list[tuple[int, int]] = []
        self.trip_steps: list[int] = []
        lengths = [self.oracle.value(extent) for extent in self.nest.extents]
        ordered = range(order.free.stop, self.nest.rank)
        for loop in (*loops, *(Loop(axis, order.steps[axis]) for axis in ordered)):
            if lengths[loop.axis] > loop.step:
                self.trips.append((loop.axis, -(-lengths[loop.axis] // loop.step)))
                self.trip_steps.append(loop.step)
                lengths[loop.axis] = loop.step

    def _is_dense(self, stream: Stream) -> bool:
        moves = [self.oracle.value(stride) for stride in stream.strides]
        span = sum(move * (self.oracle.value(n) - 1) for move, n in zip(moves, self.nest.extents))
        if not span or min(moves) < 0:
            return False
        # A thread that has some columns would fetch those of the others too.
        if (axis := self.threaded_axis) is not None:
            share = moves[axis] * self.oracle.value(self.nest.extents[axis])
            if share < min(span, _PATHS**2 * _PATH_BYTES):
                return False
        points = self.oracle.value(self.order.footprint(stream)) // len(stream.offsets)
        return 0.75 <= points * self.order.bytes_per_point(stream) / (span * stream.size**2) <= 1.25

    def _follows(self, stream: Stream, leader: Stream) -> bool:
        """Whether it comes a few rows behind, as in a stencil. Its lines are then there."""
        is_behind = (
            0 < self.oracle.value(leader.base - stream.base) < self.order.reach(leader) // 16
        )
        return bool(leader.loads) and stream.strides == leader.strides and is_behind

    def _finds_lines(self, stream: Stream, leader: Stream) -> bool:
        """A leader that takes every second row leaves those between to be fetched."""
        gap = self.oracle.value(leader.base - stream.base) + CACHE_LINE
        rows = (self.order.stride_bytes(stream, axis) for axis in range(self.nest.rank))
        is_on_path = any(gap % row <= 2 * CACHE_LINE for row in rows if row > LONG_RUN)
        return self._follows(stream, leader) and is_on_path

    def _leads_all_inputs(self, stream: Stream) -> bool:
        others = (other for other in self.order.large if other.loads and other is not stream)
        return bool(stream.loads) and all(self._follows(other, stream) for other in others)

    def _sweep(self, stream: Stream) -> Sweep | None:
        """For the one large input of a nest that goes through it about in memory order."""
        order = self.order
        moves = [order.stride_bytes(stream, axis) for axis in range(self.nest.rank)]
        trips, taken = list(self.trips), list(order.steps)
        if not (trips and all(moves[axis] for axis, _ in trips) and self._is_dense(stream)):
            return None
        if not self._leads_all_inputs(stream) or order.crossing():
            return None
        size = self.order.bytes_per_point(stream) * prod(n for n, move in zip(taken, moves) if move)
        goes_down = moves[trips[-1][0]] > min(moves[axis] for axis, _ in trips)
        if goes_down:
            axis, count = trips.pop()
            taken[axis] *= count
        if any(moves[outer] < moves[inner] for (outer, _), (inner, _) in pairwise(trips)):
            return None
        # Beside a large output, it pays only for a long body that writes along one path.
        writes_much = any(other.stores for other in order.large if other is not stream)
        if size < CACHE_LINE * (1 + writes_much):
            return None
        if writes_much and (len(self.nest.written) > 1 or order.rows_in_tile(order.store) > 2):
            return None
        lines = _lines_for(size)
        rows = [a for a, n in enumerate(taken) if n > 1 and moves[a] > moves[trips[-1][0]]]
        if not rows:
            return None if goes_down else Sweep(lines)
        axis = rows[0]
        # Rows on pages of their own are such paths already.
        are_paths = moves[axis] >= PAGE and taken[axis] >= _PATHS // 2
        is_local = 2 * taken[axis] * moves[axis] <= _PATHS * _PATH_BYTES
        if len(rows) > 1 or (not goes_down if writes_much else are_paths) or not is_local:
            return None
        inner = tuple(a for a, move in enumerate(moves) if 0 < move < moves[axis])
        return Sweep(lines, axis, taken[axis], inner, size // order.steps[axis] * goes_down)

    def _sweep_of_fold(self, stream: Stream) -> Sweep | None:
        """LLVM vectorizes the innermost loop, so the lines for a block of it are fetched first."""
        axis = self.nest.rank - 1
        moves = [self.order.stride_bytes(stream, a) for a, _ in self.trips]
        if not (self.nest.folds and self._is_dense(stream) and self.trips[-1][0] == axis):
            return None
        if moves != sorted(moves, reverse=True) or not 0 < moves[-1] < CACHE_LINE:
            return None
        size = min(self.trips[-1][1] * moves[-1], _FOLD_BYTES)
        return Sweep(_lines_for(size), block=_FOLD_BYTES // moves[-1])

    def _is_heavy(self, stream: Stream) -> bool:
        """Long arithmetic or a wait for stores keeps the processor from looking far ahead."""
        tile = self.order.tile
        per_line = tile.instructions * CACHE_LINE / (stream.size * len(stream.offsets))
        computes = self.nest.work * len(tile.instances) >= _HEAVY_WORK
        is_long = computes and per_line >= _HEAVY_INSTRUCTIONS_PER_LINE
        return is_long or self.order.target.prefetches_far

    def _jump(self, stream: Stream, axis: int, step: int) -> int:
        return self.oracle.value(stream.strides[axis]) * stream.size * step

    def _later_row(self, stream: Stream, size: int, axis: int) -> int:
        """The hardware cannot guess where the next short row is. `size` bytes are read in each."""
        jump = self._jump(stream, axis, self.order.steps[axis])
        is_apart = abs(jump) > size * (1.25 if size > _SHORT_ROW_BYTES else 2)
        # Of rows that are folded side by side, each goes on into one that has been read.
        are_folded = bool(self.order.tile.row_work) and self.order.steps[axis] > 1
        is_apart |= are_folded and size > _JUMP_BYTES
        return jump * max(_JUMP_BYTES // size, 1) * is_apart

    def _later_tile(self, stream: Stream) -> int:
        """Ahead in the innermost loop that is long enough. Memory order may lead elsewhere."""
        order = self.order
        points = prod(n for n, stride in zip(order.steps, stream.strides) if stride != 0)
        size = points * order.bytes_per_point(stream) * self._thinness(stream)
        for (axis, count), step in zip(reversed(self.trips), reversed(self.trip_steps)):
            if stream.strides[axis] != 0:
                if count >= _TURNS_PER_LEAD * (lead := -(-_LEAD_BYTES // size)):
                    return self._jump(stream, axis, step) * lead
                size *= count
        return 0

    def _distance(self, stream: Stream) -> int:
        """The hardware follows a few rows through memory by itself, but not a dozen at once."""
        order, oracle = self.order, self.oracle
        rows = order.rows_in_tile(stream)
        is_free = len(order.free) == self.nest.rank and not self.nest.is_in_strips
        has_few_rows = rows < _ROWS_WORTH_PREFETCHING.start
        # Otherwise the loops may take four paths at once, and do better without.
        has_few_paths = order.target.prefetches_far or self.streaming
        if has_few_paths and is_free and has_few_rows and not order.crossing():
            return self._later_tile(stream)
        for axis, count in reversed(self.trips):
            if 0 < order.stride_bytes(stream, axis) <= LONG_RUN:
                direction = 1 if oracle.value(stream.strides[axis]) > 0 else -1
                row = order.stride_bytes(stream, axis) * oracle.value(self.nest.extents[axis])
                if rows < _ROWS_WORTH_PREFETCHING.start:
                    outer = [a for a, _ in self.trips if a != axis]
                    ahead = direction * PAGE * (self._is_heavy(stream) and not order.crossing())
                    # A fixed distance would lead past the end of a row, into what is not needed.
                    looks_far = order.target.prefetches_far and ahead
                    is_short = bool(outer) and row <= (8 * PAGE if looks_far else _SHORT_ROW_BYTES)
                    return (is_short and self._later_row(stream, row * rows, outer[-1])) or ahead
                if rows not in _ROWS_WORTH_PREFETCHING:
                    return 0
                if axis in order.free or row >= PAGE or not self.loops:
                    return direction * _PREFETCH_BYTES
                # The rows end too soon, so it is the turn of those of the next tile.
                jump = self._jump(stream, self.loops[-1].axis, self.loops[-1].step)
                return 0 if order.target.prefetches_far and abs(jump) <= LONG_RUN else jump
            rows *= count if stream.strides[axis] != 0 else 1
        return 0

    def _useful_sweep(self, stream: Stream) -> Sweep | None:
        order = self.order
        sweep = self._sweep_of_fold(stream) if order.tile.is_scalar else self._sweep(stream)
        if sweep is None or (order.target.prefetches_far and not (sweep.piece and self.streaming)):
            return None
        # Rows that are read side by side are slow to come even from the last cache.
        is_slow = order.large == [stream] and sweep.height > 1
        is_large = order.leaves_cache(stream) or (is_slow and order.outgrows_cache(stream, times=2))
        return sweep if is_large else None

    def _comes_from_memory(self, stream: Stream) -> bool:
        """A transposition or a masked store suffers as soon as a few of its lines do."""
        order = self.order
        if order.has_gaps(stream) and order.crossing():
            return any(map(order.outgrows_cache, order.large))
        has_rows = max(map(order.rows_in_tile, order.large)) in _ROWS_WORTH_PREFETCHING
        is_scattered = order.crossing() or (has_rows and not order.tile.has_ordered_loops)
        times = 4 if self.streaming or is_scattered or order.has_gaps(order.store) else 2
        return any(order.outgrows_cache(s, times * self._thinness(s)) for s in order.large)

    def _thinness(self, stream: Stream) -> int:
        """How many bytes come into the cache for each one that the stream needs."""
        moves = (self.order.stride_bytes(stream, axis) for axis in range(self.nest.rank))
        nearest = min(min(filter(None, moves), default=0), CACHE_LINE)
        return max(nearest // (stream.size * len(stream.offsets)), 1)

    def choose(self, stream: Stream) -> Prefetch:
        order = self.order
        if stream.is_scratch or stream not in order.large:
            return 0
        if any(self._finds_lines(stream, other) for other in order.large):
            return 0
        if (sweep := self._useful_sweep(stream)) is not None:
            return sweep
        if order.tile.is_scalar or (order.store.loads and order.crossing()):
            return 0
        if stream.stores and self.streaming:
            return 0
        if not self._comes_from_memory(stream):
            return 0
        if skew := self.nest.skew:
            return self._jump(stream, skew.across, _SKEWED_COLUMNS)
        return slab_of(stream, order, self.loops) or self._distance(stream)


def prefetches(
    order: LoopOrder, loops: list[Loop], threaded_axis: int | None, streaming: int
) -> dict[int, Prefetch]:
    """For the streams with these numbers."""
    chosen = map(_Prefetcher(order, loops, threaded_axis, streaming).choose, order.nest.streams)
    return {position: prefetch for position, prefetch in enumerate(chosen) if prefetch}
