"""Finds nests that only fill a temporary for a later nest, and reads them as part of that."""

from collections.abc import Mapping, Sequence
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS
from xdsl_memref_ext.transforms.checks.check_op import CHECK, IS_LIVE, calls, holds_checks
from xdsl_memref_ext.transforms.induction import LOADS
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.loops.inlining import can_inline, inlined
from xdsl_memref_ext.transforms.loops.wrapping import gathered
from xdsl_memref_ext.transforms.normalize.boundaries import ALLOCATIONS
from xdsl_memref_ext.transforms.symbolic import Symbolic

_MAX_PRODUCERS = 8
_HARMLESS = {*VIEW_OPS, *LOADS, *ALLOCATIONS, "memref.dim", "memref.get_global"}
_DIRECT_ROLES = {
    ("memref.store", 1),
    ("memref.load", 0),
    ("memref.reshape", 1),
    ("memref.dealloc", 0),
}
_ARITHMETIC = ("arith.", "math.", "affine.apply", "affine.min", "affine.max")


def _has_no_views(memref: SSAValue) -> bool:
    """Whether it is a buffer that only loads and stores use, or the shape of a reshape."""
    roles = {(use.operation.name, use.index) for use in memref.uses}
    return producer(memref, *ALLOCATIONS) is not None and roles <= _DIRECT_ROLES


def is_only_for(buffer: SSAValue, ops: Sequence[Operation], symbolic: Symbolic) -> bool:
    """Whether only `ops` can see the elements of `buffer`, and only through known views."""
    views = [buffer]
    for use in (use for view in views for use in view.uses):
        user = use.operation
        if user.name in VIEW_OPS and use.index == 0:
            views += user.results
        elif not (
            user.name in ("memref.dim", "memref.dealloc")
            or calls(user, IS_LIVE)
            or any(op.is_ancestor(user) for op in ops)
        ):
            return False
    return all(symbolic.base(view) is buffer for view in views)


def _writes_nothing(op: Operation) -> bool:
    is_check = calls(op, CHECK) or calls(op, IS_LIVE)
    return op.name.startswith(_ARITHMETIC) or op.name in _HARMLESS or is_check


def _may_wait(op: Operation, found: LoopNest, passed: Sequence[Operation]) -> bool:
    """Whether a producer gives the same elements, or the same error, after the `passed` ops."""
    stored = (other.operands[1] for other in passed if other.name == "memref.store")
    both_may_fail = holds_checks(op) and any(map(holds_checks, passed))
    return found.pointers.keys().isdisjoint(stored) and not both_may_fail


def is_temporary(buffer: SSAValue, user: Operation) -> bool:
    """Whether each run of `user` gets a new one."""
    allocation = producer(buffer, *ALLOCATIONS)
    return allocation is not None and allocation.parent is user.parent


def _group(
    consumer: Operation, nests: Mapping[Operation, LoopNest], symbolic: Symbolic
) -> tuple[list[Operation], LoopNest]:
    """The consumer with the producers right before it, and their nest."""
    ops, found, op = [consumer], nests[consumer], consumer
    passed: list[Operation] = []
    while (op := op.prev_op) and len(ops) <= _MAX_PRODUCERS:
        if _writes_nothing(op) or (op.name == "memref.store" and _has_no_views(op.operands[1])):
            passed.append(op)
            continue
        if op not in nests:
            break
        buffer, *others = nests[op].written
        if others or not (
            is_temporary(buffer, op)
            and _may_wait(op, nests[op], passed)
            and can_inline(nests[op], found, buffer)
            and is_only_for(buffer, [op, *ops], symbolic)
        ):
            break
        ops, found = [op, *ops], inlined(nests[op], found, buffer)
    return ops, found


def inline_producers(
    nests: Mapping[Operation, LoopNest], symbolic: Symbolic
) -> dict[Operation, LoopNest]:
    """Wraps each consumer and its producers in one op, and gives that with their nest."""
    groups: dict[Operation, LoopNest] = {}
    for block in dict.fromkeys(cast(Block, op.parent) for op in nests):
        for op in reversed(list(block.ops)):
            if op in nests and op.parent is block:
                ops, nest = _group(op, nests, symbolic)
                if len(ops) > 1:
                    groups[gathered(ops)] = nest
    return groups
