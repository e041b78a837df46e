"""Drops, turns, sorts and merges the axes of a nest, before it gets a tile."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.folding import (
    folds_inner_rows,
    may_reorder,
    plan_folds,
    plan_search,
    scanning_tile,
)
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.schedule import Schedule, schedule
from xdsl_memref_ext.layout.loops.skews import with_skews
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.layout.loops.vectorize import choose_tile


def specialized(nest: Nest, oracle: Oracle) -> Nest:
    """With unit extents and small strides as constants. Strides along unit axes become 0."""
    for axis, extent in enumerate(nest.extents):
        oracle.holds(fn.lt(0, extent))
        if oracle.allows(fn.eq(extent, 1)):
            nest = nest.sliced(axis, 0, oracle.pin(extent), 0)
    for stream in nest.in_memory:
        for stride in stream.strides:
            oracle.pin_if_within(oracle.known(stride))
            oracle.pin_if_within(stride)
    ragged = (
        cut
        for cut in nest.ragged
        if not oracle.holds(fn.eq(cut.points, prod(nest.extents[axis] for axis in cut.axes)))
    )
    return replace(nest, ragged=tuple(ragged)).map_numbers(oracle.known)


def boxes(nest: Nest, free: Sequence[int], oracle: Oracle) -> Iterator[Nest]:
    """Nests that cover `nest`, and have no ragged ends along the `free` axes."""
    if (cut := next((cut for cut in nest.ragged if cut.axes[0] in free), None)) is None:
        yield nest
        return
    nest = replace(nest, ragged=tuple(other for other in nest.ragged if other is not cut))
    rows, rest = cut.whole_rows(nest.extents)
    if oracle.holds(fn.lt(0, rows)):
        yield from boxes(nest.sliced(cut.axes[0], 0, rows), free, oracle)
    if rest.axes and oracle.holds(fn.lt(0, rest.points)):
        last_row = replace(nest.sliced(cut.axes[0], rows, 1), ragged=(rest, *nest.ragged))
        yield from boxes(last_row, free, oracle)


def merged(nest: Nest, axes: list[int], oracle: Oracle) -> tuple[Nest, list[int]]:
    """Make one axis of neighbours in `axes` that every stream walks evenly."""
    kept: list[int] = []
    for inner in (axis for axis in axes if nest.extents[axis] != 1):
        extent = nest.extents[inner]
        even = (fn.eq(s.strides[kept[-1]], s.strides[inner] * extent) for s in nest.streams)
        if kept and oracle.is_given(fn.all_of(*even)):
            nest = nest.sliced(inner, 0, extent * nest.extents[kept.pop()])
        kept.append(inner)
    return nest, kept


def plan_box(
    nest: Nest, fixed: int, free: Sequence[int], oracle: Oracle, target: Target
) -> Schedule:
    for axis in free:
        if oracle.suggests(fn.lt(nest.written[0].strides[axis], 0)):
            nest = nest.sliced(axis, nest.extents[axis] - 1, nest.extents[axis], -1)
    by_stride = sorted(free, key=lambda axis: -oracle.value(nest.written[0].strides[axis]))
    nest, independent = merged(nest, by_stride, oracle)
    ordered = [axis for axis in range(fixed, nest.rank) if axis not in free]
    if may_reorder(nest, ordered) and not nest.ragged:
        main = max(nest.in_memory, key=lambda s: sum(s.strides[axis] != 0 for axis in ordered))
        ordered.sort(key=lambda axis: -abs(oracle.value(main.strides[axis])))
    if not (nest.ragged or nest.is_layered):
        nest, ordered = merged(nest, ordered, oracle)
    nest = nest.with_axes([*range(fixed), *independent, *ordered])
    axes = range(fixed, fixed + len(independent))
    if nest.folds and (made := plan_folds(nest, axes, oracle, target)):
        return made
    if made := plan_search(nest, axes, oracle, target):
        return made
    if ordered and (tile := scanning_tile(nest, axes, oracle, target)):
        return schedule(tile, axes, oracle, target)
    if not axes or folds_inner_rows(nest, oracle, target):
        return schedule(Tile(nest, (1,) * nest.rank, axes.stop), axes, oracle, target)
    if len(axes) == nest.rank:
        nest = with_skews(nest, oracle)
    return schedule(choose_tile(nest, axes, oracle, target), axes, oracle, target)
