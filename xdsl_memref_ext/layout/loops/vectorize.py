"""Chooses the tile of a nest: it tries each width of register, and takes the cheapest."""

from collections.abc import Iterator
from dataclasses import replace
from math import gcd, prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.layout.loops.tiles import Tile

_MAX_REGISTERS = 32
_MAX_UNROLLED = 32
_MAX_VECTOR_OPS = 1024
# This many independent vectors hide the latency of an addition.
_BUSY_VECTORS = 4
_LIGHT_WORK = 4
_SCALARS_AT_ONCE = 4
_LARGE_TILE_INSTRUCTIONS = 8000
SHORT_ROW = 64


def fastest_first(stream: Stream, axes: range, oracle: Oracle) -> list[int]:
    moving = [axis for axis in reversed(axes) if stream.strides[axis] != 0]
    return sorted(moving, key=lambda axis: abs(oracle.value(stream.strides[axis])))


class _Search:
    """The axes in `free` are independent. Those after them keep their order."""

    def __init__(self, nest: Nest, free: range, oracle: Oracle, target: Target) -> None:
        self.nest, self.free, self.oracle, self.target = nest, free, oracle, target
        self.ordered = range(free.stop, nest.rank)
        self.row = self._short_row()
        self.sparseness = max(map(self._sparseness, nest.in_memory))

    def _sparseness(self, stream: Stream) -> float:
        """How many vectors it loads or stores for one that is full. Gaps in stores cost double."""
        axes = fastest_first(stream, range(self.free.start, self.nest.rank), self.oracle)
        step = abs(self.oracle.value(stream.strides[axes[0]])) / len(stream.offsets) if axes else 1
        return min(step, SHORT) * (2 if stream.stores else 1)

    def _short_row(self) -> int | None:
        """An axis of a few vectors along which all streams go. A loop over it would cost much."""
        axis, nest = self.free[-1], self.nest
        if nest.rank == 1 or nest.work > _LIGHT_WORK:
            return None
        if any(stream.strides[axis] not in (-2, -1, 0, 1, 2) for stream in nest.in_memory):
            return None
        limit = min(SHORT_ROW, _BUSY_VECTORS * self.target.vector_bytes // nest.widest)
        if not self.oracle.is_given(
            fn.in_range(nest.extents[axis] - SHORT - 1, max(limit - SHORT, 0))
        ):
            return None
        self.oracle.pin(nest.extents[axis])
        return axis

    def _take(self, shape: list[int], axis: int, wanted: int) -> bool:
        """Grow the tile towards `wanted` along `axis`. True if it takes the whole axis."""
        extent = self.oracle.pin_if_within(self.nest.extents[axis])
        if isinstance(extent, int) and extent <= SHORT and extent < 2 * wanted:
            shape[axis] = extent
            return True
        while not self.oracle.allows(fn.le(wanted, extent)):
            wanted //= 2
        shape[axis] = max(shape[axis], wanted)
        return shape[axis] == extent

    def _fill_lanes(self, shape: list[int], lanes: int) -> None:
        """Take enough of the written stream for a register."""
        stream, count = self.nest.written[0], 1
        if self.row is not None:
            shape[self.row] = self.oracle.value(self.nest.extents[self.row])
            if shape[self.row] >= lanes:
                return
        for axis in fastest_first(stream, self.free, self.oracle):
            self.oracle.pin_if_within(stream.strides[axis], max(SHORT, 2 * count))
            self._take(shape, axis, lanes // gcd(lanes, count))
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
        for axis in axes:
            stride = self.oracle.pin_if_within(stream.strides[axis], max(SHORT, 2 * span))
            later = range(axis + 1, self.nest.rank) if axis in self.ordered else ()
            if not isinstance(stride, int) or abs(stride) >= lanes:
                return
            if any(shape[inner] != self.oracle.known(self.nest.extents[inner]) for inner in later):
                return
            # One load cannot cover a row with gaps, because it would reach past the last element.
            has_gaps = span == 1 and abs(stride) > len(stream.offsets)
            if not self._take(
                shape, axis, lanes // gcd(lanes, stride) * (1 + (has_gaps and stride % 2 == 0))
            ):
                return
            span = abs(stride) * shape[axis]

    def _unroll_short_loops(self, shape: list[int]) -> None:
        for axis in reversed(self.ordered):
            extent = self.oracle.pin_if_within(self.nest.extents[axis])
            if not isinstance(extent, int) or prod(shape[axis:]) * extent > _MAX_UNROLLED // 2:
                return
            shape[axis] = extent

    def _fitting_copies(self, axis: int, step: int, wanted: int, slack: int) -> int:
        extent = self.nest.extents[axis]
        while wanted > 1:
            span = step * wanted
            if (
                fn.mod(extent, span) == 0
                or self.oracle.suggests(fn.le(span * slack, extent))
                and self.oracle.holds(fn.le(span, extent))
            ):
                break
            wanted //= 2
        return wanted

    def _shape(self, lanes: int, window: int) -> tuple[int, ...] | None:
        shape = [1] * self.nest.rank
        self._unroll_short_loops(shape)
        self._fill_lanes(shape, lanes)
        for stream in self.nest.in_memory:
            self._fill_window(shape, stream, window)
        if self.nest.has_slow_fold and self.ordered and prod(shape[self.free.stop :]) == 1:
            self._take(shape, self.ordered[-1], _BUSY_VECTORS)
        points, unrolled = prod(shape[: self.free.stop]), prod(shape[self.free.stop :])
        registers = points * unrolled // lanes
        too_large = (
            registers * max(self.sparseness / 2, 1) > _MAX_REGISTERS
            or registers * self.nest.work > _MAX_VECTOR_OPS
        )
        can_shrink = window > 1 or points > lanes * _BUSY_VECTORS * 2
        if points < lanes or ((too_large or unrolled > _MAX_UNROLLED) and can_shrink):
            return None
        return tuple(shape)

    def candidates(self, lanes: int, width: int) -> Iterator[Tile]:
        """Copies lie along the first axis that a stream has more of."""
        shapes = (self._shape(lanes, lanes >> halvings) for halvings in range(lanes.bit_length()))
        if (shape := next(filter(None, shapes), None)) is None:
            return
        nest = self.nest.map_numbers(self.oracle.known)
        tile = Tile(nest, shape, self.free.stop, lanes, masks=self.target.has_masks)
        unfinished = (
            [
                a
                for a in fastest_first(stream, self.free, self.oracle)
                if nest.extents[a] != shape[a]
            ]
            for stream in (nest.written[0], *nest.in_memory * (lanes < width))
        )
        leads = dict.fromkeys(axes[0] for axes in unfinished if axes)
        for lead in leads:
            copies = self._fitting_copies(lead, shape[lead], width // lanes, 1)
            yield replace(tile, lead=lead, copies=copies)
        if not leads:
            yield tile

    def cost(self, tile: Tile) -> float:
        extents = [self.oracle.value(extent) for extent in self.nest.extents]
        repeats = prod(-(-extents[axis] // tile.shape[axis]) for axis in self.ordered)
        redone = prod(
            -(-extents[a] // tile.steps[a]) * tile.steps[a] / extents[a] for a in self.free
        )
        cost = tile.cost(self.target, repeats)
        # Of two tiles that are about as fast, the smaller takes less time to compile.
        return cost * redone * (1 + cost * prod(tile.steps) / _LARGE_TILE_INSTRUCTIONS)

    def best(self) -> Tile:
        narrowest = min(stream.size for stream in self.nest.in_memory)
        width = self.target.vector_bytes // max(narrowest, self.nest.widest // 4)
        best: tuple[float, Tile] | None = None
        lanes = width
        while lanes:
            for tile in self.candidates(lanes, width):
                if (cost := self.cost(tile)) < (best[0] if best else float("inf")):
                    best = cost, tile
            # With fewer lanes, the stores alone would cost this much.
            if best and best[0] * lanes <= 8 and not self.ordered and lanes * narrowest <= 32:
                break
            lanes //= 2
        assert best is not None
        if self._scatters(best[1]):
            return self._one_by_one()
        best[1].instructions = best[0]
        return self._unrolled(best[1])

    def _scatters(self, tile: Tile) -> bool:
        """Whether taking each result out of its vector would cost more than vectors save."""
        lanes = [tile.lanes_of(tile.nest.written[0], 0, (), k) for k in tile.nest.written[0].stores]
        singly = all(window.length == 1 for window in tile.transfer(lanes, is_store=True).windows)
        is_light = not self.ordered and self.nest.work <= _LIGHT_WORK
        return singly and is_light and tile.nest.written[0].strides[tile.lead] != 1

    def _one_by_one(self) -> Tile:
        """Some scalars at a time. LLVM's vectorizer would take seconds here, and gain nothing."""
        shape, axis = [1] * self.nest.rank, self.free[-1]
        self._take(shape, axis, _SCALARS_AT_ONCE)
        return Tile(
            self.nest.map_numbers(self.oracle.known), tuple(shape), self.free.stop, lead=axis
        )

    def _unrolled(self, tile: Tile) -> Tile:
        """More copies hide the latency of a running sum, and the overhead of the loop."""
        if tile.lead not in self.free or tile.nest.extents[tile.lead] == tile.shape[tile.lead]:
            return tile
        transposes = any(
            tile.shape[axis] >= 4
            and any(s.strides[axis] in (-2, -1, 1, 2) for s in tile.nest.in_memory)
            for axis in self.ordered
            if tile.nest.extents[axis] != tile.shape[axis]
        )
        busy = (
            len(tile.registers)
            * (_BUSY_VECTORS if transposes else 1)
            * -(-tile.lanes * tile.copies * self.nest.widest // self.target.vector_bytes)
        )
        wanted = 1 << max((_BUSY_VECTORS // busy).bit_length() - 1, 0)
        if tile.lanes * tile.copies * self.nest.widest >= self.target.vector_bytes:
            tile.copies *= self._fitting_copies(
                tile.lead, tile.steps[tile.lead], wanted, 3 if self.ordered else 8
            )
        return tile


def choose_tile(nest: Nest, free: range, oracle: Oracle, target: Target) -> Tile:
    return _Search(nest, free, oracle, target).best()
