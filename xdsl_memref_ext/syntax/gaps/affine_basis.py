"""The affine ops that turn one index into several, and back."""

from collections.abc import Sequence
from typing import Any, Self

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    BoolAttr,
    DenseArrayBase,
    IndexType,
    UnitAttr,
    i64,
)
from xdsl.dialects.utils import print_dynamic_index_list
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, PAREN, SQUARE, print_types, print_values


def _parse_basis(parser: Parser, word: str) -> tuple[list[SSAValue], dict[str, Attribute]]:
    parser.parse_keyword(word)
    values, static = phrases.parse_mixed(parser)
    return values, {"static_basis": DenseArrayBase.from_list(i64, static)}


def _print_basis(printer: Printer, op: Any, word: str) -> None:
    printer.print_string(f" {word} ")
    static = op.static_basis.get_values()
    print_dynamic_index_list(printer, DYNAMIC_INDEX, op.dynamic_basis, static, delimiter=PAREN)
    print_types(printer, op, *op.result_types)


def _verify_basis(op: Any, indices: Sequence[SSAValue]) -> None:
    static = op.static_basis.get_values()
    fits = indices and len(indices) - len(static) in (0, 1)
    expect(fits, "expected a basis element for each index, or for each but the first")
    expect(static.count(DYNAMIC_INDEX) == len(op.dynamic_basis), "has a malformed basis")


@irdl_op_definition
class LinearizeIndexOp(IRDLOperation):
    name = "affine.linearize_index"

    multi_index = var_operand_def(IndexType)
    dynamic_basis = var_operand_def(IndexType)
    linear_index = result_def(IndexType)
    static_basis = prop_def(DenseArrayBase.constr(i64))
    disjoint = opt_prop_def(UnitAttr | BoolAttr)  # the generic form says `disjoint = false`

    irdl_options = (AttrSizedOperandSegments(),)
    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        flags = {"disjoint": UnitAttr()} if parser.parse_optional_keyword("disjoint") else {}
        indices = phrases.parse_indices(parser, SQUARE)
        basis, properties = _parse_basis(parser, "by")
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        return cls.create(
            operands=indices + basis,
            result_types=[parser.parse_type()],
            properties=properties | flags | phrases.segments(indices, basis),
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        print_values(printer, self.multi_index, " disjoint [" if self.disjoint else " [", "]")
        _print_basis(printer, self, "by")

    def verify_(self) -> None:
        _verify_basis(self, self.multi_index)


@irdl_op_definition
class DelinearizeIndexOp(IRDLOperation):
    name = "affine.delinearize_index"

    linear_index = operand_def(IndexType)
    dynamic_basis = var_operand_def(IndexType)
    multi_index = var_result_def(IndexType)
    static_basis = prop_def(DenseArrayBase.constr(i64))

    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        index = parser.parse_operand(INDEX)
        basis, properties = _parse_basis(parser, "into")
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        return cls.create(
            operands=[index, *basis],
            result_types=types,
            properties=properties,
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        print_values(printer, [self.linear_index], " ", "")
        _print_basis(printer, self, "into")

    def verify_(self) -> None:
        _verify_basis(self, self.multi_index)
        static = self.static_basis.get_values()
        expect(all(n > 0 or n == DYNAMIC_INDEX for n in static), "expected a positive basis")


OP_CLASSES = [DelinearizeIndexOp, LinearizeIndexOp]
