"""Plans for terms that may be regrouped: integer sums, maxima, searches and running sums."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.dependence import loops_to_keep
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.schedule import Schedule, schedule
from xdsl_memref_ext.layout.loops.shapes import SHORT_ROW
from xdsl_memref_ext.layout.loops.target import PAGE, Target
from xdsl_memref_ext.layout.loops.tiles import RowWork, Tile

_LONG_INTEGER_ROW, _LONG_FLOAT_ROW, _LONG_ROW_BYTES = 64, 160, 1024
_FEWEST_SCANNED = 8
_ROWS_AT_ONCE, _SEARCHED_ROW_PER_VECTOR_BYTE = 4, 4


def _has_separate_results(nest: Nest, ordered: Sequence[int]) -> bool:
    """No term may read a result, and no element may be two of them."""
    if any(nest.streams[nest.places[k][0]].stores for k in nest.term_loads):
        return False
    accesses = Counter(nest.places)
    return all(
        all(accesses[position, offset] <= 2 for offset in stream.stores)
        and all(stream.strides[axis] == 0 for axis in ordered)
        for position, stream in enumerate(nest.streams)
        if stream.stores
    )


def may_reorder(nest: Nest, ordered: Sequence[int]) -> bool:
    return bool(nest.folds) and _has_separate_results(nest, ordered)


def _goes_down_columns(nest: Nest, oracle: Oracle) -> bool:
    """As the second factor of a matrix product does along the sum."""
    moves = ([abs(oracle.value(stride)) for stride in s.strides] for s in nest.in_memory)
    return any(0 < move < own[-1] for own in moves for move in own)


def _has_long_rows(nest: Nest, oracle: Oracle, target: Target) -> bool:
    """LLVM then goes along one row at a time. It can widen and add a vector in one step."""
    sizes = [stream.size for stream in nest.in_memory if stream.strides[-1] == 1]
    if not sizes or _goes_down_columns(nest, oracle):
        return False
    least = _LONG_INTEGER_ROW if nest.folds_integers else _LONG_FLOAT_ROW
    if target.has_masks and not nest.folds_integers:
        # It is slow with such vectors, but rows of whole pages would crowd the cache in a tile.
        return oracle.suggests(fn.eq(fn.mod(nest.extents[-1] * min(sizes), PAGE), 0))
    if target.has_masks and min(sizes) == nest.widest:
        least = _LONG_ROW_BYTES // max(min(sizes), 4)
    return oracle.suggests(fn.le(least, nest.extents[-1]))


def folds_inner_rows(nest: Nest, oracle: Oracle, target: Target) -> bool:
    """Whether LLVM does better along the innermost loop, in a nest with code round that."""
    if not (nest.is_layered and nest.folds_integers):
        return False
    if nest.sums_distances or nest.sums_short_products:
        are_rows = all(stream.strides[-1] in (0, 1) for stream in nest.in_memory)
        least = SHORT if nest.sums_distances else 2 * SHORT
        return are_rows and oracle.suggests(fn.le(least, nest.extents[-1]))
    return _has_long_rows(nest, oracle, target)


def _sums_rows_of_bytes(nest: Nest) -> bool:
    """LLVM has one instruction for the distance of two such rows, if they are unrolled."""
    inputs = [stream for stream in nest.in_memory if not stream.stores]
    are_rows = all(stream.size == stream.strides[-1] == 1 for stream in inputs)
    return nest.sums_distances and are_rows and nest.extents[-1] in (16, 32)


def _streams_along_rows(nest: Nest, free: range, oracle: Oracle) -> list[Stream]:
    """Those of the terms, if vectors can lie along the last axis."""
    moving = [stream for stream in nest.in_memory if stream.strides[-1] != 0]
    if nest.ragged or not _has_separate_results(nest, range(free.stop, nest.rank)):
        return []
    are_near = all(stream.strides[-1] in range(-4, 5) for stream in moving)
    return moving if are_near and not _goes_down_columns(nest, oracle) else []


def plan_search(nest: Nest, free: range, oracle: Oracle, target: Target) -> Schedule | None:
    """Many short rows do better side by side, in the lanes."""
    if not nest.search or free.stop == nest.rank or not _streams_along_rows(nest, free, oracle):
        return None
    lanes = 2 * target.vector_bytes // nest.search.size
    are_few = not free or oracle.suggests(fn.lt(prod(nest.extents[: free.stop]), SHORT))
    least = lanes if are_few else _SEARCHED_ROW_PER_VECTOR_BYTE * target.vector_bytes
    if not oracle.allows(fn.le(least, nest.extents[-1])):
        return None
    tile = Tile(nest, (*[1] * (nest.rank - 1), lanes), free.stop, masks=target.has_masks)
    return schedule(replace(tile, row_work=RowWork.SEARCH), free, oracle, target)


def scanning_tile(nest: Nest, free: range, oracle: Oracle, target: Target) -> Tile | None:
    """For one row at a time, in which only the sums pass from step to step."""
    lanes = target.vector_bytes // nest.widest
    if (
        not nest.scans
        or nest.ragged
        or nest.tests_tiles
        or nest.is_fused
        or lanes < _FEWEST_SCANNED
    ):
        return None
    are_near = all(stream.strides[-1] in range(-4, 5) for stream in nest.in_memory)
    if not are_near or any(stream.strides[-1] == 0 for stream in nest.written):
        return None
    # Without cheap shuffles, rows side by side in the lanes do as well unless they are long.
    vectors = 64 if free and not target.has_masks else 4
    if not oracle.allows(fn.le(vectors * lanes, nest.extents[-1])):
        return None
    if loops_to_keep(replace(nest, inner=0), oracle) is None:
        return None
    shape = (*[1] * (nest.rank - 1), lanes)
    return Tile(nest, shape, free.stop, masks=target.has_masks, row_work=RowWork.SCAN)


def _along_rows(nest: Nest, free: range, oracle: Oracle, target: Target) -> Tile | None:
    """A few rows, each with a vector of running values. LLVM is slow to start and end a row."""
    if nest.sums_distances or not (moving := _streams_along_rows(nest, free, oracle)):
        return None
    size, length = min(stream.size for stream in moving), nest.extents[-1]
    lane_bytes = 2 if nest.sums_short_products else nest.widest
    lanes = max(target.vector_bytes // lane_bytes, _ROWS_AT_ONCE)
    is_light = nest.folds_integers and nest.work <= 2 and any(s.strides[-1] == 1 for s in moving)
    has_one_row = free.stop == nest.rank - 1
    is_long = fn.le(_LONG_ROW_BYTES * (1 if has_one_row else 16), length * size * len(moving))
    if is_light and oracle.suggests(is_long) and _has_long_rows(nest, oracle, target):
        return None
    has_rows = bool(free) and oracle.allows(fn.le(_ROWS_AT_ONCE, nest.extents[free[-1]]))
    # With so few outputs LLVM does as well, but for its slow maximum of wide vectors.
    if not has_rows and ((nest.folds_integers and has_one_row) or not target.has_masks):
        return None
    shape, rows = [1] * nest.rank, _ROWS_AT_ONCE if has_rows else 1
    shape[-1] = lanes * _ROWS_AT_ONCE // rows
    if has_rows:
        shape[free[-1]] = rows
    fits = fn.le(max(shape[-1], SHORT), length)
    tile = Tile(
        nest, tuple(shape), free.stop, rows, lead=max(free, default=0), masks=target.has_masks
    )
    return replace(tile, row_work=RowWork.FOLD) if oracle.allows(fits) else None


def plan_folds(nest: Nest, free: range, oracle: Oracle, target: Target) -> Schedule | None:
    """None if it is better to vectorize across the `free` axes, as for any nest."""
    if free.stop == nest.rank:
        return None
    if free and _sums_rows_of_bytes(nest):
        row = Tile(nest, (*[1] * (nest.rank - 1), oracle.value(nest.extents[-1])), free.stop)
        return replace(schedule(row, free, oracle, target), is_left_to_llvm=True)
    if tile := _along_rows(nest, free, oracle, target):
        return schedule(tile, free, oracle, target)
    if free and not _has_long_rows(nest, oracle, target):
        return None
    # LLVM's vector loop would skip a short row, unless it knows the length.
    is_total = not free and nest.rank - free.stop > 1
    if is_total and oracle.is_given(fn.le(nest.extents[-1], SHORT_ROW)):
        oracle.pin(nest.extents[-1])
        nest = nest.map_numbers(oracle.known)
    return schedule(Tile(nest, (1,) * nest.rank, free.stop), free, oracle, target)
