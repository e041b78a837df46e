"""Prefetching for loops that jump about in one dense part of an input, and then in the next."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.order import Loop, LoopOrder
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE

# Two slabs stay in the second cache.
_MOST_BYTES, _MOST_BYTES_IF_WIDE = 128 << 10, 300 << 10
# More of them at once would have to wait for one another.
_MOST_LINES = 32

Position = tuple[int, Num, Num]
"""Of an open loop: its axis, its first index, and its index."""


@dataclass(frozen=True)
class Slab:
    """While the innermost loops read one such part, they fetch the next in memory order."""

    # For each of those loops, how many bytes the fetching goes on for each index.
    rates: tuple[int, ...]
    # From the first element that they read to the lowest byte of the next part.
    distance: int
    # For each run of the body.
    lines: int

    def target(self, stream: Stream, positions: Sequence[Position]) -> Num:
        depth = len(positions) - len(self.rates)
        corner = {axis: index for axis, _, index in positions[:depth]}
        start = stream.address([corner.get(axis, 0) for axis in range(len(stream.strides))])
        inner = zip(positions[depth:], self.rates)
        return start + self.distance + sum((at - first) * rate for (_, first, at), rate in inner)


def slab_of(stream: Stream, order: LoopOrder, loops: Sequence[Loop]) -> Slab | None:
    """The smallest that has a page or more."""
    moves = [order.oracle.value(stride) * stream.size for stride in stream.strides]
    if stream.stores or 0 in moves or order.nest.limit or not loops:
        return None
    jumps = [abs(moves[loop.axis]) * loop.step for loop in loops]
    if (
        jumps == sorted(jumps, reverse=True)
        and order.rows_in_tile(stream) == 1
        and not order.tile.has_ordered_loops
    ):
        return None
    boxes = [[order.oracle.value(extent) for extent in order.nest.extents]]
    for loop in loops:
        boxes.append([min(n, loop.step) if a == loop.axis else n for a, n in enumerate(boxes[-1])])
    for depth in reversed(range(1, len(loops))):
        box, outer = boxes[depth], loops[depth - 1]
        reaches = [move * (length - 1) for move, length in zip(moves, box)]
        span = sum(map(abs, reaches)) + stream.size
        size = order.bytes_per_point(stream) * prod(box)
        if size > (_MOST_BYTES_IF_WIDE if order.target.prefetches_far else _MOST_BYTES):
            break
        if PAGE <= span <= 1.5 * size and box != boxes[depth - 1]:
            inner = zip(loops[depth:], boxes[depth + 1 :])
            rates = tuple(-(-span * prod(part) // (prod(box) * at.step)) for at, part in inner)
            distance = sum(min(reach, 0) for reach in reaches) + moves[outer.axis] * outer.step
            lines = -(-rates[-1] * loops[-1].step // CACHE_LINE)
            return Slab(rates, distance, lines) if lines <= _MOST_LINES else None
    return None
