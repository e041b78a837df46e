"""What `arith` lacks in xDSL: some ops, flags, vector operands, and folds that wrap an index."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

from xdsl.dialects import arith
from xdsl.dialects.arith import FastMathFlagsAttr, boolLike, floatingPointLike
from xdsl.dialects.builtin import (
    AnySignlessIntegerType,
    DenseIntOrFPElementsAttr,
    IndexType,
    IntegerAttr,
    UnitAttr,
    container_of,
    i1,
    i64,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    VarConstraint,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import Pure

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.layout.expr import wrapped
from xdsl_memref_ext.syntax.constants import print_dense
from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.defining import (
    OpType,
    named,
    redefined,
    shaped_like,
)
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, expect_types, print_types, print_values
from xdsl_memref_ext.syntax.gaps.redefinition import redefines

INTEGERS = container_of(AnySignlessIntegerType | IndexType)
NO_FLAGS = FastMathFlagsAttr("none")


def _signless(stock: Any) -> OpType:
    class Signless(stock):
        def verify_(self) -> None:
            super().verify_()
            expect(INTEGERS.verifies(self.lhs.type), "expected signless integers or indices")

        def fold(self) -> Sequence[SSAValue | Attribute] | None:
            match folded := super().fold():
                case [IntegerAttr(value=number, type=IndexType())]:
                    return [IntegerAttr(wrapped(number.data), INDEX)]
            return folded

    Signless.__name__ = stock.__name__
    return Signless


class _Exact(IRDLOperation):
    T: ClassVar = VarConstraint("T", INTEGERS)

    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)
    isExact = opt_prop_def(UnitAttr)

    assembly_format = "$lhs `,` $rhs (`exact` $isExact^)? attr-dict `:` type($result)"


class _Comparison(IRDLOperation):
    PREDICATES: ClassVar[Sequence[str]]

    predicate = prop_def(IntegerAttr)
    result = result_def(boolLike)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        predicate = IntegerAttr(phrases.parse_choice(parser, cls.PREDICATES), i64)
        names = []
        for _ in range(2):
            parser.parse_punctuation(",")
            names.append(parser.parse_unresolved_operand())
        flags, attributes = phrases.parse_fastmath(parser), parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        compared = parser.parse_type()
        return cls.create(
            operands=[parser.resolve_operand(name, compared) for name in names],
            result_types=[shaped_like(compared, i1)],
            properties={"predicate": predicate, **flags},
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        print_values(printer, self.operands, f" {self.PREDICATES[self.predicate.value.data]}, ", "")
        phrases.print_fastmath(printer, self)
        print_types(printer, self, self.operands[0].type)

    def verify_(self) -> None:
        expect(0 <= self.predicate.value.data < len(self.PREDICATES), "has an unknown predicate")
        expect_types("results", self.result_types, [shaped_like(self.operands[0].type, i1)])


@redefines(arith.CmpiOp)
class CmpiOp(_Comparison):
    PREDICATES: ClassVar = arith.CMPI_COMPARISON_OPERATIONS
    T: ClassVar = VarConstraint("T", INTEGERS)

    lhs = operand_def(T)
    rhs = operand_def(T)


@redefines(arith.CmpfOp)
class CmpfOp(_Comparison):
    PREDICATES: ClassVar = arith.CMPF_COMPARISON_OPERATIONS
    T: ClassVar = VarConstraint("T", floatingPointLike)

    lhs = operand_def(T)
    rhs = operand_def(T)
    fastmath = prop_def(FastMathFlagsAttr, default_value=NO_FLAGS)


@redefines(arith.SelectOp)
class SelectOp(IRDLOperation):
    T: ClassVar = VarConstraint("T", AnyAttr())

    cond = operand_def(boolLike)
    lhs = operand_def(T)
    rhs = operand_def(T)
    result = result_def(T)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        undelimited = parser.Delimiter.NONE
        names = parser.parse_comma_separated_list(undelimited, parser.parse_unresolved_operand)
        attributes = parser.parse_optional_attr_dict()
        parser.parse_punctuation(":")
        *condition, chosen = parser.parse_comma_separated_list(undelimited, parser.parse_type)
        return cls.create(
            operands=parser.resolve_operands(
                names, [*(condition or [i1]), chosen, chosen], parser.pos
            ),
            result_types=[chosen],
            attributes=attributes,
        )

    def print(self, printer: Printer) -> None:
        print_values(printer, self.operands, " ", "")
        print_types(printer, self, *{self.cond.type} - {i1}, self.result.type)

    def verify_(self) -> None:
        fits = self.cond.type in (i1, shaped_like(self.result.type, i1))
        expect(fits, "expected a condition of type i1, or of the shape of the result")


class ConstantOp(arith.ConstantOp):
    def print(self, printer: Printer) -> None:
        value: Any = self.value
        if not isinstance(value, DenseIntOrFPElementsAttr):
            return super().print(printer)
        printer.print_op_attributes(self.attributes)
        printer.print_string(" ")
        print_dense(printer, value)
        printer.print_string(f" : {value.type}")


class AddUIExtendedOp(arith.AddUIExtendedOp):
    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        expect_types("an overflow bit", [self.overflow.type], [shaped_like(self.sum.type, i1)])


_WITH_EXACT = (arith.DivSIOp, arith.DivUIOp, arith.ShRSIOp, arith.ShRUIOp)

OP_CLASSES = [
    *(
        redefined(stock, _Exact) if stock in _WITH_EXACT else _signless(stock)
        for stock in arith.Arith.operations
        if issubclass(stock, arith.SignlessIntegerBinaryOperation)
    ),
    named("arith.remf", arith.FloatingPointLikeBinaryOperation, traits=traits_def(Pure())),
    AddUIExtendedOp,
    CmpfOp,
    CmpiOp,
    ConstantOp,
    SelectOp,
]
