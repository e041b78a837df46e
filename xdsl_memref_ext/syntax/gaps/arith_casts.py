"""The casts of `arith`, on scalars and vectors, with their flags."""

import operator
from collections.abc import Callable
from typing import Any, Self

from xdsl.dialects import arith
from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr
from xdsl.dialects.builtin import AnyFloat, AnySignlessIntegerType, IntegerAttr, i32
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_to_attr_constraint,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.type import get_element_type_or_self, have_compatible_shape

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.defining import named, redefined
from xdsl_memref_ext.syntax.gaps.redefinition import redefines

ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_SIGNLESS = irdl_to_attr_constraint(AnySignlessIntegerType)

# The kinds of operand and result that each cast takes, and how their widths compare.
_RULES: dict[str, tuple[tuple[str, ...], Callable[[int, int], bool] | None]] = {
    "arith.bitcast": (("int int", "int float", "float int", "float float"), operator.eq),
    "arith.extf": (("float float",), operator.lt),
    "arith.extsi": (("int int",), operator.lt),
    "arith.extui": (("int int",), operator.lt),
    "arith.fptosi": (("float int",), None),
    "arith.fptoui": (("float int",), None),
    "arith.index_cast": (("int index", "index int"), None),
    "arith.index_castui": (("int index", "index int"), None),
    "arith.sitofp": (("int float",), None),
    "arith.truncf": (("float float",), operator.gt),
    "arith.trunci": (("int int",), operator.gt),
    "arith.uitofp": (("int float",), None),
}


def _kind(element: Attribute) -> str:
    if _SIGNLESS.verifies(element):
        return "int"
    return "float" if isinstance(element, AnyFloat) else element.name


class _Cast(IRDLOperation):
    input = operand_def()
    result = result_def()

    traits = traits_def(Pure())

    def verify_(self) -> None:
        types = self.input.type, self.result.type
        elements: list[Any] = list(map(get_element_type_or_self, types))
        kinds, widths = _RULES[self.name]
        fits = (
            " ".join(map(_kind, elements)) in kinds
            and (widths is None or widths(*(element.bitwidth for element in elements)))
            and have_compatible_shape(*types)
        )
        expect(fits, "cannot cast '{}' to '{}'", *types)


_TYPES = "attr-dict `:` type($input) `to` type($result)"


class _PlainCast(_Cast):
    assembly_format = f"$input {_TYPES}"


@redefines(arith.TruncIOp)
class TruncIOp(_Cast):
    overflowFlags = prop_def(IntegerOverflowAttr, default_value=IntegerOverflowAttr("none"))

    assembly_format = f"$input (`overflow` `` $overflowFlags^)? {_TYPES}"


@redefines(arith.ExtFOp)
class ExtFOp(_Cast):
    fastmath = opt_prop_def(FastMathFlagsAttr)

    assembly_format = f"$input (`fastmath` `` $fastmath^)? {_TYPES}"


@redefines(arith.TruncFOp)
class TruncFOp(_Cast):
    roundingmode = opt_prop_def(IntegerAttr)
    fastmath = opt_prop_def(FastMathFlagsAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        name = parser.parse_unresolved_operand()
        properties: dict[str, Attribute] = {}
        if mode := parser.parse_optional_keyword_in(set(ROUNDING_MODES)):
            properties["roundingmode"] = IntegerAttr(ROUNDING_MODES.index(mode), i32)
        properties |= phrases.parse_fastmath(parser)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        operand = parser.resolve_operand(name, parser.parse_type())
        parser.parse_keyword("to")
        return cls.create(
            operands=[operand],
            result_types=[parser.parse_type()],
            properties=properties,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        phrases.print_values(printer, self.operands, " ", "")
        if self.roundingmode is not None:
            printer.print_string(f" {ROUNDING_MODES[self.roundingmode.value.data]}")
        phrases.print_fastmath(printer, self)
        phrases.print_types(printer, self, self.input.type, self.result.type, between=" to ")

    def verify_(self) -> None:
        super().verify_()
        mode = self.roundingmode.value.data if self.roundingmode else 0
        expect(0 <= mode < len(ROUNDING_MODES), "has an unknown rounding mode")


IndexCastUIOp = named("arith.index_castui", _PlainCast)
_WITH_FLAGS = {op.name: op for op in (ExtFOp, TruncFOp, TruncIOp)}

OP_CLASSES = [
    IndexCastUIOp,
    *(
        _WITH_FLAGS.get(stock.name) or redefined(stock, _PlainCast)
        for stock in arith.Arith.operations
        if stock.name in _RULES and issubclass(stock, IRDLOperation)
    ),
]

_BY_NAME = {op.name: op for op in OP_CLASSES}
ExtUIOp, IndexCastOp = _BY_NAME["arith.extui"], _BY_NAME["arith.index_cast"]
