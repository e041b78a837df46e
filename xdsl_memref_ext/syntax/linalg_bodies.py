"""The scalar bodies that named linalg ops leave out of their custom syntax."""

from collections.abc import Mapping, Sequence
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import AnyFloat, ComplexType, FloatAttr, IndexType, IntegerType, i1
from xdsl.ir import Attribute, Block, Region, SSAValue

from xdsl_memref_ext.dialects.structured_maps import POOLINGS, SIGNATURES, element_of
from xdsl_memref_ext.dialects.view_types import expect

# For each function: its op on floats, on integers and on `i1`.
_FUNCTIONS: dict[str, tuple[str | None, ...]] = {
    **{
        name: (f"math.{name}", None, None)
        for name in ["exp", "log", "ceil", "floor", "round", "sqrt", "rsqrt", "tanh", "erf", "powf"]
    },
    "abs": ("math.absf", None, None),
    "negf": ("arith.negf", None, None),
    "add": ("arith.addf", "arith.addi", "arith.ori"),
    "sub": ("arith.subf", "arith.subi", None),
    "mul": ("arith.mulf", "arith.muli", "arith.andi"),
    "div": ("arith.divf", "arith.divsi", None),
    "div_unsigned": (None, "arith.divui", None),
    "max_signed": ("arith.maximumf", "arith.maxsi", "arith.maxsi"),
    "min_signed": ("arith.minimumf", "arith.minsi", "arith.minsi"),
    "max_unsigned": (None, "arith.maxui", "arith.maxui"),
    "min_unsigned": (None, "arith.minui", "arith.minui"),
}
_ON_COMPLEX = ("add", "sub", "mul", "div")
_SPELLINGS = {"max": "max_signed", "min": "min_signed", "sum": "add"}

ELEMENTWISE_KINDS = (*_FUNCTIONS, "reciprocal", "square", "select")


class Body:
    """A block with one argument for each operand, and the scalar ops that go into it."""

    def __init__(self, ctx: Context, operands: Sequence[SSAValue]) -> None:
        self.ctx = ctx
        self.block = Block(arg_types=[element_of(operand.type) for operand in operands])

    def op(
        self,
        name: str,
        operands: Sequence[SSAValue],
        result: Attribute,
        attributes: Mapping[str, Attribute] | None = None,
    ) -> SSAValue:
        op_type: Any = self.ctx.get_op(name)
        properties, others = split_properties(op_type, attributes or {})
        op = op_type.create(
            operands=operands, result_types=[result], properties=properties, attributes=others
        )
        self.block.add_op(op)
        return op.results[0]

    def yielding(self, value: SSAValue) -> Region:
        self.block.add_op(self.ctx.get_op("linalg.yield").create(operands=[value]))
        return Region(self.block)

    def _float(self, value: float, float_type: Any) -> SSAValue:
        return self.op("arith.constant", (), float_type, {"value": FloatAttr(value, float_type)})

    def apply(self, function: str, *operands: SSAValue) -> SSAValue:
        function, kind = _SPELLINGS.get(function, function), operands[-1].type
        if function == "select":
            return self.op("arith.select", operands, kind)
        same = all(operand.type == kind for operand in operands)
        expect(same, "expected inputs of one element type for {}", function)
        name = None
        if function in _FUNCTIONS and isinstance(kind, AnyFloat | IntegerType):
            name = _FUNCTIONS[function][0 if isinstance(kind, AnyFloat) else 1 + (kind == i1)]
        elif function in _ON_COMPLEX and isinstance(kind, ComplexType):
            name = f"complex.{function}"
        elif function == "square" and isinstance(kind, AnyFloat):
            return self.apply("mul", *operands, *operands)
        elif function == "reciprocal" and isinstance(kind, AnyFloat):
            return self.apply("div", self._float(1.0, kind), *operands)
        expect(name, "{} is not defined on '{}'", function, kind)
        return self.op(str(name), operands, kind)

    def cast(self, value: SSAValue, wanted: Any, unsigned: bool) -> SSAValue:
        have: Any = value.type
        if have == wanted:
            return value
        if isinstance(wanted, ComplexType) and isinstance(part := wanted.element_type, AnyFloat):
            if isinstance(have, ComplexType):
                parts = [self.op(f"complex.{p}", [value], have.element_type) for p in ("re", "im")]
            else:
                parts = [value, self._float(0.0, part)]
            return self.op("complex.create", [self.cast(p, part, unsigned) for p in parts], wanted)
        name = _conversion(have, wanted, "u" if unsigned else "s")
        expect(name, "cannot cast '{}' to '{}'", have, wanted)
        return self.op(f"arith.{name}", [value], wanted)


def _conversion(have: Attribute, wanted: Attribute, sign: str) -> str | None:
    if isinstance(wanted, IntegerType):
        if isinstance(have, IntegerType) and have.bitwidth != wanted.bitwidth:
            return f"ext{sign}i" if have.bitwidth < wanted.bitwidth else "trunci"
        if isinstance(have, AnyFloat):
            return f"fpto{sign}i"
        return "index_cast" if isinstance(have, IndexType) else None
    if isinstance(wanted, AnyFloat):
        if isinstance(have, AnyFloat) and have.bitwidth != wanted.bitwidth:
            return "extf" if have.bitwidth < wanted.bitwidth else "truncf"
        return f"{sign}itofp" if isinstance(have, IntegerType) else None
    return None


def split_properties(
    op_type: Any, attributes: Mapping[str, Attribute]
) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
    """Custom syntax writes an op's properties and its other attributes in one dictionary."""
    names = op_type.get_irdl_definition().properties
    return (
        {key: value for key, value in attributes.items() if key in names},
        {key: value for key, value in attributes.items() if key not in names},
    )


def named_body(
    ctx: Context, name: str, operands: Sequence[SSAValue], properties: Mapping[str, Any]
) -> Region:
    """The body of the named op `name`, which has the right number of `operands`."""
    body, function = Body(ctx, operands), name.removeprefix("linalg.")
    *inputs, output = body.block.args
    unsigned = name.endswith("_unsigned") or "unsigned" in str(properties.get("cast"))

    def converted(value: SSAValue) -> SSAValue:
        return body.cast(value, output.type, unsigned)

    if name in POOLINGS:
        return body.yielding(body.apply(function.split("_", 2)[2], output, converted(inputs[0])))
    if name in SIGNATURES or function == "contract":
        factors: list[SSAValue] = []
        for value, zero_point in zip(inputs, [*inputs[2:], None, None][:2]):
            factor = converted(value)
            factors.append(
                body.apply("sub", factor, converted(zero_point)) if zero_point else factor
            )
        return body.yielding(body.apply("add", output, body.apply("mul", *factors)))
    if function == "copy":
        return body.yielding(converted(inputs[0]))
    if function in ("fill", "transpose", "broadcast"):
        return body.yielding(inputs[0])
    if function == "elementwise":
        function = properties["kind"].data
    return body.yielding(body.apply(str(function), *inputs))
