"""The custom syntax of `scf.parallel`, and `scf.forall` on memrefs."""

from collections.abc import Sequence
from typing import Self

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    IndexType,
    IntegerAttr,
    i64,
)
from xdsl.dialects.utils import print_dynamic_index_list
from xdsl.ir import Attribute, Block, Region, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    irdl_op_definition,
    lazy_traits_def,
    opt_prop_def,
    prop_def,
    region_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import (
    ConstantLike,
    HasParent,
    IsTerminator,
    NoTerminator,
    Pure,
    RecursiveMemoryEffect,
)

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, PAREN, print_values

_WORDS = ("=", "to", "step")
_STATIC_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


class ParallelOp(scf.ParallelOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        variables = phrases.parse_induction_variables(parser)
        bounds = []
        for word in _WORDS:
            parser.parse_characters(word)
            bounds.append(phrases.parse_indices(parser))
        names = []
        if parser.parse_optional_keyword("init"):
            names = parser.parse_comma_separated_list(PAREN, parser.parse_unresolved_operand)
        initial = parser.resolve_operands(names, phrases.parse_result_types(parser), parser.pos)
        body = phrases.parse_body(parser, scf.ReduceOp, variables)
        block = body.blocks[-1]
        if isinstance(last := block.last_op, scf.YieldOp) and not last.operands:
            block.erase_op(last)  # the terminator until 2023
            block.add_op(scf.ReduceOp())
        op = cls(bounds[0], bounds[1], bounds[2], body, initial)
        op.attributes.update(parser.parse_optional_attr_dict())
        return op

    def print(self, printer: Printer) -> None:
        print_values(printer, self.body.block.args, " (")
        for word, values in zip(_WORDS, (self.lowerBound, self.upperBound, self.step)):
            print_values(printer, values, f" {word} (")
        if self.results:
            print_values(printer, self.initVals, " init (")
        phrases.print_result_types(printer, self)
        phrases.print_body(printer, self, self.body)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        super().verify_()
        expect(self.step, "needs at least one induction variable")
        for step in map(ConstantLike.get_constant_value, self.step):
            if isinstance(step, IntegerAttr):
                expect(step.value.data > 0, "constant step must be positive")


@irdl_op_definition
class InParallelOp(IRDLOperation):
    name = "scf.forall.in_parallel"

    body = region_def("single_block")

    traits = lazy_traits_def(lambda: (IsTerminator(), NoTerminator(), Pure(), HasParent(ForallOp)))

    @classmethod
    def empty(cls) -> Self:
        return cls.create(regions=[Region(Block())])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        body = parser.parse_region([])
        return cls.create(regions=[body], attributes=parser.parse_optional_attr_dict())

    def print(self, printer: Printer) -> None:
        phrases.print_body(printer, self, self.body)

    def verify_(self) -> None:
        expect(self.body.block.is_empty, "must be empty, as tensors are not supported")


@irdl_op_definition
class ForallOp(IRDLOperation):
    """See https://mlir.llvm.org/docs/Dialects/SCFDialect/#scfforall-scfforallop."""

    name = "scf.forall"

    lower = var_operand_def(IndexType)
    upper = var_operand_def(IndexType)
    step = var_operand_def(IndexType)
    outputs = var_operand_def()
    body = region_def("single_block")
    staticLowerBound = prop_def(DenseArrayBase.constr(i64))
    staticUpperBound = prop_def(DenseArrayBase.constr(i64))
    staticStep = prop_def(DenseArrayBase.constr(i64))
    mapping = opt_prop_def(ArrayAttr)

    irdl_options = (AttrSizedOperandSegments(),)
    traits = traits_def(RecursiveMemoryEffect())

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        variables = phrases.parse_induction_variables(parser)
        if parser.parse_optional_keyword("in"):
            bounds = [
                ((), [0] * len(variables)),
                phrases.parse_mixed(parser),
                ((), [1] * len(variables)),
            ]
        else:
            bounds = []
            for word in _WORDS:
                parser.parse_characters(word)
                bounds.append(phrases.parse_mixed(parser))
        if parser.parse_optional_keyword("shared_outs"):
            parser.raise_error("'scf.forall' on tensors is not supported")
        body = phrases.parse_body(parser, InParallelOp.empty, variables)
        attributes = parser.parse_optional_attr_dict()
        properties: dict[str, Attribute] = phrases.segments(*(values for values, _ in bounds), ())
        for name, (_, static) in zip(_STATIC_BOUNDS, bounds):
            properties[name] = DenseArrayBase.from_list(i64, static)
        if "mapping" in attributes:
            properties["mapping"] = attributes.pop("mapping")
        operands = [value for values, _ in bounds for value in values]
        return cls.create(
            operands=operands, properties=properties, attributes=attributes, regions=[body]
        )

    def _bounds(self) -> list[tuple[Sequence[SSAValue], Sequence[int]]]:
        static = (self.staticLowerBound, self.staticUpperBound, self.staticStep)
        dynamic = (self.lower, self.upper, self.step)
        return [(values, known.get_values()) for values, known in zip(dynamic, static)]

    def print(self, printer: Printer) -> None:
        print_values(printer, self.body.block.args, " (")
        for word, (values, static) in zip(_WORDS, self._bounds()):
            printer.print_string(f" {word} ")
            print_dynamic_index_list(printer, DYNAMIC_INDEX, values, static, delimiter=PAREN)
        phrases.print_body(printer, self, self.body)
        mapping = {"mapping": self.mapping} if self.mapping else {}
        printer.print_op_attributes(self.attributes | mapping)

    def verify_(self) -> None:
        expect(not self.outputs, "on tensors is not supported")
        rank = len(self.body.block.args)
        phrases.verify_body(self.body, [INDEX] * rank, InParallelOp.name, ())
        for values, static in self._bounds():
            fits = len(static) == rank and static.count(DYNAMIC_INDEX) == len(values)
            expect(fits, "expected {} lower bounds, upper bounds and steps", rank)


OP_CLASSES = [ForallOp, InParallelOp, ParallelOp]
