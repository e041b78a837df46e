"""Branches that refuse to go to the entry block, and branch weights."""

from xdsl.dialects import cf
from xdsl.dialects.builtin import DenseArrayBase, i1, i32
from xdsl.ir import Operation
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


def _expect_inner_targets(op: Operation) -> None:
    expect(all(block.prev_block for block in op.successors), "cannot branch to the entry block")


class BranchOp(cf.BranchOp):
    def verify_(self) -> None:
        super().verify_()
        _expect_inner_targets(self)


@redefines(cf.ConditionalBranchOp)
class ConditionalBranchOp(IRDLOperation):
    cond = operand_def(i1)
    then_arguments = var_operand_def()
    else_arguments = var_operand_def()
    branch_weights = opt_prop_def(DenseArrayBase.constr(i32))
    then_block = successor_def()
    else_block = successor_def()

    irdl_options = (AttrSizedOperandSegments(),)
    assembly_format = """
    $cond (`weights` `(` $branch_weights^ `)`)? `,`
    $then_block (`(` $then_arguments^ `:` type($then_arguments) `)`)? `,`
    $else_block (`(` $else_arguments^ `:` type($else_arguments) `)`)? attr-dict
    """

    def verify_(self) -> None:
        cf.verify_successor_args(self.then_arguments, self.then_block, 0)
        cf.verify_successor_args(self.else_arguments, self.else_block, 1)
        _expect_inner_targets(self)


class SwitchOp(cf.SwitchOp):
    def verify_(self) -> None:
        super().verify_()
        _expect_inner_targets(self)


OP_CLASSES: tuple[type[Operation], ...] = (BranchOp, ConditionalBranchOp, SwitchOp)
