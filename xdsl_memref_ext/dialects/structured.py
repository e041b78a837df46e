"""What every structured linalg op means: a loop nest, with a map per operand, round a body.

Ops are told apart by name and read by MLIR's property names, so that ours and xDSL's both work.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)

from xdsl_memref_ext.dialects.affine_numbers import evaluate
from xdsl_memref_ext.dialects.structured_maps import DEFAULT_MAPS, indexing_maps, integers
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.requirements import Requirement, Requirements

Shapes = Sequence[Sequence[Num]]
"""The sizes of each input, then of each output. A scalar has none."""


@dataclass(frozen=True)
class Structured:
    """`body` takes one element of each operand, and yields one for each output."""

    inputs: Sequence[SSAValue]
    outputs: Sequence[SSAValue]
    maps: Sequence[AffineMap]
    body: Block


def input_count(op: Operation) -> int:
    if segments := integers(op, "operandSegmentSizes"):
        return segments[0]
    return len(op.operands) // 2 if op.name == "linalg.reduce" else len(op.operands) - 1


def structured(op: Operation) -> Structured | None:
    if op.name not in DEFAULT_MAPS:
        return None
    operands, count = tuple(op.operands), input_count(op)
    return Structured(operands[:count], operands[count:], indexing_maps(op), op.regions[0].block)


def loop_extents(description: Structured, shapes: Shapes) -> list[Num]:
    """Each loop is as long as an axis that it indexes alone: a static one, else the first."""
    extents: dict[int, Num] = {}
    for affine_map, shape in zip(description.maps, shapes):
        for index, size in zip(affine_map.results, shape):
            if isinstance(index, AffineDimExpr):
                known = extents.setdefault(index.position, size)
                if isinstance(size, int) and not isinstance(known, int):
                    extents[index.position] = size
    return [extents[loop] for loop in range(len(extents))]


def shape_requirements(description: Structured, shapes: Shapes) -> Requirements:
    """Axes that share a loop have one size, and the loops stay inside every other axis."""
    extents = loop_extents(description, shapes)
    for operand, (affine_map, shape) in enumerate(zip(description.maps, shapes)):
        for axis, (index, size) in enumerate(zip(affine_map.results, shape)):
            subject = f"axis {axis} of operand {operand} has size {{}}"
            if isinstance(index, AffineDimExpr):
                extent = extents[index.position]
                message = f"shapes differ: {subject}, but another operand needs {{}}"
                yield Requirement(fn.eq(size, extent), message, (size, extent))
            else:
                low, high = reach(index, extents)
                inside = fn.all_of(fn.le(0, low), fn.lt(high, size))
                yield Requirement(
                    fn.any_of(inside, *(fn.le(extent, 0) for extent in extents)),
                    f"out of bounds: {subject}, but is indexed from {{}} to {{}}",
                    (size, low, high),
                )


def reach(
    index: AffineExpr,
    extents: Sequence[Num],
    symbols: Sequence[Num] = (),
    *,
    whole_periods: bool = False,
) -> tuple[Num, Num]:
    """Bounds on `index` in a nest that is not empty. They are exact if no loop occurs twice.

    With `whole_periods`, a remainder is taken to have all of its values.
    """
    if isinstance(index, AffineDimExpr):
        return 0, extents[index.position] - 1
    if not isinstance(index, AffineBinaryOpExpr):
        value = evaluate(index, (), symbols)
        return value, value
    (low, high), (right_low, right_high) = (
        reach(part, extents, symbols, whole_periods=whole_periods)
        for part in (index.lhs, index.rhs)
    )
    if index.kind == AffineBinaryOpKind.Add:
        return low + right_low, high + right_high
    if index.kind == AffineBinaryOpKind.Mul:
        first, last = low * right_low, high * right_high
        return (last, first) if fn.lt(right_high, 0) == 1 else (first, last)
    divide = fn.ceildiv if index.kind == AffineBinaryOpKind.CeilDiv else fn.floordiv
    first, last = divide(low, right_low), divide(high, right_low)
    if index.kind != AffineBinaryOpKind.Mod:
        return first, last
    wraps = 1 if whole_periods else fn.ne(first, last)
    return (
        fn.select(wraps, 0, fn.mod(low, right_low)),
        fn.select(wraps, right_low - 1, fn.mod(high, right_low)),
    )
