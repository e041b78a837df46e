"""The planner: it drops, turns and merges axes, then picks a tile, an order and cache blocks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.dependence import (
    hoisted_loads_are_safe,
    join_streams,
    loops_to_keep,
    may_interchange,
    meet_only_within_rows,
    writes_once,
)
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.schedule import SHARES_PER_THREAD, Schedule, schedule
from xdsl_memref_ext.layout.loops.staging import PlanFree, staged, through_temporary
from xdsl_memref_ext.layout.loops.strips import (
    VALUE_BYTES,
    Strips,
    rows_are_free,
    strips_of,
    with_row_counter,
)
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.layout.loops.tiles import Tile
from xdsl_memref_ext.layout.loops.vectorize import SHORT_ROW, choose_tile

_LONG_WIDENED_ROW, _LONG_ROW_BYTES = 64, 1024
_DEPENDENT = "its iterations depend on one another"


def _specialized(nest: Nest, oracle: Oracle) -> Nest:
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
        if not oracle.holds(fn.eq(cut[1], prod(nest.extents[cut[0] : cut[0] + 2])))
    )
    return replace(nest, ragged=tuple(ragged)).map_numbers(oracle.known)


def _boxes(nest: Nest, oracle: Oracle) -> Iterator[Nest]:
    """Nests without ragged ends that cover `nest`."""
    if not nest.ragged:
        yield nest
        return
    (axis, count), *others = nest.ragged
    nest, length = replace(nest, ragged=tuple(others)), nest.extents[axis + 1]
    whole = fn.floordiv(count, length)
    if oracle.holds(fn.lt(0, whole)):
        yield from _boxes(nest.sliced(axis, 0, whole), oracle)
    yield from _boxes(
        nest.sliced(axis, whole, 1).sliced(axis + 1, 0, count - whole * length), oracle
    )


def _merged(nest: Nest, axes: list[int], oracle: Oracle) -> tuple[Nest, list[int]]:
    """Make one axis of neighbours in `axes` that every stream walks evenly."""
    kept: list[int] = []
    for inner in (axis for axis in axes if nest.extents[axis] != 1):
        extent = nest.extents[inner]
        even = (fn.eq(s.strides[kept[-1]], s.strides[inner] * extent) for s in nest.streams)
        if kept and oracle.is_given(fn.all_of(*even)):
            nest = nest.sliced(inner, 0, extent * nest.extents[kept.pop()])
        kept.append(inner)
    return nest, kept


def _folds_long_rows(nest: Nest, oracle: Oracle) -> bool:
    """LLVM then goes along one row at a time. It can widen and add a vector in one step."""
    sizes = [stream.size for stream in nest.in_memory if stream.strides[-1] == 1]
    if not nest.folds_integers or not sizes:
        return False
    least = _LONG_WIDENED_ROW if min(sizes) < nest.widest else _LONG_ROW_BYTES // max(min(sizes), 4)
    return oracle.suggests(fn.le(least, nest.extents[-1]))


def _may_reorder(nest: Nest, ordered: Sequence[int]) -> bool:
    """A running value has one load and one store. With more, a term may be that same value."""
    accesses = Counter(position for position, _ in nest.places)
    return nest.folds_freely and all(
        accesses[position] <= 2 * len(stream.stores)
        and all(stream.strides[axis] == 0 for axis in ordered)
        for position, stream in enumerate(nest.streams)
        if stream.stores
    )


def _plan_box(
    nest: Nest, fixed: int, free: Sequence[int], oracle: Oracle, target: Target
) -> Schedule:
    for axis in free:
        if oracle.suggests(fn.lt(nest.written[0].strides[axis], 0)):
            nest = nest.sliced(axis, nest.extents[axis] - 1, nest.extents[axis], -1)
    by_stride = sorted(free, key=lambda axis: -oracle.value(nest.written[0].strides[axis]))
    nest, independent = _merged(nest, by_stride, oracle)
    ordered = [axis for axis in range(fixed, nest.rank) if axis not in free]
    if _may_reorder(nest, ordered):
        main = max(nest.in_memory, key=lambda s: sum(s.strides[axis] != 0 for axis in ordered))
        ordered.sort(key=lambda axis: -abs(oracle.value(main.strides[axis])))
    nest, ordered = _merged(nest, ordered, oracle)
    nest = nest.with_axes([*range(fixed), *independent, *ordered])
    axes = range(fixed, fixed + len(independent))
    if not axes:
        # LLVM's vector loop would skip a short row, unless it knows the length.
        if (
            nest.folds_freely
            and len(ordered) > 1
            and oracle.is_given(fn.le(nest.extents[-1], SHORT_ROW))
        ):
            oracle.pin(nest.extents[-1])
            nest = nest.map_numbers(oracle.known)
        return Schedule(Tile(nest, (1,) * nest.rank, fixed), fixed, is_scalar=True)
    if ordered and _folds_long_rows(nest, oracle):
        return schedule(Tile(nest, (1,) * nest.rank, axes.stop), axes, oracle, target)
    return schedule(choose_tile(nest, axes, oracle, target), axes, oracle, target)


@dataclass(frozen=True)
class Plan:
    """Run the `schedules` in turn wherever `guard` holds. Without any, run the original."""

    schedules: list[Schedule]
    guard: Num
    remark: str = ""
    # If there are strips, the schedules run in turn on each.
    strips: Strips | None = None

    @property
    def threads(self) -> int:
        """It is 0 if the original runs."""
        return max((schedule.threads for schedule in self.schedules), default=0)

    @property
    def shares(self) -> int:
        return max((schedule.shares for schedule in self.schedules), default=1)

    @property
    def scratch_bytes(self) -> Num:
        """For each thread."""
        return reduce(fn.maximum, (schedule.scratch_bytes for schedule in self.schedules), 0)


def _free_planner(oracle: Oracle, target: Target) -> PlanFree:
    alone = replace(target, threads=1)
    return lambda nest: _plan_box(nest, 0, range(nest.rank), oracle, alone)


def _plan_overlapping_copy(nest: Nest, oracle: Oracle, target: Target) -> list[Schedule]:
    """Between two dense rows, the original is one `memmove`."""
    if nest.copied_axes < nest.rank or not writes_once(nest, oracle):
        return []
    merged, axes = _merged(nest, list(range(nest.rank)), oracle)
    if len(axes) < 2 and all(s.strides[a] == 1 for s in merged.streams for a in axes):
        return []
    return through_temporary(nest, oracle, _free_planner(oracle, target))


def _plan_nest(written: Nest, oracle: Oracle, target: Target) -> tuple[list[Schedule], str]:
    """The schedules, and a remark if they keep the written order."""
    written = _specialized(written, oracle)
    nest = join_streams(written, oracle)
    fixed = loops_to_keep(nest, oracle) if nest.rank > nest.inner else None
    if fixed != 0 and may_interchange(nest, oracle):
        distances = [-abs(oracle.value(stride)) for stride in nest.written[0].strides]
        nest = nest.with_axes(sorted(range(nest.rank), key=distances.__getitem__))
        fixed = loops_to_keep(nest, oracle)
    elif fixed != 0:
        # A later run of the inner loops may need what any thread wrote in an earlier one.
        target = replace(target, threads=1)
    outer = range(fixed or 0, nest.rank - nest.inner)
    free = [
        a for a in outer if nest.extents[a] == 1 or all(s.strides[a] != 0 for s in nest.written)
    ]
    # Code round the inner loops runs once for each outer iteration, so all those must be free.
    is_usable = fixed is not None and (not nest.inner or len(free) == len(outer))
    if is_usable and all(axis in free and axis + 1 in free for axis, _ in nest.ragged):
        return [
            _plan_box(box, fixed or 0, free, oracle, target) for box in _boxes(nest, oracle)
        ], ""
    if nest.is_copy and (halves := _plan_overlapping_copy(written, oracle, target)):
        return halves, ""
    if nest.is_copy or nest.ragged or not hoisted_loads_are_safe(nest, oracle):
        return [], _DEPENDENT
    tile = Tile(nest, (1,) * nest.rank, nest.rank - nest.inner)
    return [Schedule(tile, tile.ordered, is_scalar=True, in_order=True)], _DEPENDENT


def _plan_strips(nests: Sequence[Nest], oracle: Oracle, target: Target) -> Plan:
    schedules: list[Schedule] = []
    for position, nest in enumerate(nests):
        # A later nest may come back to what this one writes, so that stays in the cache.
        own_target = target if nest is nests[-1] else replace(target, can_stream=False)
        made, remark = _plan_nest(with_row_counter(nest), oracle, own_target)
        if remark or not all(meet_only_within_rows(a, nest, oracle) for a in nests[:position]):
            return Plan([], oracle.guard, _DEPENDENT)
        schedules += made
    strips = strips_of(nests[0].extents[0], schedules, oracle)
    threads = max(made.threads for made in schedules) if all(map(rows_are_free, schedules)) else 1
    scratch = (s for nest in nests for s in nest.streams if s.is_scratch)
    size = max((oracle.value(s.base) + VALUE_BYTES for s in scratch), default=0)
    shares = threads * SHARES_PER_THREAD if threads > 1 else 1
    schedules = [replace(s, threads=threads, shares=shares, scratch_bytes=size) for s in schedules]
    return Plan(schedules, oracle.guard, strips=strips)


def plan(nests: Sequence[Nest], oracle: Oracle, target: Target) -> Plan:
    """Several nests are the parts of one loop, which is the first axis of each."""
    if len(nests) > 1:
        return _plan_strips(nests, oracle, target)
    direct, remark = _plan_nest(nests[0], oracle, target)
    schedules = [staged(made, oracle, target, _free_planner(oracle, target)) for made in direct]
    return Plan(schedules, oracle.guard, remark)
