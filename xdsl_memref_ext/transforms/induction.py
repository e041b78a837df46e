"""The bounds of counted loops and the indices of accesses, whichever dialect spells them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from typing import Any, cast

from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineConstraintKind

from xdsl_memref_ext.dialects.affine_numbers import apply_map, evaluate
from xdsl_memref_ext.dialects.view_semantics import Numbers
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.functions import all_of, ceildiv, eq, floordiv, le, maximum, minimum

LOADS = frozenset(("memref.load", "affine.load"))
STORES = frozenset(("memref.store", "affine.store"))
ACCESSES = LOADS | STORES | {"vector.load", "vector.store", "memref.atomic_rmw"}
"""The ops that touch one element or vector at indices."""
COUNTED_LOOPS = frozenset(("scf.for", "scf.parallel", "affine.for", "affine.parallel"))
"""The ops for which `loop_bounds` may have an answer."""


@dataclass(frozen=True)
class Bounds:
    """`range(lower, upper, step)`, with a positive step."""

    lower: Num
    upper: Num
    step: Num

    @property
    def trips(self) -> Num:
        """The number of iterations. Zero or less means none."""
        return ceildiv(self.upper - self.lower, self.step)

    @property
    def last(self) -> Num:
        """The last value taken, if the loop runs at all."""
        return self.lower + floordiv(self.upper - 1 - self.lower, self.step) * self.step


def loop_bounds(op: Operation, number: Numbers) -> list[Bounds] | None:
    """The bounds of each induction variable, which are the first block arguments of a loop."""
    properties = cast(Any, op.properties)
    if op.name == "scf.for" and op.get_attr_or_prop("unsignedCmp") is None:
        return [Bounds(*map(number, op.operands[:3]))]
    if op.name == "scf.parallel":
        rank = len(op.regions[0].block.args)
        numbers = list(map(number, op.operands[: 3 * rank]))
        return [Bounds(*numbers[axis::rank]) for axis in range(rank)]
    if op.name == "affine.for":
        lower, upper = _bound_maps(op, "lowerBoundMap", "upperBoundMap", number)
        return [
            Bounds(reduce(maximum, lower), reduce(minimum, upper), properties["step"].value.data)
        ]
    if op.name == "affine.parallel":
        lower, upper = map(iter, _bound_maps(op, "lowerBoundsMap", "upperBoundsMap", number))
        groups = (
            properties[name].get_values() for name in ("lowerBoundsGroups", "upperBoundsGroups")
        )
        return [
            Bounds(
                reduce(maximum, islice(lower, lower_count)),
                reduce(minimum, islice(upper, upper_count)),
                step.value.data,
            )
            for lower_count, upper_count, step in zip(*groups, properties["steps"])
        ]
    return None


def _bound_maps(op: Operation, lower: str, upper: str, number: Numbers) -> list[list[Num]]:
    operands = iter(op.operands)
    maps = (cast(Any, op.properties[name]).data for name in (lower, upper))
    return [
        apply_map(m, [number(v) for v in islice(operands, m.num_dims + m.num_symbols)])
        for m in maps
    ]


def affine_condition(op: Operation, number: Numbers) -> Num:
    """The condition under which an `affine.if` takes its first region."""
    integer_set = cast(Any, op.properties["condition"]).data
    operands = list(map(number, op.operands))
    dims, symbols = operands[: integer_set.num_dims], operands[integer_set.num_dims :]
    relations = {
        AffineConstraintKind.eq: eq,
        AffineConstraintKind.le: le,
        AffineConstraintKind.ge: lambda left, right: le(right, left),
    }
    return all_of(
        *(
            relations[c.kind](evaluate(c.lhs, dims, symbols), evaluate(c.rhs, dims, symbols))
            for c in integer_set.constraints
        )
    )


def _memref_position(op: Operation) -> int:
    return 0 if op.name in LOADS or op.name in ("vector.load", "affine.vector_load") else 1


def accessed_memref(op: Operation) -> SSAValue:
    """The memref of a load, store or atomic update."""
    return op.operands[_memref_position(op)]


def access_indices(op: Operation, number: Numbers) -> Sequence[Num]:
    indices = [number(operand) for operand in op.operands[_memref_position(op) + 1 :]]
    if op.name.startswith("affine."):
        return apply_map(cast(Any, op.properties["map"]).data, indices)
    return indices
