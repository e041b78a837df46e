"""The custom syntax of view ops, where xDSL's assembly formats fall short."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, ArrayAttr, IndexType
from xdsl.dialects.utils import print_dynamic_index_list
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation
from xdsl.irdl.declarative_assembly_format import (
    AttributeVariable,
    CustomDirective,
    ParsingState,
    PrintingState,
    irdl_custom_directive,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer


def parse_conversion[OpT: Operation](
    op_type: type[OpT],
    parser: Parser,
    source: UnresolvedOperand,
    keyword: str,
    indices: Sequence[UnresolvedOperand] = (),
    **properties: Attribute,
) -> OpT:
    """The end of an op, `attr-dict : type keyword type`. Only the verifier judges `properties`."""
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    operands = [parser.resolve_operand(source, parser.parse_type())]
    operands += [parser.resolve_operand(index, IndexType()) for index in indices]
    parser.parse_keyword(keyword)
    results = [parser.parse_type()]
    return op_type.create(
        operands=operands, result_types=results, properties=properties, attributes=attributes
    )


def print_conversion(
    op: Operation,
    printer: Printer,
    keyword: str,
    middle: str = "",
    indices: Sequence[int] | None = None,
) -> None:
    """`%source middle [indices] attr-dict : type keyword type`."""
    printer.print_string(" ")
    printer.print_ssa_value(op.operands[0])
    printer.print_string(middle)
    if indices is not None:
        print_dynamic_index_list(printer, DYNAMIC_INDEX, op.operands[1:], indices)
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_attribute(op.operands[0].type)
    printer.print_string(f" {keyword} ")
    printer.print_attribute(op.results[0].type)


@irdl_custom_directive
class BareMap(CustomDirective):
    """`(i, j) -> (j, i)`."""

    affine_map: AttributeVariable

    def parse(self, parser: Parser, state: ParsingState) -> None:
        self.affine_map.set(state, AffineMapAttr(parser.parse_affine_map()))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        state.print_whitespace(printer)
        printer.print_string(str(cast(AffineMapAttr, self.affine_map.get(op)).data))


@irdl_custom_directive
class MapList(CustomDirective):
    """A list of affine maps, each of them bare or an attribute."""

    maps: AttributeVariable

    def parse(self, parser: Parser, state: ParsingState) -> None:
        def parse_map() -> Attribute:
            bare = parser.lexer.input.content.startswith("(", parser.pos)
            return AffineMapAttr(parser.parse_affine_map()) if bare else parser.parse_attribute()

        maps = parser.parse_comma_separated_list(Parser.Delimiter.SQUARE, parse_map)
        self.maps.set(state, ArrayAttr(maps))

    def print(self, printer: Printer, state: PrintingState, op: IRDLOperation) -> None:
        state.print_whitespace(printer)
        printer.print_attribute(cast(Attribute, self.maps.get(op)))
