"""Grows the shape of a tile until it fills vectors of some width."""

from math import gcd, prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.target import CACHE_WAYS, PAGE, Target

_MAX_REGISTERS = 32
_MAX_UNROLLED = 32
_FEW_LARGE_ELEMENTS = 12
_MAX_VECTOR_OPS = 1024
# This many independent vectors hide the latency of an addition.
BUSY_VECTORS = 4
LIGHT_WORK = 4
SHORT_ROW = 64


def fastest_first(stream: Stream, axes: range, oracle: Oracle) -> list[int]:
    moving = [axis for axis in reversed(axes) if stream.strides[axis] != 0]
    return sorted(moving, key=lambda axis: abs(oracle.value(stream.strides[axis])))


def has_page_rows(stream: Stream, axis: int, oracle: Oracle) -> bool:
    """Then the first cache holds a line from only `CACHE_WAYS` of them."""
    row = stream.strides[axis] * stream.size
    return row != 0 and oracle.suggests(fn.eq(fn.mod(row, PAGE), 0))


class Shapes:
    """The axes in `free` are independent. Those after them keep their order."""

    def __init__(self, nest: Nest, free: range, oracle: Oracle, target: Target) -> None:
        self.nest, self.free, self.oracle, self.target = nest, free, oracle, target
        self.ordered = range(free.stop, nest.rank)
        # A tile takes one index along these, since the loops inside them may end early.
        self.uneven = range(free.stop, max((cut.axes[-1] for cut in nest.ragged), default=0))
        self.row = self._short_row()
        self.sparseness = max(map(self._sparseness, nest.in_memory))

    def _sparseness(self, stream: Stream) -> float:
        """How many vectors it loads or stores for one that is full. Gaps in stores cost double."""
        axes = fastest_first(stream, range(self.free.start, self.nest.rank), self.oracle)
        if not axes or stream.skew:
            return 2 if stream.stores else 1
        step = abs(self.oracle.value(stream.strides[axes[0]])) / len(stream.offsets)
        return min(step, SHORT) * (2 if stream.stores else 1)

    def _short_row(self) -> int | None:
        """An axis of a few vectors along which all streams go. A loop over it would cost much."""
        axis, nest = self.free[-1], self.nest
        # The test of each tile would cost more still.
        is_tested = nest.overreaches and not self.ordered
        if nest.rank == 1 or (nest.work > LIGHT_WORK * len(nest.written) and not is_tested):
            return None
        if any(stream.strides[axis] not in (-2, -1, 0, 1, 2) for stream in nest.in_memory):
            return None
        limit = min(SHORT_ROW << is_tested, BUSY_VECTORS * self.target.vector_bytes // nest.widest)
        if not self.oracle.is_given(
            fn.in_range(nest.extents[axis] - SHORT - 1, max(limit - SHORT, 0))
        ):
            return None
        self.oracle.pin(nest.extents[axis])
        return axis

    def take(self, shape: list[int], axis: int, wanted: int) -> bool:
        """Grow the tile towards `wanted` along `axis`. True if it takes the whole axis."""
        extent = self.oracle.pin_if_within(self.nest.extents[axis])
        # A vector holds few large elements, and a short loop over such vectors would cost much.
        is_few = wanted > 1 and self.nest.written[0].size == 8
        most = max(2 * wanted - 1, _FEW_LARGE_ELEMENTS * is_few)
        if isinstance(extent, int) and extent <= min(most, SHORT):
            shape[axis] = extent
            return True
        while not self.oracle.allows(fn.le(wanted, extent)):
            wanted //= 2
        shape[axis] = max(shape[axis], wanted)
        return shape[axis] == extent

    def _fill_lanes(self, shape: list[int], lanes: int) -> None:
        """Take enough of the written stream for a register."""
        stream, count = self.nest.lane_stream, 1
        if self.row is not None:
            shape[self.row] = self.oracle.value(self.nest.extents[self.row])
            if shape[self.row] >= lanes:
                return
        for axis in fastest_first(stream, self.free, self.oracle):
            self.oracle.pin_if_within(stream.strides[axis], max(SHORT, 2 * count))
            self.take(shape, axis, lanes // gcd(lanes, count))
            count *= shape[axis]
            if count >= lanes:
                return

    def _fill_window(self, shape: list[int], stream: Stream, lanes: int) -> None:
        """Take enough of the neighbours in `stream` for a whole vector load to be of use."""
        span = 1
        axes = fastest_first(stream, range(self.free.start, self.nest.rank), self.oracle)
        # An element that fills many lanes is worth a load of its own.
        if prod(shape[axis] for axis in self.free if axis not in axes) >= SHORT:
            return
        if any(shape[axis] >= lanes and stream.strides[axis] in (1, -1) for axis in axes):
            return
        if all(shape[axis] == 1 for axis in axes if axis in self.free):
            return
        if stream.skew:
            self.take(shape, stream.skew.down, lanes * (1 if stream.stores else 2))
            return
        for axis in axes:
            stride = self.oracle.pin_if_within(stream.strides[axis], max(SHORT, 2 * span))
            later = range(axis + 1, self.nest.rank) if axis in self.ordered else ()
            if not isinstance(stride, int) or abs(stride) >= lanes or axis in self.uneven:
                return
            if any(shape[inner] != self.oracle.known(self.nest.extents[inner]) for inner in later):
                return
            # One load cannot cover a row with gaps, because it would reach past the last element.
            has_gaps = span == 1 and abs(stride) > len(stream.offsets)
            if not self.take(
                shape, axis, lanes // gcd(lanes, stride) * (1 + (has_gaps and stride % 2 == 0))
            ):
                return
            span = abs(stride) * shape[axis]

    def _is_table(self, stream: Stream) -> bool:
        """A few elements that are read again and again. They are loaded outside the inner loop."""
        moving = (n for n, stride in zip(self.nest.extents, stream.strides) if stride != 0)
        count, points = prod(map(self.oracle.value, moving)), self.oracle.value(self.nest.points)
        return not (stream.stores or self.ordered) and count <= SHORT < points // SHORT

    def _has_distant_rows(self, axis: int) -> bool:
        """Many of them at once would compete for the cache, or for the hardware's prefetcher."""
        streams, oracle = self.nest.in_memory, self.oracle
        far = sum(abs(oracle.value(s.strides[axis])) * s.size > PAGE for s in streams)
        return far > 1 or any(has_page_rows(stream, axis, oracle) for stream in streams)

    def _unroll_short_loops(self, shape: list[int]) -> None:
        for axis in reversed(self.ordered[len(self.uneven) :]):
            extent = self.oracle.pin_if_within(self.nest.extents[axis])
            if not isinstance(extent, int) or prod(shape[axis:]) * extent > _MAX_UNROLLED // 2:
                return
            if extent > CACHE_WAYS and self._has_distant_rows(axis):
                return
            shape[axis] = extent

    def shape(self, lanes: int, window: int) -> tuple[int, ...] | None:
        shape = [1] * self.nest.rank
        self._unroll_short_loops(shape)
        self._fill_lanes(shape, lanes)
        for stream in self.nest.in_memory:
            if not self._is_table(stream):
                self._fill_window(shape, stream, window)
        if self.nest.has_slow_fold and self.ordered and prod(shape[self.free.stop :]) == 1:
            self.take(shape, self.ordered[-1], BUSY_VECTORS)
        points, unrolled = prod(shape[: self.free.stop]), prod(shape[self.free.stop :])
        registers = points * unrolled // lanes
        too_large = (
            registers * max(self.sparseness / 2, 1) > _MAX_REGISTERS
            or registers * self.nest.work > _MAX_VECTOR_OPS
        )
        can_shrink = window > 1 or points > lanes * BUSY_VECTORS * 2
        if points < lanes or ((too_large or unrolled > _MAX_UNROLLED) and can_shrink):
            return None
        return tuple(shape)
