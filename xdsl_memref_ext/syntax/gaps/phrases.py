"""Pieces of custom syntax that several ops share."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseArrayBase, IndexType, i32
from xdsl.dialects.utils import parse_assignment, print_assignment
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator

from xdsl_memref_ext.dialects.view_types import expect

Terminator = Callable[[], Operation]

INDEX = IndexType()
PAREN, SQUARE = Parser.Delimiter.PAREN, Parser.Delimiter.SQUARE


def segments(*groups: Sequence[SSAValue]) -> dict[str, Attribute]:
    return {"operandSegmentSizes": DenseArrayBase.from_list(i32, list(map(len, groups)))}


def parse_choice(parser: Parser, choices: Sequence[str]) -> int:
    """The position in `choices` of a word, which may be in quotes."""
    start = parser.pos
    word = parser.parse_optional_identifier_or_str_literal()
    if word not in choices:
        parser.raise_error(f"expected one of {', '.join(choices)}", start)
    return choices.index(word)


def parse_fastmath(parser: Parser) -> dict[str, Attribute]:
    if not parser.parse_optional_keyword("fastmath"):
        return {}
    return {"fastmath": FastMathFlagsAttr(FastMathFlagsAttr.parse_parameter(parser))}


def print_fastmath(printer: Printer, op: Any) -> None:
    if (flags := op.properties.get("fastmath")) and flags.data:
        printer.print_string(" fastmath")
        flags.print_parameter(printer)


def print_types(printer: Printer, op: Operation, *types: Attribute, between: str = ", ") -> None:
    """`{attributes} : types`, with which most ops end."""
    printer.print_op_attributes(op.attributes)
    printer.print_string(" : ")
    printer.print_list(types, printer.print_attribute, between)


def parse_indices(parser: Parser, delimiter: Parser.Delimiter = PAREN) -> list[SSAValue]:
    return parser.parse_comma_separated_list(delimiter, lambda: parser.parse_operand(INDEX))


def parse_mixed(parser: Parser) -> tuple[list[SSAValue], list[int]]:
    """`(%n, 4)`: the values, and the numbers with DYNAMIC_INDEX in the place of each value."""
    entries = parser.parse_comma_separated_list(
        PAREN, lambda: parser.parse_optional_operand(INDEX) or parser.parse_integer(False)
    )
    static = [entry if isinstance(entry, int) else DYNAMIC_INDEX for entry in entries]
    return [entry for entry in entries if not isinstance(entry, int)], static


def print_values(
    printer: Printer, values: Sequence[SSAValue], before: str, after: str = ")"
) -> None:
    printer.print_string(before)
    printer.print_list(values, printer.print_ssa_value)
    printer.print_string(after)


def parse_induction_variables(parser: Parser) -> list[Parser.Argument]:
    return parser.parse_comma_separated_list(
        PAREN, lambda: parser.parse_argument(expect_type=False).resolve(INDEX)
    )


def parse_result_types(parser: Parser) -> Sequence[Attribute]:
    """Nothing, `-> type` or `-> (types)`."""
    if not parser.parse_optional_punctuation("->"):
        return ()
    types = parser.parse_optional_comma_separated_list(PAREN, parser.parse_type)
    return [parser.parse_type()] if types is None else types


def print_result_types(printer: Printer, op: Operation) -> None:
    if op.results:
        printer.print_string(" -> ")
        with printer.in_parens():
            printer.print_list(op.result_types, printer.print_attribute)


def parse_assignments(parser: Parser) -> list[Any]:
    return parser.parse_optional_comma_separated_list(PAREN, lambda: parse_assignment(parser)) or []


def resolve_assignments(
    parser: Parser, pairs: Sequence[Any], types: Sequence[Attribute]
) -> tuple[list[Parser.Argument], Sequence[SSAValue]]:
    values = parser.resolve_operands([value for _, value in pairs], types, parser.pos)
    return [argument.resolve(t) for (argument, _), t in zip(pairs, types)], values


def parse_iter_args(parser: Parser) -> tuple[list[Parser.Argument], Sequence[SSAValue]]:
    if not parser.parse_optional_keyword("iter_args"):
        return [], []
    return resolve_assignments(parser, parse_assignments(parser), parse_result_types(parser))


def print_iter_args(printer: Printer, op: Operation) -> None:
    if op.results:
        pairs = zip(op.regions[0].block.args[1:], op.operands[-len(op.results) :])
        printer.print_string(" iter_args")
        with printer.in_parens():
            printer.print_list(pairs, lambda pair: print_assignment(printer, *pair))
        print_result_types(printer, op)


def parse_body(
    parser: Parser, terminator: Terminator, arguments: Sequence[Parser.Argument] | None = None
) -> Region:
    """A region whose `terminator` may be left out."""
    region = parser.parse_region(arguments)
    if not region.blocks:
        region.add_block(Block())
    last = region.blocks[-1].last_op
    if last is None or not last.has_trait(IsTerminator, value_if_unregistered=False):
        region.blocks[-1].add_op(terminator())
    return region


def print_body(printer: Printer, op: Operation, region: Region, before: str = " ") -> None:
    printer.print_string(before)
    printer.print_region(
        region,
        print_entry_block_args=False,
        print_empty_block=False,
        print_block_terminators=bool(op.results),
    )


def parse_branches(parser: Parser, terminator: Terminator) -> dict[str, Any]:
    """What follows the condition of an `if`, as arguments for `create`."""
    types, then = parse_result_types(parser), parse_body(parser, terminator)
    other = parse_body(parser, terminator) if parser.parse_optional_keyword("else") else Region()
    attributes = parser.parse_optional_attr_dict()
    return {"result_types": types, "regions": [then, other], "attributes": attributes}


def print_branches(printer: Printer, op: Operation) -> None:
    print_result_types(printer, op)
    print_body(printer, op, op.regions[0])
    if op.regions[1].blocks:
        print_body(printer, op, op.regions[1], " else ")
    printer.print_op_attributes(op.attributes)


def expect_types(what: str, found: Sequence[Attribute], wanted: Sequence[Attribute]) -> None:
    if tuple(found) != tuple(wanted):
        spelled = (", ".join(map(str, types)) for types in (wanted, found))
        expect(False, "expected {} of types ({}), but got ({})", what, *spelled)


def verify_body(
    region: Region, arguments: Sequence[Attribute], terminator: str, yielded: Sequence[Attribute]
) -> None:
    expect(len(region.blocks) == 1, "expected a region with one block")
    expect_types("block arguments", region.block.arg_types, arguments)
    last = region.block.last_op
    expect(last and last.name == terminator, "expected its region to end with '{}'", terminator)
    expect_types(f"'{terminator}' operands", last.operand_types if last else (), yielded)


def verify_branches(op: Operation, terminator: str) -> None:
    then, other = op.regions
    expect(other.blocks or not op.results, "must have an else block if it has results")
    for region in (then, other) if other.blocks else (then,):
        verify_body(region, (), terminator, op.result_types)
