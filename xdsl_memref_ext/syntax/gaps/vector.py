"""`vector.print`, loads and stores as MLIR checks them, and more ways to fill a vector."""

import re
from math import prod
from typing import Any, Self

from xdsl.dialects import vector
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    BoolAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    MemRefType,
    StringAttr,
    VectorType,
    i1,
    i64,
)
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
    ParsePropInAttrDict,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    opt_operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import AttrParser, Parser
from xdsl.printer import Printer
from xdsl.traits import Pure
from xdsl.utils.str_enum import StrEnum

from xdsl_memref_ext.dialects.memref_types import is_strided, type_view
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.redefinition import redefines


class Punctuation(StrEnum):
    NO_PUNCTUATION = "no_punctuation"
    NEWLINE = "newline"
    COMMA = "comma"
    OPEN = "open"
    CLOSE = "close"


@irdl_attr_definition
class PunctuationAttr(EnumAttribute[Punctuation]):
    name = "vector.punctuation"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Punctuation:
        with parser.in_angle_brackets():
            return parser.parse_str_enum(Punctuation)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


# MLIR prints a bare `vector.print`, so a value after it may be the result of the next op.
_OPERAND = re.compile(r"%[\w$.#-]+\s*:\s*[^\d\s]")
_NEWLINE = PunctuationAttr(Punctuation.NEWLINE)


@redefines(vector.PrintOp)
class PrintOp(IRDLOperation):
    source = opt_operand_def()
    punctuation = prop_def(PunctuationAttr, default_value=_NEWLINE)
    stringLiteral = opt_prop_def(StringAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        operands, properties = [], dict[str, Attribute]()
        if _OPERAND.match(parser.lexer.input.content, parser.pos):
            name = parser.parse_unresolved_operand()
            parser.parse_punctuation(":")
            operands.append(parser.resolve_operand(name, parser.parse_type()))
        while word := parser.parse_optional_keyword_in({"str", "punctuation"}):
            if word == "str":
                properties["stringLiteral"] = StringAttr(parser.parse_str_literal())
            else:
                properties[word] = PunctuationAttr(PunctuationAttr.parse_parameter(parser))
        attributes = parser.parse_optional_attr_dict()
        return cls.create(operands=operands, properties=properties, attributes=attributes)

    def print(self, printer: Printer) -> None:
        if self.source:
            phrases.print_values(printer, [self.source], " ", f" : {self.source.type}")
        if self.stringLiteral is not None:
            printer.print_string(" str ")
            printer.print_attribute(self.stringLiteral)
        if self.punctuation != _NEWLINE or not (self.source or self.stringLiteral):
            printer.print_string(f" punctuation <{self.punctuation.data}>")
        printer.print_op_attributes(self.attributes)


class _Access(IRDLOperation):
    nontemporal = opt_prop_def(BoolAttr, default_value=BoolAttr.from_bool(False))
    alignment = opt_prop_def(IntegerAttr)

    irdl_options = (ParsePropInAttrDict(),)

    def verify_(self: Any) -> None:
        buffer, moved = self.base.type, (self.results or self.operands)[0].type
        rank, count = buffer.get_num_dims(), len(self.indices)
        expect(rank == count, "expected {} indices, but got {}", rank, count)
        if buffer.element_type == moved:
            return
        expect(buffer.element_type == moved.element_type, "expected the memref's element type")
        if prod(moved.get_shape()) != 1:
            expect(moved.get_num_dims() <= rank, "expected a vector of rank {} or less", rank)
            contiguous = is_strided(buffer) and type_view(buffer).strides[-1] == 1
            expect(contiguous, "expected a memref whose last axis has stride 1")


@redefines(vector.LoadOp)
class LoadOp(_Access):
    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)
    result = result_def(VectorType)

    assembly_format = vector.LoadOp.assembly_format


@redefines(vector.StoreOp)
class StoreOp(_Access):
    assembly_format = vector.StoreOp.assembly_format

    vector = operand_def(VectorType)
    base = operand_def(MemRefType)
    indices = var_operand_def(IndexType)


class BroadcastOp(vector.BroadcastOp):
    def verify_(self) -> None:
        super().verify_()
        source, result = self.source.type, self.vector.type.get_shape()
        shape = source.get_shape() if isinstance(source, VectorType) else ()
        fits = all(a in (1, b) for a, b in zip(shape[::-1], result[::-1]))
        expect(fits and len(shape) <= len(result), "cannot broadcast '{}' to this shape", source)


def _verify_position(op: Any, indexed: Any) -> None:
    for lane, size in zip(op.static_position.get_values(), indexed.type.get_shape()):
        inside = -1 <= lane < size or lane == DYNAMIC_INDEX
        expect(inside, "position {} is outside an axis of size {}", lane, size)


class ExtractOp(vector.ExtractOp):
    def verify_(self) -> None:
        super().verify_()
        _verify_position(self, self.vector)


class InsertOp(vector.InsertOp):
    def verify_(self) -> None:
        super().verify_()
        _verify_position(self, self.dest)


def _parse_filled_vector(parser: Parser) -> dict[str, Any]:
    """`elements : vector type`, as arguments for `create`."""
    names = parser.parse_comma_separated_list(
        parser.Delimiter.NONE, parser.parse_unresolved_operand
    )
    attributes = parser.parse_optional_attr_dict()
    parser.parse_punctuation(":")
    if not isinstance(result := parser.parse_type(), VectorType):
        parser.raise_error("expected a vector type")
    operands = [parser.resolve_operand(name, result.element_type) for name in names]
    return {"operands": operands, "result_types": [result], "attributes": attributes}


class SplatOp(BroadcastOp):
    """The earlier name for the broadcast of a scalar."""

    name = "vector.splat"

    @classmethod
    def parse(cls, parser: Parser) -> Any:
        return BroadcastOp.create(**_parse_filled_vector(parser))


@irdl_op_definition
class FromElementsOp(IRDLOperation):
    name = "vector.from_elements"

    elements = var_operand_def()
    dest = result_def(VectorType)

    traits = traits_def(Pure())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.create(**_parse_filled_vector(parser))

    def print(self, printer: Printer) -> None:
        phrases.print_values(printer, self.operands, " ", "")
        phrases.print_types(printer, self, self.dest.type)

    def verify_(self) -> None:
        count, element = prod(self.dest.type.get_shape()), self.dest.type.element_type
        fits = len(self.operands) == count and set(self.operand_types) == {element}
        expect(fits, "expected {} operands of type '{}'", count, element)


@irdl_op_definition
class StepOp(IRDLOperation):
    name = "vector.step"

    result = result_def(VectorType.constr(IndexType()))

    traits = traits_def(Pure())

    assembly_format = "attr-dict `:` type($result)"


@irdl_op_definition
class ConstantMaskOp(IRDLOperation):
    name = "vector.constant_mask"

    result = result_def(VectorType.constr(i1))
    mask_dim_sizes = prop_def(DenseArrayBase.constr(i64))

    traits = traits_def(Pure())

    assembly_format = "$mask_dim_sizes attr-dict `:` type($result)"

    def verify_(self) -> None:
        counts, shape = self.mask_dim_sizes.get_values(), self.result.type.get_shape() or (1,)
        fits = len(counts) == len(shape) and all(0 <= n <= size for n, size in zip(counts, shape))
        expect(fits, "expected for each axis a count from 0 to its size")


OP_CLASSES = [
    BroadcastOp,
    ConstantMaskOp,
    ExtractOp,
    FromElementsOp,
    InsertOp,
    LoadOp,
    PrintOp,
    SplatOp,
    StepOp,
    StoreOp,
]
ATTRIBUTE_CLASSES = [PunctuationAttr]
