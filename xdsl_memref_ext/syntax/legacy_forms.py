"""Ops whose syntax, and not only whose name, was different in earlier versions of MLIR."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import prod
from typing import Any

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    MemRefType,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import ParseError

from xdsl_memref_ext.dialects.view_syntax import parse_conversion
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.attribute_parser import AttributeParser


@dataclass
class LegacyForm:
    """Reads one op in an old form."""

    op_type: type[Operation]
    read: Callable[[LegacyForm, AttributeParser], Operation]
    implied_ops: list[Operation]
    """Takes the ops that must come first, to compute operands that the old form did not have."""

    def as_op_type(self) -> Any:
        """What xDSL's parser takes for the op's class."""
        methods = {"dialect_name": self.op_type.dialect_name, "parse": partial(self.read, self)}
        return type(self.op_type.__name__, (), methods)

    def index(
        self, parser: AttributeParser, name: str, *operands: SSAValue, **properties: Attribute
    ) -> SSAValue:
        create = parser.ctx.get_op(name).create
        op = create(operands=operands, result_types=[IndexType()], properties=properties)
        self.implied_ops.append(op)
        return op.results[0]

    def constant(self, parser: AttributeParser, value: int) -> SSAValue:
        return self.index(parser, "arith.constant", value=IntegerAttr(value, IndexType()))


def _read_dim(form: LegacyForm, parser: AttributeParser) -> Operation:
    """`dim %m, 0 : A`."""
    source = parser.parse_unresolved_operand()
    parser.parse_punctuation(",")
    axis = form.constant(parser, parser.parse_integer())
    parser.parse_punctuation(":")
    operands = [parser.resolve_operand(source, parser.parse_type()), axis]
    return form.op_type.create(operands=operands, result_types=[IndexType()])


def _read_expand_shape(form: LegacyForm, parser: AttributeParser) -> Operation:
    """Without `output_shape`, the one dynamic size of a group is what the others leave."""
    source = parser.parse_unresolved_operand()
    groups: Any = parser.parse_attribute()
    op = parse_conversion(form.op_type, parser, source, "into", reassociation=groups)
    result = op.results[0].type
    if not isinstance(result, MemRefType):
        return op
    shape = result.get_shape()
    op.properties["static_output_shape"] = DenseArrayBase.from_list(i64, shape)
    for axis, group in enumerate(groups):
        sizes = [shape[member.value.data] for member in group]
        message = "expected an 'output_shape', because group #{} has several dynamic sizes"
        expect(sizes.count(DYNAMIC_INDEX) <= 1, message, axis)
        if DYNAMIC_INDEX in sizes:
            whole = form.index(parser, "memref.dim", op.operands[0], form.constant(parser, axis))
            others = form.constant(parser, prod(n for n in sizes if n != DYNAMIC_INDEX))
            op.set_operands([*op.operands, form.index(parser, "arith.divui", whole, others)])
    return op


def _spelled(keyword: str, values: Sequence[SSAValue], first: int) -> str:
    names = ", ".join(f"%{first + number}" for number in range(len(values)))
    return f"{keyword}({names} : {', '.join(str(value.type) for value in values)})"


def _read_linalg(form: LegacyForm, parser: AttributeParser) -> Operation:
    """`linalg.copy(%a, %b) : A, B`. The output is last, except in the oldest `linalg.fill`."""
    start, names = parser.pos, parser.parse_op_args_list()
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    values = parser.resolve_operands(names, types, start)
    values = sorted(values, key=lambda value: isinstance(value.type, MemRefType))
    *inputs, output = values
    text = _spelled("ins", inputs, 0) + _spelled("outs", [output], len(inputs))
    modern = AttributeParser(parser.ctx, text, "")
    modern.ssa_values = {str(number): (value,) for number, value in enumerate(values)}
    try:
        return form.op_type.parse(modern)
    except ParseError as error:
        parser.raise_error(error.msg, start)


_OPERAND = r"%[\w$.#-]++\s*+"
_IN_BRACKETS = re.compile(r"\(")

# For each op, what follows its name in the old form, and how to read that.
LEGACY_FORMS = {
    "memref.dim": (re.compile(rf"{_OPERAND},\s*\d"), _read_dim),
    "memref.expand_shape": (re.compile(rf"{_OPERAND}\[[\d\s,\[\]]*+[:{{]"), _read_expand_shape),
    **{
        f"linalg.{name}": (_IN_BRACKETS, _read_linalg)
        for name in ("copy", "dot", "fill", "matmul", "matvec")
    },
}
