"""The pattern for `vector.print`, which calls the helpers of MLIR's runner library."""

from typing import Any, cast

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import IntegerType, Signedness, VectorType, i1, i16, i64
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter, dense_array
from xdsl_memref_ext.transforms.to_llvm.lowering import Lowering

_PUNCTUATION = {
    "newline": "printNewline",
    "comma": "printComma",
    "open": "printOpen",
    "close": "printClose",
}


def _print_value(emit: PointerEmitter, op: Operation, value: SSAValue) -> None:
    kind = value.type
    if isinstance(kind, VectorType):
        _print_vector(emit, op, value, [])
    elif kind == INDEX:
        emit.call("printU64", value)
    elif isinstance(kind, IntegerType) and kind.bitwidth <= 64:
        unsigned = kind.signedness.data == Signedness.UNSIGNED
        value = emit.operand(value)
        if kind.bitwidth < 64:
            value = emit.value(
                arith.ExtUIOp if unsigned or kind == i1 else arith.ExtSIOp, [value], i64
            )
        emit.call("printU64" if unsigned else "printI64", value)
    elif kind.name in ("f32", "f64"):
        emit.call(f"print{kind.name.upper()}", value)
    elif kind.name in ("f16", "bf16"):
        emit.call(f"print{kind.name.upper()}", emit.bitcast(value, i16))
    else:
        raise error_at(op, f"cannot be lowered: there is no way to print a value of type '{kind}'")


def _print_vector(
    emit: PointerEmitter, op: Operation, value: SSAValue, position: list[int]
) -> None:
    kind = cast(VectorType, value.type)
    shape = kind.get_shape()
    emit.call("printOpen")
    for index in range(shape[len(position)] if shape else 1):
        if index:
            emit.call("printComma")
        if len(position) + 1 < len(shape):
            _print_vector(emit, op, value, [*position, index])
        else:
            at = dense_array(i64, *[*position, index][: len(shape)])
            lane = emit.value(vector.ExtractOp, [value], kind.element_type, static_position=at)
            _print_value(emit, op, lane)
    emit.call("printClose")


def print_pattern(lower: Lowering, op: Operation) -> None:
    emit = lower.emit
    literal: Any = op.get_attr_or_prop("stringLiteral")
    if literal is not None:
        emit.call("printString", emit.text(literal.data))
        return
    for value in op.operands:
        _print_value(emit, op, value)
    spelled = str(op.get_attr_or_prop("punctuation") or "newline")
    for punctuation, helper in _PUNCTUATION.items():
        if punctuation in spelled:
            emit.call(helper)
