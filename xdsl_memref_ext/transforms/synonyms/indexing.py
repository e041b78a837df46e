"""Other spellings of loops, accesses and index arithmetic."""

from typing import Any

from xdsl.dialects import affine, memref, scf
from xdsl.dialects.builtin import AffineMapAttr, DenseArrayBase, i32
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineBinaryOpExpr, AffineBinaryOpKind, AffineExpr, AffineMap

from xdsl_memref_ext.dialects.view_semantics import mixed
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values


def _forall(expander: Expander, op: Any) -> Values:
    dynamic = iter(op.operands)
    limits = [
        expander.index(limit)
        for name in ("staticLowerBound", "staticUpperBound", "staticStep")
        for limit in mixed(op.properties[name].get_values(), dynamic, expander.read)
    ]
    block = op.regions[0].block
    rank = len(block.args)
    if rank == 0:
        return expander.inline(block, ()).operands
    body = expander.region(
        lambda *indices: expander.inline(block, indices).operands, block.arg_types, scf.ReduceOp
    )
    segments = DenseArrayBase.from_list(i32, [rank, rank, rank, 0])
    loop = expander.create(scf.ParallelOp, limits, (), [body], operandSegmentSizes=segments)
    loop.attributes.update(op.attributes)
    return ()


def _atomic_update(expander: Expander, op: Operation) -> Values:
    old = expander.value(memref.LoadOp, op.operands, op.results[0].type)
    new = expander.inline(op.regions[0].block, [old]).operands[0]
    expander.create(memref.StoreOp, [new, *op.operands])
    return [old]


def _inner_basis(expander: Expander, op: Any, rank: int) -> list[Num]:
    """The extent of each index but the first, whose extent has no effect."""
    static = op.properties["static_basis"].get_values()
    dynamic = op.operands[rank if op.name == "affine.linearize_index" else 1 :]
    return list(mixed(static, iter(dynamic), expander.read))[len(static) + 1 - rank :]


def _linearize(expander: Expander, op: Any) -> Values:
    rank = op.properties["operandSegmentSizes"].get_values()[0]
    total, *indices = map(expander.read, op.operands[:rank])
    for index, extent in zip(indices, _inner_basis(expander, op, rank)):
        total = total * extent + index
    return [expander.index(total)]


def _divided(expander: Expander, kind: AffineBinaryOpKind, value: SSAValue, by: Num) -> SSAValue:
    """An `affine.apply`, because the run-time checks test that its divisor is positive."""
    expr = AffineBinaryOpExpr(kind, AffineExpr.dimension(0), AffineExpr.symbol(0))
    division = AffineMapAttr(AffineMap(1, 1, (expr,)))
    return expander.value(affine.ApplyOp, [value, expander.index(by)], INDEX, map=division)


def _delinearize(expander: Expander, op: Operation) -> Values:
    rest, indices = op.operands[0], list[SSAValue]()
    for extent in reversed(_inner_basis(expander, op, len(op.results))):
        indices.append(_divided(expander, AffineBinaryOpKind.Mod, rest, extent))
        rest = _divided(expander, AffineBinaryOpKind.FloorDiv, rest, extent)
    return [rest, *reversed(indices)]


RULES: dict[str, Rule] = {
    "affine.delinearize_index": _delinearize,
    "affine.linearize_index": _linearize,
    "affine.prefetch": lambda expander, op: (),
    "memref.generic_atomic_rmw": _atomic_update,
    "memref.prefetch": lambda expander, op: (),
    "scf.forall": _forall,
}
