"""Puts several nests into one op, so that one kernel can stand in for them all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, Region

from xdsl_memref_ext.transforms.checks.check_op import CHECK, IS_LIVE, calls
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.loops.finding import move_here
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.symbolic import Symbolic

# These only compute, even where a check before them would have failed.
_HARMLESS = ("arith.", "affine.apply", "memref.subview", "memref.transpose", "memref.expand_shape")


def may_move_up(op: Operation) -> bool:
    if op.name == "memref.dim":
        axis = getattr(op.operands[1].owner, "name", "")
        return isinstance(op.operands[0].type, MemRefType) and axis == "arith.constant"
    return (op.name.startswith(_HARMLESS) and op.name not in DIVISIONS) or calls(op, IS_LIVE)


def with_its_checks(
    op: Operation, found: LoopNest, symbolic: Symbolic
) -> tuple[Operation, LoopNest]:
    """A loop whose checks come before it is the first side of a branch."""
    branch = op.parent_op()
    if branch is None or branch.name != "scf.if" or not branch.regions[1].blocks:
        return op, found
    fast, checked = (list(region.block.ops)[:-1] for region in branch.regions)
    if fast != [op] or len(checked) != 1 or AS_WRITTEN not in checked[0].attributes:
        return op, found
    passes = symbolic.symbol(branch.operands[0], 0, 1).expr
    return branch, replace(found, positive=[*found.positive, passes])


def gathered(ops: Sequence[Operation]) -> Operation:
    """One op that holds `ops`, where the last of them was."""
    emit = Emitter(cast(Operation, ops[-1].next_op))
    emit.location = ops[0].location
    wrapper = emit.create(scf.IfOp, [emit.condition(1)], (), [emit.region(lambda: ()), Region()])
    with emit.scope(wrapper.regions[0].block.last_op):
        for op in ops:
            move_here(emit, op)
    return wrapper


def wrap(
    members: Sequence[Operation], found: LoopNest, symbolic: Symbolic, *, checked_from: Operation
) -> Operation:
    """One op for the members and the checks after one of them. `found` needs those to pass."""
    ops = [members[0]]
    while ops[-1] is not members[-1]:
        ops.append(cast(Operation, ops[-1].next_op))
    checks = [op for op in ops[ops.index(checked_from) :] if calls(op, CHECK)]
    found.positive += (symbolic.symbol(op.operands[0], 0, 1).expr for op in checks)
    return gathered([op for op in ops if op in members or op in checks])
