"""Gives a tile several rows where those read the same elements, as in a stencil."""

from dataclasses import replace
from itertools import product

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import symbols_of
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.order import LoopOrder
from xdsl_memref_ext.layout.loops.shapes import has_page_rows
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.layout.loops.tiles import Shift, Tile

_ROWS, _MOST_ROWS_BEHIND = 4, 8
_FEWEST_LOADS, _MANY_LOADS = 3, 4


def _shift(nest: Nest, stream: Stream, leader: int, axis: int) -> Shift | None:
    other = nest.streams[leader]
    if (stream.strides, stream.size, stream.within) != (other.strides, other.size, other.within):
        return None
    for rows in sorted(range(-_MOST_ROWS_BEHIND, _MOST_ROWS_BEHIND + 1), key=abs):
        gap = stream.base - other.base - rows * stream.strides[axis] * stream.size
        if isinstance(gap, int) and gap % stream.size == 0 and abs(gap) <= SHORT * stream.size:
            point = tuple(rows * (k == axis) for k in range(nest.rank))
            return Shift(leader, point, gap // stream.size)
    return None


def _shifts(nest: Nest, axis: int, oracle: Oracle) -> dict[int, Shift]:
    """The stream that is furthest ahead loads for all, since it is the one that prefetches."""
    # A base without a pointer counts from a place that is chosen later.
    inputs = [
        k for k, s in enumerate(nest.streams) if s.loads and not s.stores and symbols_of(s.base)
    ]
    leaders: list[int] = []
    shifts: dict[int, Shift] = {}
    for position in sorted(inputs, key=lambda k: -oracle.value(nest.streams[k].base)):
        found = (_shift(nest, nest.streams[position], leader, axis) for leader in leaders)
        if shift := next(filter(None, found), None):
            shifts[position] = shift
        else:
            leaders.append(position)
    return shifts


def _loads(tile: Tile) -> float:
    """How many vectors it loads for each one that it computes."""
    accesses = [
        access
        for access, (position, offset) in enumerate(tile.nest.places)
        if offset in (stream := tile.nest.streams[position]).loads
        and stream.strides[tile.lead] != 0
        and not stream.stores
    ]
    wanted = product(accesses, range(len(tile.registers)), tile.instances)
    return len({tile.access(*one) for one in wanted}) / len(tile.registers)


def _is_worth_it(tile: Tile, taller: Tile, order: LoopOrder) -> bool:
    """Memory is faster along one row at a time, so a larger array needs more to gain."""
    nest, before, after = tile.nest, _loads(tile), _loads(taller)
    if after >= 0.75 * before or tile.has_ordered_loops:
        return after < 0.75 * before
    # Where each product is added to the output, the rows have nothing but loads in common.
    is_widened = any(stream.size < nest.widest for stream in nest.in_memory)
    saves_work = is_widened or nest.folds or nest.has_slow_fold or not order.store.loads
    if saves_work and before - after >= _MANY_LOADS and before > 2 * _MANY_LOADS:
        return True
    times = 2 if saves_work and after <= 0.6 * before else 32
    return not any(order.outgrows_cache(stream, times) for stream in order.large)


def stacked(tile: Tile, free: range, oracle: Oracle, target: Target) -> Tile:
    """Running sums need their copies. Elsewhere, the rows take the place of those."""
    nest, rows, copies = tile.nest, 2, tile.copies
    if len(tile.registers) > 1 or tile.width == 1:
        return tile
    if not tile.has_ordered_loops:
        if _loads(tile) < _FEWEST_LOADS:
            return tile
        size = min(stream.size for stream in nest.written)
        rows, copies = _ROWS, min(copies, max(target.vector_bytes // (tile.lanes * size), 1))

    def along(axis: int) -> Tile:
        shape = (*tile.shape[:axis], rows, *tile.shape[axis + 1 :])
        shifts = _shifts(nest, axis, oracle)
        return replace(tile, shape=shape, copies=copies, is_stacked=True, shifts=shifts)

    options = {a: along(a) for a in reversed(free) if tile.steps[a] == 1 and a != tile.lead}
    if not options:
        return tile
    axis = min(options, key=lambda axis: _loads(options[axis]))
    is_better = _is_worth_it(tile, options[axis], LoopOrder(tile, free, oracle, target))
    # Rows of whole pages compete for the cache, which holds those of one output but not of four.
    crowded = (has_page_rows(stream, axis, oracle) for stream in nest.in_memory if rows > 2)
    fits = is_better and not any(crowded) and oracle.allows(fn.le(2 * rows, nest.extents[axis]))
    return options[axis] if fits else tile
