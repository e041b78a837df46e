"""`memref.global`, in all its forms."""

from typing import Any, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    I64,
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    IntegerAttr,
    MemRefType,
    StringAttr,
    SymbolNameConstraint,
    TensorType,
    UnitAttr,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation, opt_prop_def, prop_def
from xdsl.printer import Printer

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.constants import print_dense
from xdsl_memref_ext.syntax.gaps.func import expect_visibility
from xdsl_memref_ext.syntax.gaps.memref_access import expect_alignment
from xdsl_memref_ext.syntax.gaps.redefinition import redefines


def _tensor_like(type: MemRefType) -> TensorType:
    return TensorType(type.element_type, type.get_shape())


@redefines(memref.GlobalOp)
class GlobalOp(IRDLOperation):
    """`memref.global "private" constant @g : memref<2xf32> = dense<[1.0, 2.0]>`.

    The initial value is a unit attribute for `uninitialized`, and absent in a declaration.
    """

    sym_name = prop_def(SymbolNameConstraint())
    sym_visibility = opt_prop_def(StringAttr)
    type = prop_def(MemRefType)
    initial_value = opt_prop_def(UnitAttr | DenseIntOrFPElementsAttr | DenseResourceAttr)
    constant = opt_prop_def(UnitAttr)
    alignment = opt_prop_def(IntegerAttr[I64])

    def verify_(self) -> None:
        expect(self.type.has_static_shape(), "expected a static shape, but got '{}'", self.type)
        expect_visibility(self.sym_visibility)
        expect_alignment(self.alignment)
        if isinstance(self.initial_value, DenseIntOrFPElementsAttr | DenseResourceAttr):
            given: Any = self.initial_value.type
            wanted = _tensor_like(self.type)
            message = "expected an initial value of type '{}', but got '{}'"
            expect(_tensor_like(given) == wanted, message, wanted, given)

    @classmethod
    def parse(cls, parser: Any) -> Self:
        properties: dict[str, Attribute] = {}
        if (visibility := parser.parse_optional_str_literal()) is not None:
            properties["sym_visibility"] = StringAttr(visibility)
        if parser.parse_optional_keyword("constant"):
            properties["constant"] = UnitAttr()
        properties["sym_name"] = parser.parse_symbol_name()
        parser.parse_punctuation(":")
        start = parser.pos
        properties["type"] = type = parser.parse_type()
        if not isinstance(type, MemRefType) or not type.has_static_shape():
            parser.raise_error(f"expected a memref of static shape, but got '{type}'", start)
        if parser.parse_optional_punctuation("="):
            properties["initial_value"] = cls._parse_initial_value(parser, _tensor_like(type))
        attributes = parser.parse_optional_attr_dict()
        if "alignment" in attributes:
            properties["alignment"] = attributes.pop("alignment")
        return cls.create(properties=properties, attributes=attributes)

    @staticmethod
    def _parse_initial_value(parser: Any, type: TensorType) -> Attribute:
        match parser.parse_keyword_in(("uninitialized", "dense", "dense_resource")):
            case "dense":
                return parser.parse_dense_int_or_fp_elements_attr(type)
            case "dense_resource":
                return parser.parse_dense_resource(type)
            case _:
                return UnitAttr()

    def print(self, printer: Printer) -> None:
        if self.sym_visibility:
            printer.print_string(f" {self.sym_visibility}")
        printer.print_string(" constant " if self.constant else " ")
        printer.print_symbol_name(self.sym_name)
        printer.print_string(f" : {self.type}")
        match self.initial_value:
            case UnitAttr():
                printer.print_string(" = uninitialized")
            case DenseResourceAttr() as value:
                printer.print_string(f" = dense_resource<{value.resource_handle.data}>")
            case DenseIntOrFPElementsAttr() as value:
                printer.print_string(" = ")
                print_dense(printer, value)
        alignment = {} if self.alignment is None else {"alignment": self.alignment}
        printer.print_op_attributes(alignment | self.attributes)


OP_CLASSES: tuple[type[Operation], ...] = (GlobalOp,)
