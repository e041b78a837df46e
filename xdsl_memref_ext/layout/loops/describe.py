"""A plan in words."""

from collections.abc import Iterator

from xdsl_memref_ext.layout.loops.plan import Plan
from xdsl_memref_ext.layout.loops.schedule import Schedule


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _features(schedule: Schedule) -> Iterator[str]:
    tile, nest = schedule.tile, schedule.tile.nest
    if schedule.stages:
        yield f"blocks of {' x '.join(map(str, tile.steps))} through scratch memory"
        yield from _features(next(s for s, _ in schedule.stages if s.tile.nest.body is not None))
        return
    yield f"{_count(nest.rank, 'loop')} after merging"
    if schedule.is_scalar:
        yield "in the written order, left to LLVM's vectorizer"
        return
    if schedule.fixed:
        yield f"{_count(schedule.fixed, 'outer loop')} in the written order"
    yield f"tiles of {' x '.join(map(str, tile.steps))}"
    if not tile.row_work:
        yield f"{_count(len(tile.registers), 'vector')} of {_count(tile.width, 'lane')}"
    if nest.limit:
        yield "tiles on the diagonal run as written"
    if nest.gate:
        yield "the sums of a tile go as far as its longest"
    if nest.overreaches:
        yield "tiles that reach beyond an array run as written"
    if nest.skew:
        yield "a stream goes along diagonals"
    if nest.is_sparing:
        yield "only elements that change are stored"
    if tile.is_stacked:
        yield "rows share their loads"
    if tile.row_work:
        yield tile.row_work.value
    elif tile.ordered < nest.rank:
        yield "running values stay in registers and keep their order"
    axes = [loop.axis for loop in schedule.loops if loop.ways == 1]
    if len(set(axes)) < len(axes):
        yield "cache blocks"
    if (ways := max((loop.ways for loop in schedule.loops), default=1)) > 1:
        yield f"{ways} paths through memory at once"
    if schedule.streaming:
        yield "stores go past the cache"
    if schedule.prefetch:
        yield "prefetching"
    if schedule.threads > 1:
        yield _count(schedule.threads, "thread")


def describe(plan: Plan) -> str:
    parts = "; then ".join(", ".join(_features(schedule)) for schedule in plan.schedules)
    remark = f"on each strip of {plan.strips.height} rows" if plan.strips else plan.remark
    return ": ".join(filter(None, (remark, parts or "it runs as written")))
