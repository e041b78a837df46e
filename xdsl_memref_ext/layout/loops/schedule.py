"""All that is decided about one nest, once it has a tile."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.caching import CacheUse
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.order import Loop
from xdsl_memref_ext.layout.loops.prefetching import Prefetch, Sweep, prefetches
from xdsl_memref_ext.layout.loops.reuse import with_reuse
from xdsl_memref_ext.layout.loops.row_blocks import with_row_blocks
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.layout.loops.threads import split
from xdsl_memref_ext.layout.loops.tiles import Tile

# In vector ops. Only a small tile is worth more code at the end of a row.
_SMALL_TILE = 48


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
    prefetch: Mapping[int, Prefetch] = field(default_factory=dict)
    threaded_axis: int | None = None
    threads: int = 1
    # The threads take this many slices of `threaded_axis`, one at a time.
    shares: int = 1
    # It is left to LLVM's vectorizer.
    is_scalar: bool = False
    # Its loops stay as they are, but LLVM should make vectors of the unrolled body.
    is_left_to_llvm: bool = False
    # Each load and store stays where the program has it.
    in_order: bool = False
    # The tiles at the ends of the innermost loop have code of their own.
    has_own_edges: bool = False
    # The innermost loop finishes its rows with tiles of these steps, in turn.
    narrower: tuple[int, ...] = ()
    # It leaves the last iteration of a row to those, so that its tiles may take in whole gaps.
    stops_early: bool = False
    # If there are any, the tile is a block, and these run in turn on it.
    stages: tuple[Stage, ...] = ()
    scratch_bytes: Num = 0

    @property
    def paused_loops(self) -> list[Loop]:
        """The tile loops inside a block of inner loops. Their running values wait in scratch."""
        axes = [loop.axis for loop in self.loops]
        if not self.tile.nest.inner or self.tile.ordered not in axes:
            return []
        inside = dict.fromkeys(axes[axes.index(self.tile.ordered) + 1 :])
        return [Loop(axis, self.tile.steps[axis]) for axis in inside]

    def waiting_place(self, indices: Sequence[Num]) -> Num:
        """The byte at which the running values of a tile wait. A tile may start before index 0."""
        tile, place = self.tile, 0
        for loop in self.paused_loops:
            count = fn.ceildiv(tile.nest.extents[loop.axis], loop.step) + 1
            place = place * count + fn.ceildiv(indices[loop.axis], loop.step)
        return place * tile.nest.running * len(tile.registers) * tile.width * tile.nest.widest

    def over(self, nest: Nest) -> Schedule:
        """The same for a part of its nest, or for one at other addresses."""
        tile = copy(self.tile)
        tile.nest = nest
        return replace(self, tile=tile)


class Stage(NamedTuple):
    """A nest over one block. Each base counts from the block's start in its anchor stream."""

    schedule: Schedule
    anchors: tuple[int, ...]


def _is_small(tile: Tile) -> bool:
    nest = tile.nest
    size = len(tile.registers) * len(tile.instances) * (nest.work + len(nest.places))
    return not tile.has_ordered_loops and size <= _SMALL_TILE


def _narrower(tile: Tile, loops: list[Loop], streaming: int) -> tuple[int, ...]:
    """An update should not move back: a load waits long for a store that it partly overlaps."""
    step = tile.steps[tile.lead]
    if [loop.axis == tile.lead for loop in loops] != [False] * (len(loops) - 1) + [True]:
        return ()
    if tile.width == 1 or any(stream.loads for stream in tile.nest.written):
        return tuple(max(step >> shift, 1) for shift in range(2, step.bit_length() + 1, 2))
    # In a short row, a whole tile is too much for a few last elements.
    if not isinstance(extent := tile.nest.extents[tile.lead], int) or extent > 4 * step:
        return ()
    last = max(1 << (extent % step - 1).bit_length(), 4)
    return (last,) if extent % step and step % (4 * last) == 0 and not streaming else ()


def schedule(tile: Tile, free: range, oracle: Oracle, target: Target) -> Schedule:
    cache = CacheUse(tile, free, oracle, target)
    aligned, streaming = cache.alignment_and_streaming()
    loops = with_row_blocks(cache, with_reuse(cache, cache.order(streaming=streaming > 0)))
    sharing = split(cache, loops)
    prefetch = prefetches(cache, loops, sharing[0], streaming)
    # Stores past the cache are very slow along several paths.
    if not streaming and not any(isinstance(p, Sweep) for p in prefetch.values()):
        loops = cache.interleaved(loops)
    fields = tile, free.start, tuple(loops), aligned, streaming, prefetch, *sharing
    axes = [loop.axis for loop in loops]
    if (
        not loops
        or tile.is_scalar
        or axes[-1] in axes[:-1]
        or loops[-1].ways > 1
        or not _is_small(tile)
    ):
        made = Schedule(*fields, is_scalar=tile.is_scalar)
        past_last = [extent + step for extent, step in zip(tile.nest.extents, tile.steps)]
        return replace(made, scratch_bytes=made.waiting_place(past_last))
    narrower = () if tile.lead in aligned else _narrower(tile, loops, streaming)
    # Where memory is the limit, more code would only take longer to compile.
    waits_for_memory = streaming or (prefetch and not cache.has_gaps(cache.store))
    has_own_edges = bool(narrower) or not waits_for_memory
    is_aligned = axes[-1] == tile.lead in aligned
    stops_early = is_aligned and tile.last_gap(cache.store) > 0 and not tile.nest.tests_tiles
    return Schedule(
        *fields, has_own_edges=has_own_edges, narrower=narrower, stops_early=stops_early
    )
