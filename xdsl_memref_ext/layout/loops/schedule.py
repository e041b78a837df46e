"""The loops round a tile: their order, cache blocks, alignment and threads."""

import os
from dataclasses import dataclass
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, Target
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.layout.loops.vectorize import fastest_first


def K(name, default):
    return int(os.environ.get(name, default))


# Starting a thread takes about as long as moving a tenth of this.
_BYTES_PER_THREAD = 4 << 20
_ROWS_AT_ONCE = 8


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
    # Tiles start on a cache line of the first written stream along this axis.
    aligned_axis: int | None = None
    # Whole cache lines are written past the cache.
    streaming: bool = False
    threaded_axis: int | None = None
    threads: int = 1
    # It is left to LLVM's vectorizer.
    is_scalar: bool = False
    # Each load and store stays where the program has it.
    in_order: bool = False


def footprint(nest: Nest, stream: Stream) -> Num:
    moving = (extent for extent, stride in zip(nest.extents, stream.strides) if stride != 0)
    return stream.size * len(stream.offsets) * prod(moving)


def _reach(nest: Nest, stream: Stream, oracle: Oracle) -> int:
    """About how many bytes the stream touches, even if it goes over them again."""
    span = 1 + sum(
        abs(oracle.value(s)) * (oracle.value(n) - 1) for s, n in zip(stream.strides, nest.extents)
    )
    return min(oracle.value(footprint(nest, stream)), span * stream.size)


def _run_block(
    tile: Tile, stream: Stream, free: range, oracle: Oracle, run_bytes: int
) -> dict[int, int]:
    """Block sizes with which the stream goes through `run_bytes` neighbouring bytes."""
    block: dict[int, int] = {}
    for axis in fastest_first(stream, free, oracle):
        stride, step = abs(oracle.value(stream.strides[axis])) * stream.size, tile.steps[axis]
        if stride >= run_bytes:
            break
        block[axis] = -(-run_bytes // (stride * step)) * step
    return block


def _threaded_axis(tile: Tile, order: list[int], oracle: Oracle, threads: int) -> int:
    """The outermost axis that splits evenly, or else the one with the most tiles."""
    tiles = {axis: oracle.value(tile.nest.extents[axis]) // tile.steps[axis] for axis in order}
    even = (axis for axis, count in tiles.items() if count % threads == 0 or count >= 8 * threads)
    return next(even, max(order, key=tiles.__getitem__))


def schedule(tile: Tile, free: range, oracle: Oracle, target: Target) -> Schedule:
    nest, steps, store = tile.nest, tile.steps, tile.nest.written[0]
    reach = {id(stream): _reach(nest, stream, oracle) for stream in nest.in_memory}
    main = max(nest.in_memory, key=lambda s: reach[id(s)] * (1.5 if s.stores else 1))
    large = [s for s in nest.in_memory if 4 * reach[id(s)] >= reach[id(main)]]

    def stride_of(stream: Stream, axis: int) -> int:
        return abs(oracle.value(stream.strides[axis])) * stream.size

    order = sorted(free, key=lambda axis: (-stride_of(main, axis), -stride_of(store, axis)))
    looped = [axis for axis in order if nest.extents[axis] != steps[axis]]
    block: dict[int, int] = {}
    for stream in large:
        walked = [axis for axis in fastest_first(stream, free, oracle) if axis in looped]
        if (
            stream is not main
            and walked
            and walked[0] != looped[-1]
            and stride_of(stream, walked[0]) < K("RUNL", 256)
        ):
            block |= _run_block(tile, stream, free, oracle, K("RUNL", 256))
    if block:
        for axis, size in _run_block(tile, main, free, oracle, K("RUNS", 1024)).items():
            block[axis] = max(size, block.get(axis, 0))
    inside = [axis for axis in looped if block.get(axis, 0) > steps[axis]]
    loops = [Loop(axis, block.get(axis, steps[axis])) for axis in looped]
    loops += [Loop(axis, steps[axis]) for axis in inside]
    # Down a column, a sum would use a few bytes of each row. It takes some rows at a time instead.
    first_ordered = free.stop
    if first_ordered < nest.rank and not nest.inner and steps[first_ordered] == 1 and looped:
        below = [
            k
            for k, loop in enumerate(loops)
            if 0 < stride_of(main, loop.axis) < stride_of(main, first_ordered)
        ]
        if below and oracle.suggests(fn.lt(2 * _ROWS_AT_ONCE, nest.extents[first_ordered])):
            loops.insert(below[0], Loop(first_ordered, _ROWS_AT_ONCE))

    total_bytes = sum(footprint(nest, stream) for stream in large)
    fast = free.stop - 1
    whole_lines = (
        store.strides[fast] == 1
        and steps[fast] * store.size % min(CACHE_LINE, target.vector_bytes) == 0
    )
    aligned = (
        whole_lines
        and K("ALIGN", 1)
        and oracle.suggests(fn.le(8 * steps[fast], nest.extents[fast]))
    )
    even_rows = fn.all_of(
        *(fn.eq(fn.mod(store.strides[a] * store.size, CACHE_LINE), 0) for a in free[:-1])
    )
    by_row = (
        aligned
        and loops[-1].axis == fast
        and fast not in inside
        and prod(steps[: free.stop]) == steps[fast]
    )
    aligned = aligned and (by_row or oracle.allows(even_rows))
    streaming = (
        aligned
        and target.is_x86
        and len(nest.written) == 1
        and store.offsets == store.stores == {0}
        and not store.loads
        and oracle.suggests(fn.le(K("NT", 16) << 20, footprint(nest, store)))
        and oracle.allows(fn.eq(fn.mod(store.base, store.size), 0))
    )
    threads = 1
    while (
        free.start == 0
        and threads < target.threads
        and oracle.suggests(fn.le(2 * threads * _BYTES_PER_THREAD, total_bytes))
    ):
        threads = min(2 * threads, target.threads)
    threaded = _threaded_axis(tile, order, oracle, threads) if threads > 1 else None
    return Schedule(
        tile,
        free.start,
        tuple(loops),
        fast if aligned else None,
        bool(streaming),
        threaded,
        threads,
    )
