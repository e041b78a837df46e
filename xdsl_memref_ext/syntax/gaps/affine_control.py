"""`affine.for`, `affine.if` and `affine.parallel`."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, Self

from xdsl.dialects import affine
from xdsl.dialects.builtin import (
    AffineMapAttr,
    AffineSetAttr,
    AnyFloat,
    ArrayAttr,
    DenseIntElementsAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    TensorType,
    i32,
    i64,
)
from xdsl.ir import SSAValue
from xdsl.ir.affine import AffineMap, AffineSymExpr
from xdsl.irdl import IRDLOperation, prop_def, region_def, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer

from xdsl_memref_ext.dialects.reduction_kinds import KINDS
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps import affine_phrases, phrases
from xdsl_memref_ext.syntax.gaps.affine_phrases import InlineMap, input_count, verify_inputs
from xdsl_memref_ext.syntax.gaps.phrases import INDEX, PAREN
from xdsl_memref_ext.syntax.gaps.redefinition import redefines

_YIELD = affine.YieldOp.get


def _parse_bound(parser: Parser, extreme: str) -> tuple[AffineMapAttr, list[SSAValue]]:
    start, has_word = parser.pos, parser.parse_optional_keyword(extreme)
    if value := parser.parse_optional_operand(INDEX):
        return AffineMapAttr(AffineMap(0, 1, (AffineSymExpr(0),))), [value]
    if (number := parser.parse_optional_integer(allow_boolean=False)) is not None:
        if abs(number) >= 2**63:
            parser.raise_error("the bound does not fit in 64 bits", start)
        return AffineMapAttr(AffineMap.constant_map(number)), []
    bound, operands = affine_phrases.parse_applied(parser, AffineMapAttr)
    if len(bound.data.results) > 1 and not has_word:
        parser.raise_error(f"a bound with several results needs '{extreme}' before it", start)
    return bound, operands


def _verify_step(step: Any) -> None:
    expect(0 < step.value.data < 2**63, "expected a positive step, but got {}", step.value.data)


class ForOp(affine.ForOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        variable = parser.parse_argument(expect_type=False).resolve(INDEX)
        parser.parse_punctuation("=")
        lower, lower_operands = _parse_bound(parser, "max")
        parser.parse_keyword("to")
        upper, upper_operands = _parse_bound(parser, "min")
        has_step = parser.parse_optional_keyword("step")
        step = IntegerAttr(parser.parse_integer(allow_boolean=False) if has_step else 1, INDEX)
        carried, initial = phrases.parse_iter_args(parser)
        return cls.build(
            operands=[lower_operands, upper_operands, initial],
            result_types=[[value.type for value in initial]],
            properties={"lowerBoundMap": lower, "upperBoundMap": upper, "step": step},
            regions=[phrases.parse_body(parser, _YIELD, [variable, *carried])],
            attributes=parser.parse_optional_attr_dict(),
        )

    def verify_(self) -> None:
        results = self.result_types
        phrases.verify_body(self.body, (INDEX, *results), "affine.yield", results)
        super().verify_()
        _verify_step(self.step)
        bounds = (self.lowerBoundMap, self.upperBoundMap)
        expect(all(bound.data.results for bound in bounds), "expected a result in each bound")


class IfOp(affine.IfOp):
    @classmethod
    def parse(cls, parser: Parser) -> Self:
        condition, operands = affine_phrases.parse_applied(parser, AffineSetAttr)
        rest = phrases.parse_branches(parser, _YIELD)
        return cls.create(operands=operands, properties={"condition": condition}, **rest)

    def print(self, printer: Printer) -> None:
        printer.print_string(" ")
        affine_phrases.print_applied(printer, self.condition, self.operands)
        phrases.print_branches(printer, self)

    def verify_(self) -> None:
        super().verify_()
        verify_inputs(self.condition, self.operands)
        phrases.verify_branches(self, "affine.yield")


def _parse_bounds(parser: Parser, extreme: str) -> tuple[InlineMap, DenseIntElementsAttr]:
    bounds = InlineMap(parser)

    def group() -> int:
        if parser.parse_optional_keyword(extreme):
            return len(parser.parse_comma_separated_list(PAREN, bounds.parse_result))
        bounds.parse_result()
        return 1

    sizes = parser.parse_comma_separated_list(PAREN, group)
    return bounds, DenseIntElementsAttr.from_list(TensorType(i32, [len(sizes)]), sizes)


def _print_bounds(
    printer: Printer, extreme: str, bounds: AffineMap, groups: Any, operands: Sequence[SSAValue]
) -> None:
    results = iter(bounds.results)

    def group(size: int) -> None:
        printer.print_string(f"{extreme}(" if size > 1 else "")
        affine_phrases.print_inline(printer, list(islice(results, size)), bounds.num_dims, operands)
        printer.print_string(")" if size > 1 else "")

    with printer.in_parens():
        printer.print_list(groups.get_values(), group)


@redefines(affine.ParallelOp)
class ParallelOp(IRDLOperation):
    map_operands = var_operand_def(IndexType)
    res = var_result_def()
    body = region_def("single_block")
    reductions = prop_def(ArrayAttr[IntegerAttr])
    lowerBoundsMap = prop_def(AffineMapAttr)
    lowerBoundsGroups = prop_def(DenseIntElementsAttr)
    upperBoundsMap = prop_def(AffineMapAttr)
    upperBoundsGroups = prop_def(DenseIntElementsAttr)
    steps = prop_def(ArrayAttr[IntegerAttr])

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        variables = phrases.parse_induction_variables(parser)
        parser.parse_punctuation("=")
        lower, lower_groups = _parse_bounds(parser, "max")
        parser.parse_keyword("to")
        upper, upper_groups = _parse_bounds(parser, "min")
        steps, kinds = [1] * len(variables), []
        if parser.parse_optional_keyword("step"):
            steps = parser.parse_comma_separated_list(PAREN, parser.parse_integer)
        if parser.parse_optional_keyword("reduce"):
            kinds = parser.parse_comma_separated_list(
                PAREN, lambda: phrases.parse_choice(parser, KINDS)
            )
        return cls.create(
            operands=lower.operands + upper.operands,
            result_types=phrases.parse_result_types(parser),
            properties={
                "lowerBoundsGroups": lower_groups,
                "lowerBoundsMap": lower.attribute,
                "reductions": ArrayAttr(IntegerAttr(kind, i64) for kind in kinds),
                "steps": ArrayAttr(IntegerAttr(step, i64) for step in steps),
                "upperBoundsGroups": upper_groups,
                "upperBoundsMap": upper.attribute,
            },
            regions=[phrases.parse_body(parser, _YIELD, variables)],
            attributes=parser.parse_optional_attr_dict(),
        )

    def print(self, printer: Printer) -> None:
        phrases.print_values(printer, self.body.block.args, " (", ") = ")
        operands = self.operands[:]
        _print_bounds(printer, "max", self.lowerBoundsMap.data, self.lowerBoundsGroups, operands)
        printer.print_string(" to ")
        operands = operands[input_count(self.lowerBoundsMap) :]
        _print_bounds(printer, "min", self.upperBoundsMap.data, self.upperBoundsGroups, operands)
        steps = [str(step.value.data) for step in self.steps]
        if set(steps) - {"1"}:
            printer.print_string(f" step ({', '.join(steps)})")
        if kinds := ", ".join(f'"{KINDS[kind.value.data]}"' for kind in self.reductions):
            printer.print_string(f" reduce ({kinds})")
        phrases.print_result_types(printer, self)
        phrases.print_body(printer, self, self.body)
        printer.print_op_attributes(self.attributes)

    def verify_(self) -> None:
        rank, split = len(self.steps), input_count(self.lowerBoundsMap)
        phrases.verify_body(self.body, [INDEX] * rank, "affine.yield", self.result_types)
        for bounds, groups, operands in (
            (self.lowerBoundsMap, self.lowerBoundsGroups.get_values(), self.operands[:split]),
            (self.upperBoundsMap, self.upperBoundsGroups.get_values(), self.operands[split:]),
        ):
            verify_inputs(bounds, operands)
            fits = len(groups) == rank and sum(groups) == len(bounds.data.results)
            expect(fits and all(n > 0 for n in groups), "expected {} bounds on each side", rank)
        for step in self.steps:
            _verify_step(step)
        expect(len(self.reductions) == len(self.results), "expected a reduction for each result")
        for code, result in zip(self.reductions, self.result_types):
            expect(0 <= code.value.data < len(KINDS), "has an unknown kind of reduction")
            kind = KINDS[code.value.data]
            wanted = AnyFloat if kind.endswith("f") else IntegerType | IndexType
            fits = isinstance(result, wanted) or (kind == "assign" and isinstance(result, AnyFloat))
            expect(fits, "cannot reduce {} with '{}'", result, kind)


OP_CLASSES = [ForOp, IfOp, ParallelOp]
