"""Finds the iteration of a producer that writes each element which a later nest reads.

The later nest then computes the element itself, from the producer's inputs.
"""

from dataclasses import replace

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.axes import merged
from xdsl_memref_ext.layout.loops.dependence import writes_once
from xdsl_memref_ext.layout.loops.nest import Feed, Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.view import View, expand

# Storing and loading an element takes as long as this many ops, or more if it leaves the cache.
_SAVED_OPS, _SAVED_OPS_IF_LARGE, _LARGE_BYTES = 4, 12, 8 << 20


def _in_memory_order(producer: Nest, oracle: Oracle) -> Nest:
    for axis, extent in enumerate(producer.extents):
        if oracle.allows(fn.eq(extent, 1)):
            producer = producer.sliced(axis, 0, 1, 0)
        elif oracle.holds(fn.lt(producer.written[0].strides[axis], 0)):
            producer = producer.sliced(axis, extent - 1, extent, -1)
    strides = producer.written[0].strides
    axes = sorted(range(producer.rank), key=lambda axis: -oracle.value(strides[axis]))
    producer, axes = merged(producer, axes, oracle)
    return producer.with_axes(axes)


def _digits(number: Num, store: Stream, oracle: Oracle) -> tuple[list[Num], Num]:
    """The indices at which `store` has gone `number` elements, and what is left of those."""
    digits: list[Num] = []
    for stride in store.strides:
        digit = oracle.pin_if_within(fn.floordiv(number, stride))
        digits.append(digit)
        number -= digit * stride
    return digits, number


def _moves(stride: Num, store: Stream, oracle: Oracle) -> tuple[list[int], Num]:
    """The same for one step. It may go back along an axis, and is a constant along each."""
    moves: list[int] = []
    for unit in store.strides:
        left, length = oracle.value(stride), oracle.value(unit)
        moves.append(abs(left) // length * (1 if left > 0 else -1))
        stride -= moves[-1] * unit
    return moves, stride


def _cut(nest: Nest, axis: int, length: Num) -> Nest:
    groups = [[k] if k < axis else [k + 1] for k in range(nest.rank)]
    groups[axis] = [axis, axis + 1]
    sizes = [*nest.extents[:axis], fn.floordiv(nest.extents[axis], length), length]
    cut = nest.map_views(lambda view: expand(view, groups, [*sizes, *nest.extents[axis + 1 :]]))
    return replace(cut, inner=nest.inner + (axis >= nest.rank - nest.inner))


def _with_rows_of(nest: Nest, position: int, producer: Nest, oracle: Oracle) -> Nest:
    """An axis that goes through several rows of the producer, as after a collapse, becomes two."""
    for unit, length in zip(producer.written[0].strides[:0:-1], producer.extents[:0:-1]):
        for axis, extent in enumerate(nest.extents):
            is_along = fn.eq(nest.streams[position].strides[axis], unit)
            rows = fn.all_of(is_along, fn.lt(length, extent), fn.eq(fn.mod(extent, length), 0))
            if oracle.value(rows) and oracle.holds(rows):
                nest = _cut(nest, axis, length)
                break
    return nest


def _inputs_for(nest: Nest, load: Stream, producer: Nest, oracle: Oracle) -> list[Stream] | None:
    """The producer's streams over the axes of `nest`, if it writes all that `load` reads."""
    store = producer.written[0]
    gap = load.base - store.base
    starts, rest = _digits(fn.floordiv(gap, load.size), store, oracle)
    needs = [fn.eq(fn.mod(gap, load.size), 0), fn.eq(rest, 0)]
    moves: list[list[int]] = []
    for stride, extent in zip(load.strides, nest.extents):
        move, rest = _moves(0 if oracle.allows(fn.eq(extent, 1)) else stride, store, oracle)
        moves.append(move)
        needs.append(fn.eq(rest, 0))
    for axis, extent in enumerate(producer.extents):
        ends = [starts[axis], starts[axis]]
        for move, count in zip(moves, nest.extents):
            ends[move[axis] > 0] += move[axis] * (count - 1)
        needs += fn.le(0, ends[0]), fn.lt(ends[1], extent)
    if not oracle.holds(fn.all_of(*needs)):
        return None
    return [
        replace(
            stream,
            base=stream.address(starts),
            strides=tuple(View(0, (), stream.strides).address(move) for move in moves),
            is_hoisted=bool(stream.offsets),
        )
        for stream in producer.streams
        if not stream.stores
    ]


def _is_worthwhile(nest: Nest, feed: Feed, oracle: Oracle) -> bool:
    points, ops = feed.producer.points, len(feed.loads) * feed.ops * nest.points
    is_large = fn.le(_LARGE_BYTES, points * feed.producer.written[0].size)
    saved = fn.select(is_large, _SAVED_OPS_IF_LARGE, _SAVED_OPS)
    return oracle.suggests(fn.le(ops, (feed.ops + saved) * points))


def _with_feed(nest: Nest, feed: Feed, oracle: Oracle) -> Nest | None:
    producer = feed.producer
    if not writes_once(producer, oracle) or not _is_worthwhile(nest, feed, oracle):
        return None
    producer = _in_memory_order(producer, oracle)
    for position in feed.loads:
        nest = _with_rows_of(nest, position, producer, oracle)
        if (inputs := _inputs_for(nest, nest.streams[position], producer, oracle)) is None:
            return None
        streams = [*nest.streams, *inputs]
        streams[position] = Stream(0, (0,) * nest.rank, 1)
        nest = replace(nest, streams=tuple(streams))
    return nest


def fed(nest: Nest, oracle: Oracle) -> Nest | None:
    """`nest` without its feeds, unless one of them is impossible or a loss."""
    made: Nest | None = replace(nest, feeds=())
    for feed in nest.feeds:
        made = made and _with_feed(made, feed, oracle)
    return made and replace(made, places=tuple((k, 0) for k in range(len(made.streams))))
