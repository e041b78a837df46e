"""A fill, and then a nest that overwrites a window of it: only the border needs the fill."""

from collections.abc import Iterator

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.dependence import reads_nothing_from, writes_once
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.layout.loops.oracle import Oracle

# The borders of shorter rows would bring most lines into the cache again.
_SHORTEST_RUN_BYTES = 1024


def _window_starts(fill: Nest, inner: Nest, oracle: Oracle) -> dict[int, Num] | None:
    """Where the window starts on each axis of `fill`, from the outermost in memory on."""
    (whole,), (part,) = fill.written, inner.written
    if whole.size != part.size or any(oracle.value(stride) <= 0 for stride in whole.strides):
        return None
    gap, starts = part.base - whole.base, dict[int, Num]()
    if not oracle.holds(fn.all_of(*map(fn.eq, whole.strides, part.strides))):
        return None
    for axis in sorted(range(fill.rank), key=lambda axis: -oracle.value(whole.strides[axis])):
        unit = whole.strides[axis] * whole.size
        starts[axis], gap = fn.floordiv(gap, unit), fn.mod(gap, unit)
    spare = (fill.extents[axis] - inner.extents[axis] - start for axis, start in starts.items())
    counts = *starts.values(), *spare, *(stride - 1 for stride in whole.strides)
    inside = fn.all_of(fn.eq(gap, 0), *(fn.le(0, count) for count in counts))
    return starts if oracle.holds(inside) else None


def _sides(fill: Nest, inner: Nest, starts: dict[int, Num], oracle: Oracle) -> Iterator[Nest]:
    for axis, start in starts.items():
        end = start + inner.extents[axis]
        for first, count in ((0, start), (end, fill.extents[axis] - end)):
            if oracle.holds(fn.lt(0, count)):
                yield fill.sliced(axis, first, count)
        fill = fill.sliced(axis, start, inner.extents[axis])


def without_hidden_fill(fill: Nest, inner: Nest, oracle: Oracle) -> list[Nest] | None:
    """Nests that do the same, and that write no element in common."""
    are_plain = all(len(nest.written) == 1 and not nest.inner for nest in (fill, inner))
    extra = inner.extents[fill.rank :]
    if not are_plain or len(fill.streams) > 1 or inner.rank < fill.rank or set(extra) - {1}:
        return None
    if not (writes_once(fill, oracle) and reads_nothing_from(inner, fill, oracle)):
        return None
    if (starts := _window_starts(fill, inner, oracle)) is None:
        return None
    run: Num = fill.written[0].size
    for axis in reversed(starts):
        run *= inner.extents[axis]
        if oracle.value(fill.extents[axis] - inner.extents[axis]):
            break
    is_long = oracle.suggests(fn.le(_SHORTEST_RUN_BYTES, run))
    return [*_sides(fill, inner, starts, oracle), inner] if is_long else None
