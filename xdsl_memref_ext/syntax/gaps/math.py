"""The ops of `math` that xDSL lacks."""

from typing import Self

from xdsl.dialects.arith import FastMathFlagsAttr, boolLike, floatingPointLike
from xdsl.dialects.builtin import i1
from xdsl.dialects.math import FloatingPointLikeUnaryMathOperation
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.defining import named, shaped_like

_T = VarConstraint("T", floatingPointLike)
_FLAGS = "(`fastmath` `` $fastmath^)? attr-dict"


class _FloatOp(IRDLOperation):
    operand = operand_def(_T)
    fastmath = prop_def(FastMathFlagsAttr, default_value=FastMathFlagsAttr("none"))

    traits = traits_def(Pure())


class _Classification(_FloatOp):
    result = result_def(boolLike)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name, attributes = parser.parse_unresolved_operand(), parser.parse_optional_attr_dict()
        flags = {"fastmath": attributes.pop("fastmath")} if "fastmath" in attributes else {}
        parser.parse_punctuation(":")
        operand = parser.resolve_operand(name, parser.parse_type())
        return cls.create(
            operands=[operand],
            result_types=[shaped_like(operand.type, i1)],
            properties=flags,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        phrases.print_values(printer, self.operands, " ", "")
        flags = self.properties if self.fastmath.data else {}
        printer.print_op_attributes(self.attributes | flags)
        printer.print_string(f" : {self.operand.type}")

    def verify_(self) -> None:
        phrases.expect_types("results", self.result_types, [shaped_like(self.operand.type, i1)])


@irdl_op_definition
class SincosOp(_FloatOp):
    name = "math.sincos"

    sin = result_def(_T)
    cos = result_def(_T)

    assembly_format = f"$operand {_FLAGS} `:` type($operand)"


@irdl_op_definition
class ClampFOp(IRDLOperation):
    name = "math.clampf"

    value = operand_def(_T)
    min = operand_def(_T)
    max = operand_def(_T)
    result = result_def(_T)
    fastmath = prop_def(FastMathFlagsAttr, default_value=FastMathFlagsAttr("none"))

    traits = traits_def(Pure())

    assembly_format = f"$value `to` ` ` `[` $min `,` $max `]` {_FLAGS} `:` type($result)"


OP_CLASSES = [
    ClampFOp,
    SincosOp,
    named("math.erfc", FloatingPointLikeUnaryMathOperation, traits=traits_def(Pure())),
    *(named(f"math.is{kind}", _Classification) for kind in ("finite", "inf", "nan", "normal")),
]
