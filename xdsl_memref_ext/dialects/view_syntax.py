"""Assembly directives for the affine maps of view ops."""

from typing import cast

from xdsl.dialects.builtin import AffineMapAttr, ArrayAttr
from xdsl.ir import Attribute
from xdsl.irdl import IRDLOperation
from xdsl.irdl.declarative_assembly_format import (
    AttributeVariable,
    CustomDirective,
    ParsingState,
    PrintingState,
    irdl_custom_directive,
)
from xdsl.parser import Parser
from xdsl.printer import Printer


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
