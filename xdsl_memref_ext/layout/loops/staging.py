"""Plans that go through scratch memory: hard transpositions, and copies that overlap.

A tile touches many rows at once. If they compete for a few places in the cache, each line is
fetched several times. A block in scratch memory has rows that do not, and moves in long runs.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.order import LONG_RUN, LoopOrder, rows_clash
from xdsl_memref_ext.layout.loops.schedule import Schedule, Stage, schedule
from xdsl_memref_ext.layout.loops.shapes import fastest_first
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE, Target
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.layout.view import dense

# From this many lines of a tile in one set of the first cache, a load or a store is staged.
_CROWDED_LOAD, _CROWDED_STORE, _ENOUGH_ROWS = 16, 8, 64
# Blocks stay in the second cache. An array that comes from memory needs the longer runs.
_BLOCK_BYTES, _LARGE_BLOCK_BYTES, _LARGE_ARRAY_BYTES = 64 << 10, 192 << 10, 4 << 20
_SHORT_ROW_BYTES = 1024

PlanFree = Callable[[Nest], Schedule]
"""Plans a nest whose iterations are all independent, for one thread."""


def _copy(extents: Sequence[Num], source: Stream, target: Stream) -> Nest:
    """The offsets of each stream are neighbours, and become one more axis."""
    first, one = min(source.offsets) * source.size, frozenset([0])
    streams = (
        replace(s, base=s.base + first, strides=(*s.strides, 1), loads=loads, stores=one - loads)
        for s, loads in ((source, one), (target, frozenset[int]()))
    )
    moving = (n if stride != 0 else 1 for n, stride in zip(extents, target.strides))
    places = (0, 0), (1, 0)
    return Nest((*moving, len(source.offsets)), (*streams,), places, body=None, widest=source.size)


def through_temporary(nest: Nest, oracle: Oracle, plan_free: PlanFree) -> list[Schedule]:
    """A copy whose sides overlap."""
    source, target = nest.streams
    order = fastest_first(target, range(nest.rank), oracle)[::-1]
    strides = dict(zip(order, dense([nest.extents[axis] for axis in order]).strides))
    temporary = replace(
        target, base=0, strides=tuple(strides.get(a, 0) for a in range(nest.rank)), is_scratch=True
    )
    halves = _copy(nest.extents, source, temporary), _copy(nest.extents, temporary, target)
    return [replace(plan_free(half), scratch_bytes=nest.points * target.size) for half in halves]


class _Stager(LoopOrder):
    def __init__(self, direct: Schedule, oracle: Oracle, target: Target) -> None:
        super().__init__(direct.tile, range(direct.tile.nest.rank), oracle, target)
        self.streaming, self.loops = direct.streaming, direct.loops

    def _is_large_with_gaps(self, stream: Stream) -> bool:
        is_large = fn.le(_LARGE_ARRAY_BYTES, self.footprint(stream))
        gains = stream.size == 1 or not self.target.prefetches_far
        return gains and self.has_gaps(stream) and self.oracle.is_given(is_large)

    def _is_huge_mix(self) -> bool:
        """Some input goes with the store, so no order of tiles has long runs for all."""
        return not self.target.prefetches_far and len(self.large) > 2 and self.is_huge(self.store)

    def _gains_from_long_stores(self) -> bool:
        """A block can go past the cache where the short runs of a tile cannot, or do so slowly."""
        crossing = self.crossing()
        if not (len(crossing) == 1 and self.target.can_stream and len(self.large) == 2):
            return False
        axis, other = (fastest_first(s, self.free, self.oracle)[0] for s in (*crossing, self.store))
        if axis == other or not self.is_huge(self.store):
            return False
        is_short = self.stride_bytes(self.store, axis) < _SHORT_ROW_BYTES
        return is_short or not (self.streaming or self.target.prefetches_far)

    def gaining_streams(self) -> list[Stream]:
        """A tile that takes the whole of the crossing axes needs help only if very crowded."""
        stores_gain = self._gains_from_long_stores()
        # Stores past the cache seldom need anything else.
        if self.streaming and (self.nest.widest > 2 or self.target.has_masks) and not stores_gain:
            return []
        crossing = [stream for stream in self.crossing() if not stream.stores]
        inputs = crossing or [stream for stream in self.large if not stream.stores]
        return [
            stream
            for stream in dict.fromkeys([*inputs, self.store])
            if stream.breadth == len(stream.offsets)
            and (
                (stream in crossing and (self._is_large_with_gaps(stream) or self._is_huge_mix()))
                or (stream is self.store and stores_gain)
                or self._is_crowded(stream, crosses=bool(crossing))
            )
        ]

    def _in_use(self, stream: Stream) -> list[int]:
        """The box that the loops cover before the stream moves along its row, or enough of it."""
        box, along = list(self.steps), self.walk(stream)[:1]
        if not along or self.stride_bytes(stream, along[0]) * box[along[0]] >= LONG_RUN:
            return box
        for position, loop in reversed(list(enumerate(self.loops))):
            if loop.axis in along:
                break
            blocks = (outer.step for outer in self.loops[:position] if outer.axis == loop.axis)
            length = min([self.oracle.value(self.nest.extents[loop.axis]), *blocks])
            rows = (n for a, n in enumerate(box) if self.stride_bytes(stream, a) >= CACHE_LINE)
            box[loop.axis] = min(length, box[loop.axis] * max(_ENOUGH_ROWS // prod(rows), 1))
        return box

    def _is_crowded(self, stream: Stream, *, crosses: bool) -> bool:
        addresses, box = {0}, self.steps if stream.stores else self._in_use(stream)
        for axis, step in enumerate(box):
            addresses = {
                a + k * self.stride_bytes(stream, axis) for a in addresses for k in range(step)
            }
        lines = {address // CACHE_LINE for address in addresses}
        most = max(Counter(line % (PAGE // CACHE_LINE) for line in lines).values())
        # Nothing waits for a store, so a few long rows bear more.
        store_limit = _CROWDED_STORE * (1 if crosses else 2 * min(stream.size, 2))
        if most < (store_limit if stream.stores else _CROWDED_LOAD // (1 + self.has_gaps(stream))):
            return False
        # A wide tile of such elements is done with its lines so soon that scratch costs more.
        is_quick = self.target.has_masks and stream.size == 4 and not self.has_gaps(stream)
        if is_quick and not stream.stores:
            return False
        # Asking puts it in the guard, so that rows that do not clash get another plan.
        for axis, step in enumerate(box):
            if step > 1:
                rows_clash(stream, axis, self.oracle)
        return True

    def _block_shape(self, streams: Sequence[Stream], block_bytes: int) -> list[int]:
        """It grows along the stream that has the shortest runs."""
        lengths = [self.oracle.value(extent) for extent in self.nest.extents]
        shape = [1] * self.nest.rank

        def next_axis(stream: Stream) -> list[tuple[int, int]]:
            run = stream.size * len(stream.offsets)
            for axis in fastest_first(stream, self.free, self.oracle):
                run *= shape[axis]
                if shape[axis] < lengths[axis]:
                    return [(run, axis)]
            return []

        size = max(stream.size * len(stream.offsets) for stream in streams)
        while 3 * prod(shape) * size <= 2 * block_bytes:
            if not (options := [option for stream in streams for option in next_axis(stream)]):
                break
            _, axis = min(options)
            shape[axis] = min(2 * shape[axis], lengths[axis])
        for axis, (length, extent) in enumerate(zip(lengths, self.nest.extents)):
            if shape[axis] == length:
                self.oracle.pin(extent)
                continue
            # The last block moves back over its neighbour, so it should not have far to go.
            even = -(-length // -(-length // shape[axis]))
            unit = max(min(shape[axis] // 4, CACHE_LINE // self.store.size), 1)
            shape[axis] = -(-even // unit) * unit
            self.oracle.holds(fn.le(shape[axis], extent))
        return shape

    def _scratch(self, stream: Stream, shape: list[int], start: int) -> tuple[Stream, int]:
        """A block from byte `start` on, in the order of `stream`, and where it ends."""
        strides, span = [0] * self.nest.rank, len(stream.offsets) * stream.size
        for axis in fastest_first(stream, self.free, self.oracle):
            if span >= LONG_RUN:
                span = (-(-span // CACHE_LINE) | 1) * CACHE_LINE
            strides[axis], span = span // stream.size, span * shape[axis]
        base = start - min(stream.offsets) * stream.size
        scratch = Stream(base, tuple(strides), stream.size, stream.loads, stream.stores)
        return replace(scratch, is_scratch=True), start + span + -span % CACHE_LINE

    def staged(self, chosen: Sequence[Stream], plan_free: PlanFree) -> Schedule:
        is_large = len(chosen) > 1 and self.reach(self.store) >= _LARGE_ARRAY_BYTES
        block_bytes = _LARGE_BLOCK_BYTES if is_large else _BLOCK_BYTES
        # The hardware fetches the short runs of a small block in time only from nearby.
        times = 16 if len(chosen) == 1 and len(self.large) == 2 else 64
        if not any(self.outgrows_cache(stream, times) for stream in self.large):
            block_bytes //= 4
        shape = self._block_shape([self.store, *(self.crossing() or self.large)], block_bytes)
        nest = self.nest.map_numbers(self.oracle.known)
        block = replace(nest, extents=tuple(shape))
        for axis in (axis for axis, length in enumerate(shape) if length == 1):
            block = block.sliced(axis, 0, 1, 0)
        streams = [
            replace(part, base=0, is_limit=False, whole_bytes=self.footprint(whole))
            for part, whole in zip(block.streams, nest.streams)
        ]
        before: list[Stage] = []
        after: list[Stage] = []
        used = 0
        for position in map(self.nest.streams.index, chosen):
            outside = streams[position]
            streams[position], used = self._scratch(outside, shape, used)
            ends = (streams[position], outside) if outside.stores else (outside, streams[position])
            stage = Stage(plan_free(_copy(shape, *ends)), (position, position))
            (after if outside.stores else before).append(stage)
        main = Stage(plan_free(replace(block, streams=tuple(streams))), (*range(len(streams)),))
        blocks = schedule(Tile(nest, tuple(shape), nest.rank), self.free, self.oracle, self.target)
        stages = *before, main, *after
        return replace(
            blocks, stages=stages, scratch_bytes=used, streaming=0, prefetch={}, has_own_edges=False
        )


def staged(direct: Schedule, oracle: Oracle, target: Target, plan_free: PlanFree) -> Schedule:
    """`direct`, unless scratch memory is likely to help."""
    tile, nest = direct.tile, direct.tile.nest
    if direct.fixed or direct.is_scalar or direct.scratch_bytes != 0 or tile.ordered < nest.rank:
        return direct
    if nest.skew or nest.overreaches or any(stream.loads for stream in nest.written):
        return direct
    stager = _Stager(direct, oracle, target)
    chosen = stager.gaining_streams()
    if not chosen or not oracle.is_given(fn.le(_BLOCK_BYTES // 4, stager.footprint(stager.store))):
        return direct
    return stager.staged(chosen, plan_free)
