"""Running values whose terms may be grouped in any way, with the same result."""

from collections import Counter
from dataclasses import replace

from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.transforms.loops.body import Body, Compute, Load, Step, Store

# Other associative ops are so quick that a chain of them does no harm.
_SLOW_AND_ASSOCIATIVE = {
    f"arith.{name}" for name in ("maximumf", "minimumf", "maxnumf", "minnumf", "muli")
}
_INTEGER_FOLDS = {
    f"arith.{name}" for name in ("addi", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui")
}
_FLOAT_FOLDS = {"arith.maximumf", "arith.minimumf"}


def _operands(step: Step) -> tuple[int, ...]:
    return (
        step.operands
        if isinstance(step, Compute)
        else (step.value,)
        if isinstance(step, Store)
        else ()
    )


def _walk(stream: Stream) -> tuple[object, ...]:
    return stream.base, stream.strides, stream.is_scratch


def _folds(body: Body, nest: Nest, ordered: range, names: set[str]) -> dict[int, int]:
    """For the result of each step that only updates such a value, which operand is the value."""
    uses = Counter(name for step in body.inner for name in _operands(step))
    uses.update(following for _, _, following in body.carried)
    computes = {step.results[0]: step for step in body.inner if isinstance(step, Compute)}

    def before_bitcast(name: int) -> int:
        step = computes.get(name)
        return (
            step.operands[0]
            if step and step.op_type.name == "arith.bitcast" and uses[name] == 1
            else name
        )

    updates = [(name, following) for _, name, following in body.carried]
    for stream in nest.written:
        steps = [
            s
            for s in body.inner
            if not isinstance(s, Compute)
            and _walk(nest.streams[nest.places[s.access][0]]) == _walk(stream)
        ]
        stands_still = len(stream.offsets) == 1 and all(
            stream.strides[axis] == 0 for axis in ordered
        )
        if (
            stands_still
            and len(steps) == 2
            and isinstance(steps[0], Load)
            and isinstance(steps[1], Store)
        ):
            updates.append((steps[0].result, before_bitcast(steps[1].value)))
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


def with_folds(nest: Nest, body: Body) -> Nest:
    """`nest` with what the planner needs to know of the folds in its body."""
    running = len(body.carried) + sum(isinstance(step, Store) for step in body.inner)

    names = {step.op_type.name for step in body.inner if isinstance(step, Compute)}

    def count(kinds: set[str]) -> int:
        return len(_folds(body, nest, range(0), kinds))

    return replace(
        nest,
        folds_freely=0 < running == count(_INTEGER_FOLDS | _FLOAT_FOLDS),
        folds_integers=0 < running == count(_INTEGER_FOLDS),
        sums_distances=0 < running == count({"arith.addi"}) and "math.absi" in names,
        has_slow_fold=count(_SLOW_AND_ASSOCIATIVE) > 0,
    )
