"""The planner: from what depends on what, it decides which kind of plan a nest gets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.axes import boxes, merged, plan_box, specialized
from xdsl_memref_ext.layout.loops.dependence import (
    hoisted_loads_are_safe,
    is_used_by_rows,
    join_streams,
    loops_to_keep,
    may_interchange,
    meet_only_within_rows,
    recurrence_axis,
    writes_once,
)
from xdsl_memref_ext.layout.loops.feeding import fed
from xdsl_memref_ext.layout.loops.folding import scanning_tile
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.layout.loops.padding import without_hidden_fill
from xdsl_memref_ext.layout.loops.scatters import with_long_rows
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.shapes import fastest_first
from xdsl_memref_ext.layout.loops.staging import PlanFree, staged, through_temporary
from xdsl_memref_ext.layout.loops.strips import (
    VALUE_BYTES,
    Strips,
    rows_are_free,
    strips_of,
    with_cached_streams,
    with_common_rows,
    with_row_counter,
)
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.layout.loops.threads import SHARES_PER_THREAD
from xdsl_memref_ext.layout.loops.tiles import Tile

_DEPENDENT = "its iterations depend on one another"
_BY_ROWS = "its triangle is better taken row by row"
_NO_ROWS = "its nests have no short rows in common"
_SMALL_TILES = "its tiles would be too small to be worth their tests"
_LARGE_TRIANGLE = 60_000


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
    return lambda nest: plan_box(nest, 0, range(nest.rank), oracle, alone)


def _plan_overlapping_copy(nest: Nest, oracle: Oracle, target: Target) -> list[Schedule]:
    """Between two dense rows, the original is one `memmove`."""
    if nest.copied_axes < nest.rank or nest.is_in_strips or not writes_once(nest, oracle):
        return []
    whole, axes = merged(nest, list(range(nest.rank)), oracle)
    if len(axes) < 2 and all(s.strides[a] == 1 for s in whole.streams for a in axes):
        return []
    return through_temporary(nest, oracle, _free_planner(oracle, target))


def _transposes(nest: Nest, oracle: Oracle) -> bool:
    orders = (fastest_first(stream, range(nest.rank), oracle) for stream in nest.in_memory)
    return len({order[0] for order in orders if len(order) > 1}) > 1


def _may_fuse(nest: Nest, oracle: Oracle) -> bool:
    if nest.inner:
        # A reduction keeps its outputs in registers, where no other access would see them.
        written = [place for place in nest.places if nest.streams[place[0]].stores]
        return len(set(written)) == len(written) and not any(s.loads for s in nest.written)
    # Unless all streams have their neighbours along one axis, the parts do better alone.
    return not _transposes(nest, oracle)


def _gains_on_triangle(nest: Nest, limit: Stream, free: Sequence[int], oracle: Oracle) -> bool:
    """Other nests do as well one row at a time."""
    are_free = all(stride == 0 or axis in free for axis, stride in enumerate(limit.strides))
    if not are_free or len(free) < nest.rank:
        return are_free
    store = nest.written[0]
    # A vector holds few large elements, so those gain only from the use of the cache.
    is_worth_tiles = fn.any_of(
        fn.lt(store.size * len(store.stores), 8), fn.le(_LARGE_TRIANGLE, nest.points)
    )
    return _transposes(nest, oracle) and oracle.suggests(is_worth_tiles)


def _free_axes(nest: Nest, axes: range) -> list[int]:
    """Of independent loops, those along which no element is updated again."""
    return [a for a in axes if nest.extents[a] == 1 or all(s.strides[a] != 0 for s in nest.written)]


def _plan_nest(original: Nest, oracle: Oracle, target: Target) -> tuple[list[Schedule], str]:
    """The schedules, and a remark if they keep the written order."""
    original = specialized(original, oracle)
    nest = join_streams(original, oracle)
    fixed = loops_to_keep(nest, oracle) if nest.rank > nest.inner else None
    scanned = recurrence_axis(nest, oracle) if fixed != 0 else None
    if fixed and scanned is None and (parts := with_long_rows(nest, fixed, oracle)):
        alone = replace(target, threads=1)
        return [
            plan_box(part, kept, _free_axes(part, range(kept, part.rank)), oracle, alone)
            for part, kept in parts
        ], ""
    if scanned is not None:
        fixed = 0
    elif fixed != 0 and not (nest.is_fused or nest.limit) and may_interchange(nest, oracle):
        distances = [-abs(oracle.value(stride)) for stride in nest.written[0].strides]
        nest = nest.with_axes(sorted(range(nest.rank), key=distances.__getitem__))
        fixed = loops_to_keep(nest, oracle)
    elif fixed != 0:
        # A later run of the inner loops may need what any thread wrote in an earlier one.
        target = replace(target, threads=1)
    outer = range(fixed or 0, nest.rank - nest.inner)
    free = [axis for axis in _free_axes(nest, outer) if axis != scanned]
    if nest.is_fused and not (fixed == 0 and len(free) == len(outer) and _may_fuse(nest, oracle)):
        return [], _DEPENDENT
    if nest.gate and fixed != 0:
        return [], _BY_ROWS
    if nest.limit and not (fixed == 0 and _gains_on_triangle(nest, nest.limit, free, oracle)):
        return [], _BY_ROWS
    # Code round the inner loops runs once for each outer iteration, so all those must be free.
    is_usable = fixed is not None and (not nest.inner or len(free) == len(outer))
    kinds = set(free), set(range(fixed or 0, nest.rank)) - set(free)
    if is_usable and all(any(set(cut.axes) <= kind for kind in kinds) for cut in nest.ragged):
        parts = boxes(nest, free, oracle)
        made = [plan_box(box, fixed or 0, free, oracle, target) for box in parts]
        are_unknown = (not isinstance(one.tile.nest.extents[-1], int) for one in made)
        return ([], _SMALL_TILES) if nest.overreaches and any(are_unknown) else (made, "")
    if nest.limit or nest.gate:
        return [], _BY_ROWS
    if nest.is_copy and (halves := _plan_overlapping_copy(original, oracle, target)):
        return halves, ""
    if nest.is_copy or nest.ragged or nest.is_sparing or not hoisted_loads_are_safe(nest, oracle):
        return [], _DEPENDENT
    kept = nest.rank - nest.inner
    tile = scanning_tile(nest, range(kept, kept), oracle, target) or Tile(
        nest, (1,) * nest.rank, kept
    )
    return [Schedule(tile, kept, is_scalar=tile.is_scalar, in_order=True)], _DEPENDENT


def _plan_strips(nests: Sequence[Nest], oracle: Oracle, target: Target) -> Plan:
    schedules: list[Schedule] = []
    for position, nest in enumerate(nests):
        # A later nest may come back to what this one writes, so that stays in the cache.
        own_target = target if nest is nests[-1] else replace(target, can_stream=False)
        part = with_row_counter(with_cached_streams(nest, nests[:position], oracle))
        made, remark = _plan_nest(replace(part, running=0), oracle, own_target)
        if remark or not all(meet_only_within_rows(a, nest, oracle) for a in nests[:position]):
            return Plan([], oracle.guard, _DEPENDENT)
        schedules += made
    reused = frozenset(p for p in nests[0].temporaries if is_used_by_rows(p, nests, oracle))
    strips = replace(strips_of(nests[0].extents[0], schedules, oracle), reused=reused)
    threads = max(made.threads for made in schedules) if all(map(rows_are_free, schedules)) else 1
    scratch = (s for nest in nests for s in nest.streams if s.is_scratch)
    size = max((oracle.value(s.base) + VALUE_BYTES for s in scratch), default=0)
    shares = threads * SHARES_PER_THREAD if threads > 1 else 1
    schedules = [replace(s, threads=threads, shares=shares, scratch_bytes=size) for s in schedules]
    return Plan(schedules, oracle.guard, strips=strips)


def _plan_apart(nests: Sequence[Nest], oracle: Oracle, target: Target) -> Plan:
    """For nests that share nothing."""
    planned = [_plan_nest(nest, oracle, target) for nest in nests]
    direct = [made for schedules, _ in planned for made in schedules]
    schedules = [staged(made, oracle, target, _free_planner(oracle, target)) for made in direct]
    return Plan(schedules, oracle.guard, max(remark for _, remark in planned))


def plan(nests: Sequence[Nest], oracle: Oracle, target: Target, *, are_separate: bool) -> Plan:
    """Several nests are the parts of one loop, which is the first axis of each, or separate."""
    whole = [made for nest in nests if (made := fed(nest, oracle))]
    if len(whole) < len(nests):
        return Plan([], oracle.guard, "it does better with its temporary")
    if are_separate and len(whole) == 2:
        parts = without_hidden_fill(whole[0], whole[1], oracle)
        if parts and (made := _plan_apart(parts, oracle, target)).remark == "":
            return made
    if len(whole) > 1:
        rows = with_common_rows(whole, oracle) if are_separate else whole
        return _plan_strips(rows, oracle, target) if rows else Plan([], oracle.guard, _NO_ROWS)
    return _plan_apart(whole, oracle, target)
