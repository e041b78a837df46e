"""Divides integers of up to 32 bits as floats, which fit into vectors and never trap.

With twice the bits, a quotient is too near to its true value to be rounded across an integer.
"""

from collections.abc import Callable, Sequence

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import f32, f64, i8, i16, i32
from xdsl.ir import Attribute, Operation

from xdsl_memref_ext.transforms.loops.body import Unplannable

_WIDER: dict[Attribute, Attribute] = {i8: f32, i16: f32, i32: f64}
_ROUNDINGS = {"floordiv": math.FloorOp, "ceildiv": math.CeilOp}

AddStep = Callable[[type[Operation], Sequence[int], Attribute], int]


def divided(op: Operation, operands: Sequence[int], add: AddStep) -> int:
    """The name of the result of a division or a remainder."""
    kind, name = op.results[0].type, op.name.removeprefix("arith.")[:-2]
    if (real := _WIDER.get(kind)) is None:
        raise Unplannable("it divides wide integers by a value that may trap")
    widen, narrow = (
        (arith.SIToFPOp, arith.FPToSIOp)
        if op.name.endswith("si")
        else (arith.UIToFPOp, arith.FPToUIOp)
    )
    number, divisor = (add(widen, [operand], real) for operand in operands)
    result = add(arith.DivfOp, [number, divisor], real)
    if name != "div":
        result = add(_ROUNDINGS.get(name, math.TruncOp), [result], real)
    if name == "rem":
        result = add(arith.SubfOp, [number, add(arith.MulfOp, [result, divisor], real)], real)
    return add(narrow, [result], kind)
