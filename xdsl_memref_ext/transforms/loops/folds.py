"""Running values whose terms may be grouped in any way, with the same result."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from xdsl.dialects import arith
from xdsl.dialects.builtin import i32

from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.transforms.loops.body import (
    Body,
    Compute,
    Load,
    Step,
    Store,
    needed_for,
    operands_of,
)

# Other associative ops are so quick that a chain of them does no harm.
_SLOW_AND_ASSOCIATIVE = {
    f"arith.{name}" for name in ("maximumf", "minimumf", "maxnumf", "minnumf", "muli")
}
_INTEGER_FOLDS = {
    f"arith.{name}" for name in ("addi", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui")
}
_FLOAT_FOLDS = {"arith.maximumf", "arith.minimumf"}
# What a `select` of the two compared values gives, if it has them in the same order and if not.
_EXTREMES = {
    "sg": (arith.MaxSIOp, arith.MinSIOp),
    "sl": (arith.MinSIOp, arith.MaxSIOp),
    "ug": (arith.MaxUIOp, arith.MinUIOp),
    "ul": (arith.MinUIOp, arith.MaxUIOp),
}


def computes_of(body: Body) -> dict[int, Compute]:
    return {step.results[0]: step for step in body.inner if isinstance(step, Compute)}


def _as_extreme(step: Step, computes: Mapping[int, Step]) -> Step:
    if not isinstance(step, Compute) or step.op_type.name != "arith.select":
        return step
    test, sides = computes.get(step.operands[0]), step.operands[1:]
    if not isinstance(test, Compute) or test.op_type.name != "arith.cmpi":
        return step
    if test.predicate[:2] not in _EXTREMES or test.operands not in (sides, sides[::-1]):
        return step
    op_type = _EXTREMES[test.predicate[:2]][test.operands != sides]
    return replace(step, op_type=op_type, properties={}, operands=sides)


def name_extremes(body: Body) -> None:
    """A choice of the larger or the smaller of two integers becomes one step, which may fold."""
    computes = computes_of(body)
    steps = [_as_extreme(step, computes) for step in body.inner]
    body.inner = needed_for(steps, (name for _, _, name in body.carried), stores=True)


def _walk(stream: Stream) -> tuple[object, ...]:
    return stream.base, stream.strides, stream.is_scratch


def updates_in_memory(body: Body, nest: Nest, ordered: range) -> list[tuple[int, int]]:
    """For each element that is loaded once and then stored, the two values."""
    updates: list[tuple[int, int]] = []
    for stream in nest.written:
        steps = [
            s
            for s in body.inner
            if not isinstance(s, Compute)
            and _walk(nest.streams[nest.places[s.access][0]]) == _walk(stream)
        ]
        if len(stream.offsets) == 1 and all(stream.strides[axis] == 0 for axis in ordered):
            match steps:
                case [Load(_, loaded), Store(_, stored)]:
                    updates.append((loaded, stored))
                case _:
                    pass
    return updates


def _folds(body: Body, nest: Nest, ordered: range, names: set[str]) -> dict[int, int]:
    """For the result of each step that only updates such a value, which operand is the value."""
    uses = Counter(name for step in body.inner for name in operands_of(step))
    uses.update(following for _, _, following in body.carried)
    computes = computes_of(body)

    def before_bitcast(name: int) -> int:
        step = computes.get(name)
        is_cast = step and step.op_type.name == "arith.bitcast" and uses[name] == 1
        return step.operands[0] if step and is_cast else name

    updates = [(name, following) for _, name, following in body.carried]
    updates += ((old, before_bitcast(new)) for old, new in updates_in_memory(body, nest, ordered))
    folds: dict[int, int] = {}
    for name, following in updates:
        step = computes.get(following)
        if step and step.op_type.name in names and uses[name] == uses[following] == 1:
            folds.update(
                (following, side) for side in (0, 1) if before_bitcast(step.operands[side]) == name
            )
    return folds


def associative_folds(body: Body, nest: Nest, ordered: range, *, stacked: bool) -> dict[int, int]:
    """Those worth a tree. In a `stacked` tile, neighbouring rows have branches in common."""
    quick = _INTEGER_FOLDS if stacked else set[str]()
    return _folds(body, nest, ordered, _SLOW_AND_ASSOCIATIVE | quick)


def _scans(body: Body) -> tuple[tuple[int, int], ...]:
    uses = Counter(name for step in body.inner for name in operands_of(step))
    computes, found = computes_of(body), dict[int, int]()
    for _, name, following in body.carried:
        step = computes.get(following)
        if step and step.op_type.name == "arith.addi" and name in step.operands and uses[name] == 1:
            found[following] = step.operands.index(name)
    stored = [step for step in needed_for(body.inner, (), stores=True) if isinstance(step, Compute)]
    are_stored = found.keys() <= {step.results[0] for step in stored}
    return tuple(found.items()) if len(found) == len(body.carried) and are_stored else ()


def with_folds(nest: Nest, body: Body) -> Nest:
    """`nest` with what the planner needs to know of the folds in its body."""
    if body.nested:
        return replace(with_folds(nest, body.nested), folds=(), scans=())
    running = len(body.carried) + sum(isinstance(step, Store) for step in body.inner)
    computes = computes_of(body)
    names = {step.op_type.name for step in computes.values()}

    def count(kinds: set[str]) -> int:
        return len(_folds(body, nest, range(0), kinds))

    def is_short_product(name: int) -> bool:
        step = computes.get(name)
        if step is None or step.op_type.name != "arith.muli" or step.result_types != (i32,):
            return False
        factors = (computes.get(operand) for operand in step.operands)
        return all(f and f.op_type.name in ("arith.extsi", "arith.extui") for f in factors)

    sums = _folds(body, nest, range(0), {"arith.addi"})
    products = [computes[result].operands[1 - side] for result, side in sums.items()]
    free = _folds(body, nest, range(0), _INTEGER_FOLDS | _FLOAT_FOLDS)
    terms = (computes[result].operands[1 - side] for result, side in free.items())
    for_terms = needed_for(body.inner, terms, stores=False)
    return replace(
        nest,
        folds=tuple(free.items()) if running == len(free) else (),
        term_loads=tuple(step.access for step in for_terms if isinstance(step, Load)),
        scans=_scans(body),
        folds_integers=0 < running == count(_INTEGER_FOLDS),
        sums_distances=0 < running == len(sums) and "math.absi" in names,
        sums_short_products=0 < running == len(products) and all(map(is_short_product, products)),
        has_slow_fold=count(_SLOW_AND_ASSOCIATIVE) > 0,
    )
