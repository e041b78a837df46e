"""Chooses the tile of a nest: it tries each width of register, and takes the cheapest."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.order import rows_clash
from xdsl_memref_ext.layout.loops.shapes import (
    BUSY_VECTORS,
    LIGHT_WORK,
    Shapes,
    fastest_first,
    has_page_rows,
)
from xdsl_memref_ext.layout.loops.stacking import stacked
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, CACHE_WAYS, Target
from xdsl_memref_ext.layout.loops.tiles import Tile

_SCALARS_AT_ONCE = 4
# A sparing store goes through the lanes that have changed, with one bit for each.
_BITS_IN_WORD = 64
_LARGE_TILE_INSTRUCTIONS = 400
# A longer body has little overhead already, and more copies of it would need spills.
_UNROLLED_INSTRUCTIONS = 40
# The shuffles of whole groups are more regular, and run faster than their count says.
_FEWEST_GROUPS, _WHOLE_GROUPS_FACTOR = 4, 0.8


def _weighed(option: tuple[float, Tile]) -> float:
    cost, tile = option
    return cost if tile.lanes.bit_count() == 1 else cost * _WHOLE_GROUPS_FACTOR


class _Search(Shapes):
    def _fitting_copies(self, axis: int, step: int, wanted: int, slack: int) -> int:
        extent, oracle = self.nest.extents[axis], self.oracle
        while wanted > 1:
            span = step * wanted
            is_long = oracle.suggests(fn.le(span * slack, extent)) and oracle.holds(
                fn.le(span, extent)
            )
            if is_long or oracle.is_given(fn.eq(fn.mod(extent, span), 0)):
                break
            wanted //= 2
        return wanted

    def candidates(self, lanes: int, width: int) -> Iterator[Tile]:
        """Copies lie along the first axis that a stream has more of."""
        shapes = (self.shape(lanes, lanes >> halvings) for halvings in range(lanes.bit_length()))
        if (shape := next(filter(None, shapes), None)) is None:
            return
        nest = self.nest.map_numbers(self.oracle.known)
        tile = Tile(nest, shape, self.free.stop, lanes, masks=self.target.has_masks)
        leads: dict[int, None] = {}
        store = nest.lane_stream
        may_scatter = lanes < width and (len(store.stores) == 1 or store.size < 4)
        for stream in [store, *(nest.in_memory if may_scatter else [])]:
            axes = fastest_first(stream, self.free, self.oracle)
            leads |= dict.fromkeys([axis for axis in axes if nest.extents[axis] != shape[axis]][:1])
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
        # Of two tiles that are about as fast, a large one takes longer to compile.
        excess = max(cost * prod(tile.steps) / _LARGE_TILE_INSTRUCTIONS - 1, 0)
        return cost * redone * (1 + excess / 16)

    def _cheapest(self, width: int) -> tuple[float, Tile]:
        best: tuple[float, Tile] | None = None
        lanes, narrowest = width, min(stream.size for stream in self.nest.in_memory)
        while lanes:
            for tile in self.candidates(lanes, width):
                if (cost := self.cost(tile)) < (best[0] if best else float("inf")):
                    best = cost, tile
            # With fewer lanes, the stores alone would cost this much.
            if best and best[0] * lanes <= 8 and not self.ordered and lanes * narrowest <= 32:
                break
            lanes //= 2
        assert best is not None
        return best

    def _transposes_groups(self, tile: Tile) -> bool:
        """Then no other tile is worth the time that it takes to find its cost."""
        are_whole = all(stream.strides[self.free[-1]] in (1, -1) for stream in tile.nest.in_memory)
        return are_whole and len(tile.registers) * tile.shape[-1] == tile.lanes

    def best(self) -> Tile:
        narrowest = min(stream.size for stream in self.nest.in_memory)
        width = self.target.vector_bytes // max(narrowest, self.nest.widest // 4)
        scanned_rows = self._scanned_rows()
        width = min(width, scanned_rows or width)
        options = [(self.cost(tile), tile) for tile in self._of_whole_groups(width)]
        if not any(self._transposes_groups(tile) for _, tile in options):
            options.append(self._cheapest(width))
        cost, tile = min(options, key=_weighed)
        if self._scatters(tile) and not self.nest.written[0].skew:
            return self._one_by_one()
        tile.instructions = cost
        return tile if scanned_rows else self._unrolled(tile)

    def _of_whole_groups(self, width: int) -> Iterator[Tile]:
        """Vectors that end with a group of odd length, such as a pixel, and are not quite full."""
        nest = self.nest
        is_light = nest.work <= LIGHT_WORK and nest.widest * width == self.target.vector_bytes
        if not (self.target.has_masks and is_light) or self.ordered or nest.skew:
            return
        group = self.oracle.pin_if_within(nest.extents[self.free[-1]])
        if isinstance(group, int) and group.bit_count() > 1 and _FEWEST_GROUPS * group < width:
            lanes = group << (width // group).bit_length() - 1
            yield from self.candidates(lanes, lanes)

    def _scanned_rows(self) -> int | None:
        """How many to take at once, if it writes along rows. Each keeps lines in the cache."""
        store = self.nest.written[0]
        axes = fastest_first(store, range(self.free.start, self.nest.rank), self.oracle)
        if len(axes) < 2 or axes[0] not in self.ordered:
            return None
        if self.oracle.value(self.nest.extents[axes[0]]) <= SHORT:
            return None
        if any(
            rows_clash(s, axes[1], self.oracle)
            for s in self.nest.in_memory
            if s.strides[axes[1]] != 0
        ):
            return 4 if store.size >= 4 or store.strides[axes[0]] not in (1, -1) else 8
        return self.target.vector_bytes // store.size

    def _scatters(self, tile: Tile) -> bool:
        """Whether taking each result out of its vector would cost more than vectors save."""
        store = tile.nest.written[0]
        lanes = [tile.lanes_of(store, 0, (), k) for k in store.stores]
        singly = all(w.length == 1 for w in tile.transfer(store, lanes, is_store=True).windows)
        is_light = (
            not self.ordered and self.nest.work <= LIGHT_WORK and not self.nest.is_slow_on_scalars
        )
        return singly and is_light and store.strides[tile.lead] != 1

    def _one_by_one(self) -> Tile:
        """Some scalars at a time. LLVM's vectorizer would take seconds here, and gain nothing."""
        shape, axis = [1] * self.nest.rank, self.free[-1]
        self.take(shape, axis, _SCALARS_AT_ONCE)
        return Tile(
            self.nest.map_numbers(self.oracle.known), tuple(shape), self.free.stop, lead=axis
        )

    def _transposed_rows(self, tile: Tile) -> list[Stream]:
        """The streams whose rows lie along an ordered loop, and are transposed into lanes."""
        axes = [a for a in self.ordered if tile.nest.extents[a] != tile.shape[a] >= 4]
        moving = (stream for stream in tile.nest.in_memory if stream.strides[tile.lead] != 0)
        return [s for s in moving if any(s.strides[a] in (-2, -1, 1, 2) for a in axes)]

    def _wanted_copies(self, tile: Tile) -> int:
        """More copies hide the latency of a running sum, and the overhead of the loop."""
        store, vector_bytes = tile.nest.written[0], self.target.vector_bytes
        vectors = len(tile.registers) * -(-tile.width * self.nest.widest // vector_bytes)
        if transposed := self._transposed_rows(tile):
            is_chain = vectors == 1 and not self.nest.folds_integers and tile.width < SHORT
            return 1 + (
                is_chain and not any(rows_clash(s, tile.lead, self.oracle) for s in transposed)
            )
        if tile.has_ordered_loops or len(tile.instances) > BUSY_VECTORS:
            return BUSY_VECTORS // vectors
        # A transposition should finish each line that it starts to write.
        run = abs(self.oracle.value(store.strides[tile.lead])) * store.size * tile.steps[tile.lead]
        if 2 * run == CACHE_LINE and 1 < len(tile.registers) <= vectors <= BUSY_VECTORS:
            return 1 + (tile.steps[tile.lead] < SHORT)
        return min(BUSY_VECTORS // vectors, int(_UNROLLED_INSTRUCTIONS / tile.size))

    def _most_rows(self, tile: Tile) -> int | None:
        """How many it can read side by side, if they compete for the cache."""
        clashing = [
            stream
            for stream in tile.nest.in_memory
            if any(
                0 < abs(self.oracle.value(stream.strides[a])) * stream.size < CACHE_LINE
                for a in tile.ordered_loops
            )
            and stream.strides[tile.lead] != 0
            and rows_clash(stream, tile.lead, self.oracle)
        ]
        return CACHE_WAYS // len(clashing) if clashing else None

    def _unrolled(self, tile: Tile) -> Tile:
        if tile.lead not in self.free or tile.nest.extents[tile.lead] == tile.shape[tile.lead]:
            return tile
        crowded = [
            s for s in self._transposed_rows(tile) if has_page_rows(s, tile.lead, self.oracle)
        ]
        # Half a vector is better than lines that are lost before their end is read.
        are_too_many = len(crowded) > 1 or (crowded and tile.width > CACHE_WAYS)
        if are_too_many and crowded[0].size == 4 == tile.lanes:
            return replace(tile, copies=max(CACHE_WAYS // (tile.lanes * len(crowded)), 1))
        if tile.width * self.nest.widest >= self.target.vector_bytes:
            wanted = self._wanted_copies(tile)
            if wanted > 1 and (rows := self._most_rows(tile)) is not None:
                wanted = min(wanted, rows // tile.steps[tile.lead])
            if self.nest.is_sparing:
                wanted = min(wanted, _BITS_IN_WORD // tile.width)
            wanted = 1 << max(wanted.bit_length() - 1, 0)
            tile.copies *= self._fitting_copies(
                tile.lead, tile.steps[tile.lead], wanted, 3 if self.ordered else 8
            )
        return tile


def choose_tile(nest: Nest, free: range, oracle: Oracle, target: Target) -> Tile:
    return stacked(_Search(nest, free, oracle, target).best(), free, oracle, target)
