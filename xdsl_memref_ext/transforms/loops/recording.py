"""Adds the steps that compute to a body, and knows the type of each value."""

from collections.abc import Sequence

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, i1
from xdsl.ir import Attribute, Operation

from xdsl_memref_ext.syntax.gaps.arith import CmpiOp, SelectOp
from xdsl_memref_ext.transforms.loops.body import (
    Body,
    Compute,
    LoopNest,
    Step,
    Unplannable,
    new_name,
)
from xdsl_memref_ext.transforms.loops.folds import computes_of
from xdsl_memref_ext.transforms.op_emitter import INDEX, PREDICATES, integer_attr

_FLOATS = ("f16", "bf16", "f32", "f64")


def is_lane(kind: Attribute) -> bool:
    is_word = isinstance(kind, IntegerType) and kind in (i1, *map(IntegerType, (8, 16, 32, 64)))
    return is_word or kind == INDEX or kind.name in _FLOATS


class Recorder:
    def __init__(self, found: LoopNest) -> None:
        self.found, self.body = found, Body()
        self.steps: list[Step] = self.body.inner
        self._kinds: dict[int, Attribute] = {}

    def fresh(self, kind: Attribute) -> int:
        if not is_lane(kind):
            raise Unplannable(f"it computes with the type {kind}")
        self._kinds[name := new_name()] = kind
        return name

    def _compute(
        self,
        op_type: type[Operation],
        operands: Sequence[int],
        kind: Attribute,
        **properties: Attribute,
    ) -> int:
        step = Compute(op_type, properties, tuple(operands), (self.fresh(kind),), (kind,))
        if operands:
            self.steps.append(step)
        else:
            self.found.constants[step.results[0]] = step
        return step.results[0]

    def _chosen(self, condition: int, *sides: int) -> int:
        """Between a sum of integers and one of its terms, it selects the other, so as to fold."""
        kind, makers = self._kinds[sides[0]], computes_of(Body(inner=self.steps))
        for taken, kept in (sides, sides[::-1]):
            step = makers.get(taken)
            if step and step.op_type.name == "arith.addi" and kept in step.operands:
                terms = {
                    taken: step.operands[step.operands[0] == kept],
                    kept: self._constant(0, kind),
                }
                term = self._chosen(condition, *(terms[side] for side in sides))
                return self._compute(step.op_type, [kept, term], kind)
        return self._compute(SelectOp, [condition, *sides], kind)

    def _constant(self, number: int, kind: Attribute) -> int:
        return self._compute(arith.ConstantOp, (), kind, value=integer_attr(number, kind))

    def _compared(self, predicate: str, name: int) -> int:
        """With 0."""
        zero = self._constant(0, self._kinds[name])
        return self._compute(CmpiOp, [name, zero], i1, predicate=PREDICATES[predicate])
