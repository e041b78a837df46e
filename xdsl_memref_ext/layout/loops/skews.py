"""Streams whose neighbouring elements lie along a diagonal of two loops, as in a banded matrix."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.nest import Nest, Skew, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle

# No vector has more lanes, so one that lies in a row stays between the two neighbouring rows.
_LEAST_ROW = 64


def skews_of(stream: Stream, axes: Sequence[int], oracle: Oracle) -> Iterator[Skew]:
    """Either of two axes may be `across`. The earlier of `axes` is so first."""
    moves = [abs(oracle.value(stride)) for stride in stream.strides]
    if not stream.offsets or any(0 < move < _LEAST_ROW for move in moves):
        return
    for (across, down), sign in product(permutations(filter(moves.__getitem__, axes), 2), (1, -1)):
        row = stream.strides[down]
        shift = stream.strides[across] - sign * row
        is_far = fn.le(_LEAST_ROW, fn.absolute(row))
        value = oracle.value(shift)
        if abs(value) == 1 and oracle.holds(fn.all_of(fn.eq(shift, value), is_far)):
            yield Skew(down, across, sign, value)


def enclosing_box(nest: Nest, stream: Stream, skew: Skew) -> tuple[Nest, Stream]:
    """A walk without a skew, which has an iteration of its own for each of the skewed one."""
    extents, strides = list(nest.extents), list(stream.strides)
    extents[skew.down] += extents[skew.across] - 1
    strides[skew.across] = skew.shift
    return replace(nest, extents=tuple(extents)), replace(stream, strides=tuple(strides))


def with_skews(nest: Nest, oracle: Oracle) -> Nest:
    """For a nest whose axes are all free. Lanes will go along the rows of its other streams."""
    along_rows = [axis for s in nest.in_memory for axis, n in enumerate(s.strides) if n in (1, -1)]
    axes = list(dict.fromkeys([*along_rows, *reversed(range(nest.rank))]))
    streams = (replace(s, skew=next(skews_of(s, axes, oracle), None)) for s in nest.streams)
    return replace(nest, streams=tuple(streams))
