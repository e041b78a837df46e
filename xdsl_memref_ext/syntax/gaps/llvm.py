"""The op that atomic updates are lowered to."""

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def


@irdl_op_definition
class CompareExchangeOp(IRDLOperation):
    """Gives the value that it found and whether it stored `new`. It has only the generic form."""

    name = "llvm.cmpxchg"

    pointer = operand_def()
    expected = operand_def()
    new = operand_def()
    success_ordering = prop_def(IntegerAttr)
    failure_ordering = prop_def(IntegerAttr)
    result = result_def()


OP_CLASSES: tuple[type[Operation], ...] = (CompareExchangeOp,)
