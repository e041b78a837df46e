"""Float arithmetic that is written as Python expressions."""

from dataclasses import dataclass
from typing import Any

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IntegerAttr, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.type import get_element_type_or_self

from xdsl_memref_ext.syntax.gaps.arith import CmpfOp, SelectOp
from xdsl_memref_ext.syntax.gaps.defining import shaped_like
from xdsl_memref_ext.transforms.emitter import Emitter


@dataclass(frozen=True)
class Real:
    """A float value whose operators emit ops. `flags` are those of the op being replaced."""

    emit: Emitter
    value: SSAValue
    flags: dict[str, Attribute]

    @property
    def element(self) -> Any:
        return get_element_type_or_self(self.value.type)

    def _operand(self, other: Real | float) -> SSAValue:
        if isinstance(other, Real):
            return other.value
        return self.emit.constant(other, self.value.type)

    def like(self, other: Real | float) -> Real:
        return Real(self.emit, self._operand(other), self.flags)

    def apply(self, op_type: type[Operation], *others: Real | float) -> Real:
        operands = [self.value, *map(self._operand, others)]
        result = self.emit.value(op_type, operands, self.value.type, **self.flags)
        return Real(self.emit, result, self.flags)

    def cast(self, op_type: type[Operation], element: Attribute) -> Real:
        kind = shaped_like(self.value.type, element)
        return Real(self.emit, self.emit.value(op_type, [self.value], kind), {})

    def __add__(self, other: Real | float) -> Real:
        return self.apply(arith.AddfOp, other)

    def __sub__(self, other: Real | float) -> Real:
        return self.apply(arith.SubfOp, other)

    def __mul__(self, other: Real | float) -> Real:
        return self.apply(arith.MulfOp, other)

    def __truediv__(self, other: Real | float) -> Real:
        return self.apply(arith.DivfOp, other)

    def __neg__(self) -> Real:
        return self.apply(arith.NegfOp)

    def __abs__(self) -> Real:
        return self.apply(math.AbsFOp)

    def test(self, predicate: str, other: Real | float) -> SSAValue:
        code = IntegerAttr(arith.CMPF_COMPARISON_OPERATIONS.index(predicate), i64)
        operands = [self.value, self._operand(other)]
        return self.emit.value(CmpfOp, operands, shaped_like(self.value.type, i1), predicate=code)

    def unless(self, condition: SSAValue, other: Real | float) -> Real:
        chosen = self.emit.value(
            SelectOp, [condition, self._operand(other), self.value], self.value.type
        )
        return Real(self.emit, chosen, self.flags)
