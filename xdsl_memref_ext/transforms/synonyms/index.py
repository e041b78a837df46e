"""The index dialect as `arith`."""

from typing import Any

from xdsl.dialects import arith
from xdsl.ir import Operation

from xdsl_memref_ext.syntax.gaps.arith_casts import IndexCastUIOp
from xdsl_memref_ext.syntax.gaps.index import BINARY_OPS
from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.op_emitter import Values

_COUNTERPARTS: dict[str, type[Operation]] = {
    **BINARY_OPS,
    "index.bool.constant": arith.ConstantOp,
    "index.casts": arith.IndexCastOp,
    "index.castu": IndexCastUIOp,
    "index.constant": arith.ConstantOp,
}


def _renamed(expander: Expander, op: Any) -> Values:
    counterpart = _COUNTERPARTS[op.name]
    return expander.create(counterpart, op.operands, op.result_types, **op.properties).results


RULES: dict[str, Rule] = {
    **dict.fromkeys(_COUNTERPARTS, _renamed),
    "index.cmp": lambda expander, op: [expander.compare(op.pred.data.value, *op.operands)],
    "index.sizeof": lambda expander, op: [expander.index(64)],
}
