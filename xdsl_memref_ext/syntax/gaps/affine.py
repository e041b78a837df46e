"""The affine ops that compute an index or access memory."""

from typing import Any, Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    BoolAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    VectorType,
)
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import affine_phrases
from xdsl_memref_ext.syntax.gaps.affine_phrases import InlineMap, verify_inputs
from xdsl_memref_ext.syntax.gaps.defining import named, redefined
from xdsl_memref_ext.syntax.gaps.memref_access import (
    expect_locality,
    parse_prefetch_hints,
    print_prefetch_hints,
)
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, SQUARE, print_types, print_values


class _Computation(IRDLOperation):
    """`affine.apply`, `affine.min` and `affine.max`."""

    arguments = var_operand_def(IndexType)
    result = result_def(IndexType)
    map = prop_def(AffineMapAttr)

    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        applied, operands = affine_phrases.parse_applied(parser, AffineMapAttr)
        return cls.create(
            operands=operands,
            result_types=[INDEX],
            properties={"map": applied},
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        affine_phrases.print_applied(printer, self.map, self.operands)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        verify_inputs(self.map, self.operands)
        count = len(self.map.data.results)
        expect(count, "expected a map with a result")
        expect(count == 1 or self.name != "affine.apply", "expected a map with one result")


def _parse_place(parser: Parser) -> tuple[Any, InlineMap]:
    buffer, subscripts = parser.parse_unresolved_operand(), InlineMap(parser)
    parser.parse_comma_separated_list(SQUARE, subscripts.parse_result)
    return buffer, subscripts


def _parse_memref_type(parser: Parser) -> MemRefType:
    parser.parse_punctuation(":")
    start = parser.pos
    if not isinstance(parsed := parser.parse_type(), MemRefType):
        parser.raise_error("expected a ranked memref type", start)
    return parsed


def _print_place(printer: Printer, op: Any) -> None:
    print_values(printer, op.operands[: len(op.operands) - len(op.indices)], " ", "[")
    affine_phrases.print_inline(printer, op.map.data.results, op.map.data.num_dims, op.indices)
    printer.print_string("]")


def _verify_place(op: Any) -> None:
    verify_inputs(op.map, op.indices)
    rank, count = op.memref.type.get_num_dims(), len(op.map.data.results)
    expect(rank == count, "expected {} indices, but got {}", rank, count)


def _access(stock: Any) -> type[IRDLOperation]:
    """A load or store, of an element or a vector."""
    stores, of_vector = stock.name.endswith("store"), "vector" in stock.name

    class Access(stock):
        @classmethod
        def parse(cls, parser: Parser) -> Self:
            stored = [parser.parse_unresolved_operand()] if stores else []
            if stores:
                parser.parse_punctuation(",")
            buffer, subscripts = _parse_place(parser)
            attributes = parser.parse_optional_attr_dict()
            memref_type = _parse_memref_type(parser)
            moved = memref_type.element_type
            if of_vector:
                parser.parse_punctuation(",")
                moved = parser.parse_type()
            operands = [parser.resolve_operand(value, moved) for value in stored]
            operands += [parser.resolve_operand(buffer, memref_type), *subscripts.operands]
            return cls.create(
                operands=operands,
                result_types=[] if stores else [moved],
                properties={"map": subscripts.attribute},
                attributes=attributes,
            )

        def print(self, printer: Printer) -> None:
            _print_place(printer, self)
            moved: list[VectorType] = [(self.results or self.operands)[0].type] if of_vector else []
            print_types(printer, self, self.memref.type, *moved)

        def verify_(self) -> None:
            super().verify_()
            _verify_place(self)

    Access.__name__ = stock.__name__
    return Access


@irdl_op_definition
class PrefetchOp(IRDLOperation):
    name = "affine.prefetch"

    memref = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    map = prop_def(AffineMapAttr)
    isWrite = prop_def(BoolAttr)
    localityHint = prop_def(IntegerAttr)
    isDataCache = prop_def(BoolAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        buffer, subscripts = _parse_place(parser)
        properties = {"map": subscripts.attribute, **parse_prefetch_hints(parser)}
        attributes = parser.parse_optional_attr_dict()
        operands = [parser.resolve_operand(buffer, _parse_memref_type(parser))]
        return cls.create(
            operands=operands + subscripts.operands, properties=properties, attributes=attributes
        )

    def print(self, printer: Printer) -> None:
        _print_place(printer, self)
        print_prefetch_hints(printer, self)
        print_types(printer, self, self.memref.type)

    def verify_(self) -> None:
        _verify_place(self)
        expect_locality(self.localityHint)


OP_CLASSES = [
    redefined(affine.ApplyOp, _Computation),
    redefined(affine.MinOp, _Computation),
    named("affine.max", _Computation),
    *map(_access, (affine.LoadOp, affine.StoreOp, affine.VectorLoadOp, affine.VectorStoreOp)),
    PrefetchOp,
]
