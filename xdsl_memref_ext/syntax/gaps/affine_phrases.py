"""How affine ops spell a map and its operands."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import AffineMapAttr, AffineSetAttr
from xdsl.ir import SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.affine_parser import Kind, SemiAffineParser
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, SQUARE, parse_indices, print_values


def input_count(map_or_set: Any) -> int:
    return map_or_set.data.num_dims + map_or_set.data.num_symbols


def verify_inputs(map_or_set: Any, operands: Sequence[SSAValue]) -> None:
    wanted = input_count(map_or_set)
    message = "expected {} operands for the dimensions and symbols of {}, but got {}"
    expect(len(operands) == wanted, message, wanted, map_or_set, len(operands))


def parse_applied(
    parser: Parser, kind: type[AffineMapAttr | AffineSetAttr]
) -> tuple[Any, list[SSAValue]]:
    """`#map(dimensions)[symbols]`, or the same with a set."""
    start = parser.pos
    applied = parser.parse_attribute()
    if not isinstance(applied, kind):
        parser.raise_error(f"expected an {kind.name}", start)
    dims = parse_indices(parser)
    symbols = parser.parse_optional_comma_separated_list(
        SQUARE, lambda: parser.parse_operand(INDEX)
    )
    wanted = applied.data.num_dims, applied.data.num_symbols
    if (len(dims), len(symbols or ())) != wanted:
        parser.raise_error("expected {} dimensions and {} symbols".format(*wanted), start)
    return applied, dims + (symbols or [])


def print_applied(printer: Printer, map_or_set: Any, operands: Sequence[SSAValue]) -> None:
    count = map_or_set.data.num_dims
    printer.print_attribute(map_or_set)
    print_values(printer, operands[:count], "(")
    if map_or_set.data.num_symbols:
        print_values(printer, operands[count:], "[", "]")


class InlineMap:
    """Reads expressions of values: `%i` is a dimension, and `symbol(%n)` is a symbol."""

    def __init__(self, parser: Parser) -> None:
        self._parser = parser
        self._dims: dict[SSAValue, int] = {}
        self._symbols: dict[SSAValue, int] = {}
        self._results: list[AffineExpr] = []

    def _parse_name(self) -> AffineExpr | None:
        if self._parser.parse_optional_keyword("symbol"):
            with self._parser.in_parens():
                value = self._parser.parse_operand(INDEX)
            return AffineSymExpr(self._symbols.setdefault(value, len(self._symbols)))
        if value := self._parser.parse_optional_operand(INDEX):
            return AffineDimExpr(self._dims.setdefault(value, len(self._dims)))
        return None

    def parse_result(self) -> None:
        expressions = SemiAffineParser(self._parser._parser_state)
        self._results.append(expressions.parse_expression(self._parse_name))

    @property
    def attribute(self) -> AffineMapAttr:
        return AffineMapAttr(AffineMap(len(self._dims), len(self._symbols), tuple(self._results)))

    @property
    def operands(self) -> list[SSAValue]:
        return [*self._dims, *self._symbols]


def print_inline(
    printer: Printer, results: Sequence[AffineExpr], num_dims: int, operands: Sequence[SSAValue]
) -> None:
    def write(expr: AffineExpr, bracketed: bool = False) -> None:
        match expr:
            case AffineDimExpr(position):
                printer.print_ssa_value(operands[position])
            case AffineSymExpr(position):
                print_values(printer, [operands[num_dims + position]], "symbol(")
            case AffineBinaryOpExpr() if bracketed:
                with printer.in_parens():
                    write(expr)
            case AffineBinaryOpExpr(Kind.Add, left, AffineConstantExpr(value)) if value < 0:
                write(left)
                printer.print_string(f" - {-value}")
            case AffineBinaryOpExpr(kind, left, right):
                write(left, kind != Kind.Add)
                printer.print_string(f" {kind.get_token()} ")
                write(right, kind != Kind.Add)
            case _:
                printer.print_string(str(expr))

    printer.print_list(results, write)
