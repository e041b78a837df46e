"""The memref ops that read, change and write an element in one step."""

from typing import ClassVar, Self

from xdsl.dialects import memref
from xdsl.dialects.builtin import (
    AnyFloat,
    AnySignlessIntegerType,
    IndexType,
    IntegerAttr,
    MemRefType,
    i64,
)
from xdsl.ir import Operation
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    irdl_op_definition,
    operand_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import (
    HasParent,
    IsTerminator,
    MemoryReadEffect,
    MemoryWriteEffect,
    Pure,
    get_effects,
)

from xdsl_memref_ext.dialects.reduction_kinds import KINDS
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.memref_access import expect_indices, parse_access, print_access
from xdsl_memref_ext.syntax.gaps.phrases import parse_choice


class AtomicRMWOp(memref.AtomicRMWOp):
    """`memref.atomic_rmw addf %x, %m[%i] : (f32, memref<4xf32>) -> f32` gives the old element."""

    def verify_(self) -> None:
        super().verify_()
        expect_indices(self.memref, self.indices)
        expect(0 <= self.kind.value.data < len(KINDS), "has an unknown kind")
        kind = KINDS[self.kind.value.data]
        fits = kind == "assign" or kind.endswith("f") == isinstance(self.value.type, AnyFloat)
        expect(fits, "cannot apply '{}' to {}", kind, self.value.type)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        start, kind = parser.pos, parse_choice(parser, KINDS)
        value = parser.parse_unresolved_operand()
        parser.parse_punctuation(",")
        target, indices = parse_access(parser)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        types = parser.parse_function_type()
        return cls.create(
            operands=[
                *parser.resolve_operands([value, target], types.inputs.data, start),
                *indices,
            ],
            result_types=types.outputs.data,
            properties={"kind": IntegerAttr(kind, i64)},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        printer.print_string(f" {KINDS[self.kind.value.data]} ")
        printer.print_ssa_value(self.value)
        printer.print_string(",")
        print_access(printer, self.memref, self.indices)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types[:2], self.result_types)


@irdl_op_definition
class GenericAtomicRMWOp(IRDLOperation):
    """Stores what the body yields for the element's old value, and gives the old value."""

    name = "memref.generic_atomic_rmw"

    T: ClassVar = VarConstraint.get("T", AnyFloat | AnySignlessIntegerType)

    memref = operand_def(MemRefType.constr(T))
    indices = var_operand_def(IndexType)
    result = result_def(T)
    body = region_def("single_block")

    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())

    def verify_(self) -> None:
        expect_indices(self.memref, self.indices)
        block, element = self.body.block, self.result.type
        expect(block.arg_types == (element,), "expected one block argument of type {}", element)
        last = block.last_op
        yields = isinstance(last, AtomicYieldOp) and last.value.type == element
        expect(yields, "expected its body to end in a 'memref.atomic_yield' of {}", element)
        for op in block.ops:
            message = "expected a body without side effects, but it holds '{}'"
            expect(get_effects(op) == set(), message, op.name)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        target, indices = parse_access(parser)
        parser.parse_punctuation(":")
        start, type = parser.pos, parser.parse_type()
        if not isinstance(type, MemRefType):
            parser.raise_error("expected a ranked memref type", start)
        return cls.create(
            operands=[parser.resolve_operand(target, type), *indices],
            result_types=[type.element_type],
            regions=[parser.parse_region()],
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        print_access(printer, self.memref, self.indices)
        printer.print_string(f" : {self.memref.type} ")
        printer.print_region(self.body)
        printer.print_op_attributes(self.attributes)


@irdl_op_definition
class AtomicYieldOp(IRDLOperation):
    name = "memref.atomic_yield"

    value = operand_def()

    traits = traits_def(IsTerminator(), HasParent(GenericAtomicRMWOp), Pure())
    assembly_format = "$value attr-dict `:` type($value)"


OP_CLASSES: tuple[type[Operation], ...] = (AtomicRMWOp, GenericAtomicRMWOp, AtomicYieldOp)
