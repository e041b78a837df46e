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
    yield f"{_count(len(tile.registers), 'vector')} of {_count(tile.width, 'lane')}"
    if tile.ordered < nest.rank:
        yield "running values stay in registers and keep their order"
    if len({loop.axis for loop in schedule.loops}) < len(schedule.loops):
        yield "cache blocks"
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
