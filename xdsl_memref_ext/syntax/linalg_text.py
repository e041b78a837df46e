"""The pieces of custom syntax that linalg ops share."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

from xdsl.ir import Attribute, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException


@contextmanager
def reporting(parser: Parser, name: str, position: int) -> Generator[None]:
    """Turns what is wrong with the op `name` into a parse error."""
    try:
        yield
    except VerifyException as error:
        parser.raise_error(f"'{name}' op {error}", position)


def _parse_group(parser: Parser, keyword: str) -> Sequence[SSAValue]:
    start = parser.pos
    if not parser.parse_optional_keyword(keyword):
        return ()
    parser.parse_punctuation("(")
    if parser.parse_optional_punctuation(")"):
        return ()
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    parser.parse_punctuation(")")
    return parser.resolve_operands(names, types, start)


def parse_operands(parser: Parser) -> tuple[Sequence[SSAValue], Sequence[SSAValue]]:
    """`ins(...) outs(...)`."""
    return _parse_group(parser, "ins"), _parse_group(parser, "outs")


def print_operands(
    printer: Printer, inputs: Sequence[SSAValue], outputs: Sequence[SSAValue]
) -> None:
    for keyword, values in (("ins", inputs), ("outs", outputs)):
        if values:
            with printer.delimited(f" {keyword}(", ")"):
                printer.print_list(values, printer.print_ssa_value)
                printer.print_string(" : ")
                printer.print_list((value.type for value in values), printer.print_attribute)


def parse_results(parser: Parser) -> Sequence[Attribute]:
    if not parser.parse_optional_punctuation("->"):
        return ()
    types = parser.parse_optional_comma_separated_list(parser.Delimiter.PAREN, parser.parse_type)
    if types is None:
        return parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
    return types


def print_results(printer: Printer, types: Sequence[Attribute]) -> None:
    if types:
        printer.print_string(" -> ")
        printer.print_list(types, printer.print_attribute)


def parse_payload(parser: Parser) -> tuple[str, dict[str, Attribute]] | None:
    """`{ op.name {attributes} }`, which stands for a body of that one op."""
    if not parser.parse_optional_punctuation("{"):
        return None
    start, name = parser.pos, parser.parse_identifier()
    if parser.ctx.get_optional_op(name) is None:
        parser.raise_error(f"unknown op '{name}'", start)
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation("}")
    return name, attributes


def parse_body(parser: Parser) -> Region:
    """`(arguments) { ops }`."""
    arguments = parser.parse_comma_separated_list(parser.Delimiter.PAREN, parser.parse_argument)
    return parser.parse_region(arguments)


def print_body(printer: Printer, body: Region) -> None:
    with printer.delimited(" (", ") "):
        printer.print_list(body.block.args, printer.print_block_argument)
    printer.print_region(body, print_entry_block_args=False)
