"""Gives a copy of unranked memrefs a version for each common rank, which the planner can read."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import unknown_view, view_type
from xdsl_memref_ext.dialects.view_ops import CastOp, RankOp
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.finding import move_here
from xdsl_memref_ext.transforms.op_emitter import INDEX

_COMMON_RANKS = range(1, 7)


def _ranked(emit: Emitter, value: SSAValue, rank: int) -> SSAValue:
    if isinstance(value.type, MemRefType):
        return value
    return emit.value(CastOp, [value], view_type(unknown_view(rank), cast(Any, value.type)))


def _by_rank(emit: Emitter, copy: Operation, actual: Num, ranks: Sequence[int]) -> None:
    def ranked_copy() -> None:
        emit.create(memref.CopyOp, [_ranked(emit, side, ranks[0]) for side in copy.operands])

    if ranks:
        emit.branch(
            fn.eq(actual, ranks[0]), ranked_copy, lambda: _by_rank(emit, copy, actual, ranks[1:])
        )
    else:
        move_here(emit, copy)


def version_unranked_copies(module: ModuleOp) -> None:
    """Run this after checks are inserted, which test that the two ranks are the same."""
    for copy in [op for op in module.walk() if op.name == "memref.copy"]:
        known = [kind.get_num_dims() for kind in copy.operand_types if isinstance(kind, MemRefType)]
        if len(known) < 2:
            emit = Emitter(cast(Operation, copy.next_op))
            emit.location = copy.location
            actual = emit.number(emit.value(RankOp, [copy.operands[0]], INDEX))
            _by_rank(emit, copy, actual, known or _COMMON_RANKS)
