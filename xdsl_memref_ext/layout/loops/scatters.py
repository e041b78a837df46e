"""Reorders a nest whose short windows overlap in its output, as in col2im or a full convolution.

Each window would wait for the stores of the one before. An element gets its updates from the last
tap of a window first. So the taps can go backwards round the long loop, which is then independent.
"""

from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.dependence import only_meets_itself
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.shapes import fastest_first
from xdsl_memref_ext.layout.loops.skews import skews_of
from xdsl_memref_ext.layout.view import expand

# The loads of a longer window seldom wait. Rows with gaps are written one element at a time.
_LONGEST_RUN_BYTES, _LONGEST_RUN_BYTES_WITH_GAPS = 2048, 32
_BLOCK_BYTES = 8192


def _split(nest: Nest, axis: int, length: int) -> Nest:
    """As far as whole parts of `length` go."""
    groups = [[k + (k > axis), *[k + 1] * (k == axis)] for k in range(nest.rank)]
    sizes = list(nest.extents)
    sizes[axis : axis + 1] = fn.floordiv(sizes[axis], length), length
    return nest.map_views(lambda view: expand(view, groups, sizes))


def _taps_first(nest: Nest, axis: int, oracle: Oracle) -> tuple[Nest, int]:
    """With the new place of `axis`. The taps that fit between two of its steps stay inside it."""
    (store,), inside = nest.written, list[int]()
    step, span = oracle.pin(store.strides[axis]), store.breadth
    taps = fastest_first(store, range(axis + 1, nest.rank), oracle)
    for tap in taps:
        stride, count = abs(oracle.value(store.strides[tap])), oracle.value(nest.extents[tap])
        if span + stride * (count - 1) <= abs(step):
            span += (oracle.pin(nest.extents[tap]) - 1) * abs(oracle.pin(store.strides[tap]))
            inside.append(tap)
            continue
        if stride == span < abs(step) and abs(step) % span == count * span % step == 0:
            nest = nest.sliced(tap, 0, oracle.pin(nest.extents[tap]))
            return _taps_first(_split(nest, tap, abs(step) // span), axis, oracle)
        break
    outside = taps[len(inside) :][::-1]
    for tap in outside:
        if oracle.holds(fn.lt(0, store.strides[tap] * (1 if step > 0 else -1))):
            nest = nest.sliced(tap, nest.extents[tap] - 1, nest.extents[tap], -1)
    rest = (k for k in range(axis, nest.rank) if k not in outside)
    return nest.with_axes([*range(axis), *outside, *rest]), axis + len(outside)


def _gains(nest: Nest, axis: int, oracle: Oracle) -> bool:
    store, taps = nest.written[0], range(axis + 1, nest.rank)
    step, span = abs(oracle.value(store.strides[axis])), store.breadth
    moves = [(abs(oracle.value(store.strides[tap])), nest.extents[tap]) for tap in taps]
    if not span <= step <= SHORT or any(skews_of(store, taps, oracle)):
        return False
    run = span * prod(count for stride, count in moves if 0 < stride <= step)
    has_gaps = oracle.value(span * prod(n for stride, n in moves if 0 < stride < step)) % step
    longest = _LONGEST_RUN_BYTES_WITH_GAPS if has_gaps else _LONGEST_RUN_BYTES
    is_longer = fn.le(fn.maximum(run, SHORT * step), nest.extents[axis] * step)
    return oracle.suggests(fn.all_of(fn.le(run * store.size, longest), is_longer))


def with_long_rows(nest: Nest, fixed: int, oracle: Oracle) -> list[tuple[Nest, int]]:
    """Better nests that do the same in turn, if any. Each has its own number of `fixed` loops."""
    axis, store = fixed - 1, nest.written[0]
    if nest.inner or nest.ragged or nest.limit or nest.is_fused or nest.is_in_strips:
        return []
    if not (_gains(nest, axis, oracle) and only_meets_itself(nest, axis, oracle)):
        return []
    length = _BLOCK_BYTES // abs(oracle.value(store.strides[axis]) * store.size)
    if axis > 0 or not oracle.allows(fn.le(2 * length, count := nest.extents[0])):
        return [_taps_first(nest, axis, oracle)]
    # A single long row goes in blocks that stay in the cache. The last one takes what is left.
    done = (fn.floordiv(count, length) - 1) * length
    blocks, last = _split(nest.sliced(0, 0, done), 0, length), nest.sliced(0, done, count - done)
    return [_taps_first(blocks, 1, oracle), _taps_first(last, 0, oracle)]
