"""What the ops that name an element, as in `%m[%i, %j]`, share."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr, MemRefType
from xdsl.ir import SSAValue
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.utils.bitwise_casts import is_power_of_two

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.phrases import parse_indices


def parse_access(parser: Parser) -> tuple[UnresolvedOperand, Sequence[SSAValue]]:
    return parser.parse_unresolved_operand(), parse_indices(parser, parser.Delimiter.SQUARE)


def print_access(printer: Printer, memref: SSAValue, indices: Sequence[SSAValue]) -> None:
    printer.print_string(" ")
    printer.print_ssa_value(memref)
    with printer.in_square_brackets():
        printer.print_list(indices, printer.print_ssa_value)


def expect_indices(memref: SSAValue, indices: Sequence[SSAValue]) -> None:
    assert isinstance(memref.type, MemRefType)
    rank, message = memref.type.get_num_dims(), "expected {} indices for '{}', but got {}"
    expect(rank == len(indices), message, rank, memref.type, len(indices))


def expect_alignment(alignment: IntegerAttr | None) -> None:
    if alignment is not None:
        value, message = alignment.value.data, "expected a power of 2 as the alignment, but got {}"
        expect(value > 0 and is_power_of_two(value), message, value)
