"""Branches that check what they pass to their blocks, which xDSL's do not."""

from collections.abc import Sequence

from xdsl.dialects import cf
from xdsl.dialects.builtin import DenseArrayBase, i1, i32
from xdsl.ir import Block, Operation, SSAValue
from xdsl.irdl import (
    AttrSizedOperandSegments,
    IRDLOperation,
    operand_def,
    opt_prop_def,
    successor_def,
    var_operand_def,
)

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.redefinition import redefines


def _expect_arguments(target: Block, values: Sequence[SSAValue]) -> None:
    expect(target.prev_block, "cannot branch to the entry block")
    given = tuple(value.type for value in values)
    if given != target.arg_types:
        spelled = (", ".join(map(str, types)) for types in (given, target.arg_types))
        expect(False, "passes ({}) to a block that takes ({})", *spelled)


class BranchOp(cf.BranchOp):
    def verify_(self) -> None:
        super().verify_()
        _expect_arguments(self.successor, self.arguments)


@redefines(cf.ConditionalBranchOp)
class ConditionalBranchOp(IRDLOperation):
    cond = operand_def(i1)
    then_arguments = var_operand_def()
    else_arguments = var_operand_def()
    branch_weights = opt_prop_def(DenseArrayBase.constr(i32))
    then_block = successor_def()
    else_block = successor_def()

    irdl_options = (AttrSizedOperandSegments(as_property=True),)
    assembly_format = """
    $cond (`weights` `(` $branch_weights^ `)`)? `,`
    $then_block (`(` $then_arguments^ `:` type($then_arguments) `)`)? `,`
    $else_block (`(` $else_arguments^ `:` type($else_arguments) `)`)? attr-dict
    """

    def verify_(self) -> None:
        _expect_arguments(self.then_block, self.then_arguments)
        _expect_arguments(self.else_block, self.else_arguments)


class SwitchOp(cf.SwitchOp):
    def verify_(self) -> None:
        super().verify_()
        _expect_arguments(self.default_block, self.default_operands)
        passed = self.case_operand
        expect(len(passed) == len(self.case_blocks), "expected a list of operands for each case")
        for block, values in zip(self.case_blocks, passed):
            _expect_arguments(block, values)


OP_CLASSES: tuple[type[Operation], ...] = (BranchOp, ConditionalBranchOp, SwitchOp)
