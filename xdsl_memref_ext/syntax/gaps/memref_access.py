"""What the ops that name an element, as in `%m[%i, %j]`, share."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import BoolAttr, IntegerAttr, MemRefType, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.bitwise_casts import is_power_of_two

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.phrases import parse_indices, print_values


def parse_access(parser: Parser) -> tuple[UnresolvedOperand, Sequence[SSAValue]]:
    return parser.parse_unresolved_operand(), parse_indices(parser, parser.Delimiter.SQUARE)


def print_access(printer: Printer, memref: SSAValue, indices: Sequence[SSAValue]) -> None:
    print_values(printer, [memref], " ", "")
    print_values(printer, indices, "[", "]")


def parse_prefetch_hints(parser: Parser) -> dict[str, Attribute]:
    """`, read, locality<3>, data`, as properties."""
    parser.parse_punctuation(",")
    access = parser.parse_keyword_in(("read", "write"))
    parser.parse_punctuation(",")
    parser.parse_keyword("locality")
    with parser.in_angle_brackets():
        locality = parser.parse_integer()
    parser.parse_punctuation(",")
    cache = parser.parse_keyword_in(("instr", "data"))
    return {
        "isWrite": BoolAttr.from_bool(access == "write"),
        "localityHint": IntegerAttr(locality, i32),
        "isDataCache": BoolAttr.from_bool(cache == "data"),
    }


def print_prefetch_hints(printer: Printer, op: Any) -> None:
    access, cache = "write" if op.isWrite else "read", "data" if op.isDataCache else "instr"
    printer.print_string(f", {access}, locality<{op.localityHint.value.data}>, {cache}")


def expect_locality(locality: IntegerAttr) -> None:
    expect(0 <= locality.value.data <= 3, "expected a locality from 0 to 3")


def expect_indices(memref: SSAValue, indices: Sequence[SSAValue]) -> None:
    assert isinstance(memref.type, MemRefType)
    rank, message = memref.type.get_num_dims(), "expected {} indices for '{}', but got {}"
    expect(rank == len(indices), message, rank, memref.type, len(indices))


def expect_alignment(alignment: IntegerAttr | None) -> None:
    if alignment is not None:
        value, message = alignment.value.data, "expected a power of 2 as the alignment, but got {}"
        expect(value > 0 and is_power_of_two(value), message, value)
