"""`ub.poison` as zero, so that a program that reads it still has one result."""

from typing import Any

from xdsl.dialects import complex
from xdsl.dialects.builtin import AnyFloat, ComplexType, IndexType, IntegerType, VectorType

from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.op_emitter import Values


def _poison(expander: Expander, op: Any) -> Values | None:
    result = op.results[0].type
    if isinstance(result, IntegerType | IndexType | AnyFloat | VectorType):
        return [expander.constant(0, result)]
    if isinstance(result, ComplexType):
        zero = expander.constant(0, result.element_type)
        return [expander.value(complex.CreateOp, [zero, zero], result)]
    return None


RULES: dict[str, Rule] = {"ub.poison": _poison}
