"""The index dialect. See https://mlir.llvm.org/docs/Dialects/IndexOps/."""

from xdsl.dialects import arith
from xdsl.dialects.builtin import BoolAttr, IndexType, IntegerAttr, IntegerType, i1
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import SpacedOpaqueSyntaxAttribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_attr_definition,
    irdl_op_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
)
from xdsl.traits import NoMemoryEffect, Pure
from xdsl.utils.str_enum import StrEnum

from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.syntax.gaps.defining import OpType, named
from xdsl_memref_ext.syntax.gaps.phrases import INDEX

BINARY_OPS: dict[str, OpType] = {
    "index.add": arith.AddiOp,
    "index.and": arith.AndIOp,
    "index.ceildivs": arith.CeilDivSIOp,
    "index.ceildivu": arith.CeilDivUIOp,
    "index.divs": arith.DivSIOp,
    "index.divu": arith.DivUIOp,
    "index.floordivs": arith.FloorDivSIOp,
    "index.maxs": arith.MaxSIOp,
    "index.maxu": arith.MaxUIOp,
    "index.mins": arith.MinSIOp,
    "index.minu": arith.MinUIOp,
    "index.mul": arith.MuliOp,
    "index.or": arith.OrIOp,
    "index.rems": arith.RemSIOp,
    "index.remu": arith.RemUIOp,
    "index.shl": arith.ShLIOp,
    "index.shrs": arith.ShRSIOp,
    "index.shru": arith.ShRUIOp,
    "index.sub": arith.SubiOp,
    "index.xor": arith.XOrIOp,
}
"""Each op, and the one in `arith` that means the same."""


class Predicate(StrEnum):
    EQ = "eq"
    NE = "ne"
    SLT = "slt"
    SLE = "sle"
    SGT = "sgt"
    SGE = "sge"
    ULT = "ult"
    ULE = "ule"
    UGT = "ugt"
    UGE = "uge"


@irdl_attr_definition
class PredicateAttr(EnumAttribute[Predicate], SpacedOpaqueSyntaxAttribute):
    name = "index.cmp_predicate"


class _Binary(IRDLOperation):
    lhs = operand_def(INDEX)
    rhs = operand_def(INDEX)
    result = result_def(INDEX)

    traits = traits_def(NoMemoryEffect())

    assembly_format = "$lhs `,` $rhs attr-dict"


class _Cast(IRDLOperation):
    input = operand_def(IntegerType | IndexType)
    output = result_def(IntegerType | IndexType)

    traits = traits_def(Pure())

    assembly_format = "$input attr-dict `:` type($input) `to` type($output)"

    def verify_(self) -> None:
        types = self.input.type, self.output.type
        expect(types.count(INDEX) == 1, "cannot cast '{}' to '{}'", *types)


@irdl_op_definition
class CmpOp(IRDLOperation):
    name = "index.cmp"

    lhs = operand_def(INDEX)
    rhs = operand_def(INDEX)
    result = result_def(i1)
    pred = prop_def(PredicateAttr)

    traits = traits_def(Pure())

    assembly_format = "$pred `(` $lhs `,` $rhs `)` attr-dict"


@irdl_op_definition
class ConstantOp(IRDLOperation):
    name = "index.constant"

    result = result_def(INDEX)
    value = prop_def(IntegerAttr[IndexType])

    traits = traits_def(Pure())

    assembly_format = "attr-dict $value"


@irdl_op_definition
class BoolConstantOp(IRDLOperation):
    name = "index.bool.constant"

    result = result_def(i1)
    value = prop_def(BoolAttr)

    traits = traits_def(Pure())

    assembly_format = "attr-dict $value"


@irdl_op_definition
class SizeOfOp(IRDLOperation):
    name = "index.sizeof"

    result = result_def(INDEX)

    traits = traits_def(Pure())

    assembly_format = "attr-dict"


OP_CLASSES = [
    *(named(name, _Binary) for name in BINARY_OPS),
    named("index.casts", _Cast),
    named("index.castu", _Cast),
    BoolConstantOp,
    CmpOp,
    ConstantOp,
    SizeOfOp,
]
ATTRIBUTE_CLASSES = [PredicateAttr]
