"""The sequential ops of `scf`: the rest of their syntax, and checks of what their regions yield."""

from typing import ClassVar, Self

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    AnySignlessIntegerType,
    DenseArrayBase,
    IndexType,
    UnitAttr,
    i1,
    i64,
)
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    operand_def,
    opt_prop_def,
    region_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import RecursiveMemoryEffect, SingleBlockImplicitTerminator

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import phrases
from xdsl_memref_ext.syntax.gaps.defining import patterns_where
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, expect_types, parse_body, verify_body
from xdsl_memref_ext.syntax.gaps.redefinition import redefines

# xDSL's patterns would count the trips of an unsigned loop wrongly.
_LOOP_PATTERNS = patterns_where(
    lambda op: op.unsignedCmp is None, scf.ForOpHasCanonicalizationPatternsTrait
)


def _parse_flag(parser: Parser, keyword: str, name: str) -> dict[str, Attribute]:
    return {name: UnitAttr()} if parser.parse_optional_keyword(keyword) else {}


@redefines(scf.ForOp)
class ForOp(IRDLOperation):
    T: ClassVar = VarConstraint.get("T", IndexType | AnySignlessIntegerType)

    lb = operand_def(T)
    ub = operand_def(T)
    step = operand_def(T)
    iter_args = var_operand_def()
    res = var_result_def()
    body = region_def("single_block")
    unsignedCmp = opt_prop_def(UnitAttr)

    traits = traits_def(
        SingleBlockImplicitTerminator(scf.YieldOp), RecursiveMemoryEffect(), _LOOP_PATTERNS
    )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        properties = _parse_flag(parser, "unsigned", "unsignedCmp")
        variable = parser.parse_argument(expect_type=False)
        bounds = []
        for word in ("=", "to", "step"):
            parser.parse_characters(word)
            bounds.append(parser.parse_unresolved_operand())
        carried, initial = phrases.parse_iter_args(parser)
        kind = parser.parse_type() if parser.parse_optional_punctuation(":") else INDEX
        return cls.create(
            operands=[*(parser.resolve_operand(bound, kind) for bound in bounds), *initial],
            result_types=[value.type for value in initial],
            properties=properties,
            regions=[parse_body(parser, scf.YieldOp, [variable.resolve(kind), *carried])],
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        words = (" unsigned " if self.unsignedCmp else " ", " = ", " to ", " step ")
        for word, value in zip(words, (self.body.block.args[0], *self.operands)):
            phrases.print_values(printer, [value], word, "")
        phrases.print_iter_args(printer, self)
        if self.lb.type != INDEX:
            printer.print_string(f" : {self.lb.type}")
        phrases.print_body(printer, self, self.body)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        expect_types("initial values", self.iter_args.types, self.result_types)
        verify_body(self.body, (self.lb.type, *self.result_types), "scf.yield", self.result_types)


class IfOp(scf.IfOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition = parser.parse_operand(i1)
        return cls.create(operands=[condition], **phrases.parse_branches(parser, scf.YieldOp))

    def verify_(self) -> None:
        super().verify_()
        phrases.verify_branches(self, "scf.yield")


class WhileOp(scf.WhileOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        pairs = phrases.parse_assignments(parser)
        parser.parse_punctuation(":")
        signature = parser.parse_function_type()
        arguments, initial = phrases.resolve_assignments(parser, pairs, signature.inputs.data)
        before = parser.parse_region(arguments or None)
        parser.parse_keyword("do")
        op = cls(initial, signature.outputs.data, before, parser.parse_region())
        if attributes := parser.parse_optional_attr_dict_with_keyword():
            op.attributes.update(attributes.data)
        return op

    def print(self, printer: Printer) -> None:
        """With debug info, xDSL's prints the location before the regions."""
        printer.print_string(" ")
        with printer.in_parens():
            pairs = zip(self.before_region.block.args, self.arguments)
            printer.print_list(pairs, lambda pair: self._print_pair(printer, pair))
        printer.print_string(" : ")
        printer.print_function_type(self.operand_types, self.result_types)
        printer.print_string(" ")
        printer.print_region(self.before_region, print_entry_block_args=False)
        printer.print_string(" do ")
        printer.print_region(self.after_region)
        printer.print_op_attributes(self.attributes, print_keyword=True)

    def verify_(self) -> None:
        self.get_irdl_definition().verify(self)
        carried, results = self.operand_types, self.result_types
        verify_body(self.before_region, carried, "scf.condition", (i1, *results))
        verify_body(self.after_region, results, "scf.yield", carried)


class IndexSwitchOp(scf.IndexSwitchOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        value, attributes = parser.parse_operand(INDEX), parser.parse_optional_attr_dict()
        types, cases, regions = [], [], []
        if parser.parse_optional_punctuation("->"):
            types = parser.parse_comma_separated_list(parser.Delimiter.NONE, parser.parse_type)
        while parser.parse_optional_keyword("case"):
            cases.append(parser.parse_integer(allow_boolean=False))
            regions.append(parse_body(parser, scf.YieldOp))
        parser.parse_keyword("default")
        default = parse_body(parser, scf.YieldOp)
        return cls(value, DenseArrayBase.from_list(i64, cases), default, regions, types, attributes)

    def verify_(self) -> None:
        super().verify_()
        for region in self.regions:
            expect_types("block arguments", region.block.arg_types, ())


@redefines(scf.ExecuteRegionOp)
class ExecuteRegionOp(IRDLOperation):
    outs = var_result_def()
    region = region_def()
    no_inline = opt_prop_def(UnitAttr)

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return cls.create(
            result_types=phrases.parse_result_types(parser),
            properties=_parse_flag(parser, "no_inline", "no_inline"),
            regions=[parser.parse_region()],
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        phrases.print_result_types(printer, self)
        printer.print_string(" no_inline " if self.no_inline else " ")
        printer.print_region(self.region)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        expect(self.region.blocks, "needs at least one block")
        expect_types("block arguments", self.region.blocks[0].arg_types, ())
        for block in self.region.blocks:
            if isinstance(last := block.last_op, scf.YieldOp):
                expect_types("'scf.yield' operands", last.operand_types, self.result_types)


OP_CLASSES = [ExecuteRegionOp, ForOp, IfOp, IndexSwitchOp, WhileOp]
