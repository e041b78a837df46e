"""Loads an index once, before the loops in which it stays the same, as in a gather of rows.

Their accesses are then affine. They run as written if one of their stores may reach the index.
"""

from collections.abc import Sequence
from itertools import product
from typing import cast

from xdsl.dialects.builtin import MemRefType, ModuleOp, UnitAttr
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import element_bytes, is_strided
from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls
from xdsl_memref_ext.transforms.effects import FREES, written_operands
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import COUNTED_LOOPS, LOADS, STORES, loop_bounds
from xdsl_memref_ext.transforms.loops.finding import base_pointer, move_here, optimized_ops
from xdsl_memref_ext.transforms.loops.levels import MAX_BODY_OPS, body_ops, may_be_skipped
from xdsl_memref_ext.transforms.loops.straightening import is_pure
from xdsl_memref_ext.transforms.lower_structured import lower_structured
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.symbolic import Symbolic, is_defined_in


def _reach_an_index(values: Sequence[SSAValue]) -> bool:
    reached = dict.fromkeys(pending := list(values))
    for use in (use for value in pending for use in value.uses):
        user = use.operation
        if user.name in LOADS or (user.name in STORES and use.index > 0):
            return True
        if user.name.startswith(("arith.", "affine.")) and not user.regions:
            pending += (result for result in user.results if result not in reached)
            reached.update(dict.fromkeys(user.results))
    return False


def _invariant_start(loop: Operation) -> tuple[list[Operation], list[Operation]]:
    """Ops that the first iteration runs before any effect, and the loops that they are in."""
    found: list[Operation] = []
    loops, pending = [loop], body_ops(loop)[:-1]
    while pending:
        op = pending.pop(0)
        inside = [value for value in op.operands if is_defined_in(value, loop)]
        is_quiet = op.name in (*LOADS, "affine.apply", "memref.dim") or is_pure(op)
        if op.name in COUNTED_LOOPS and not inside:
            loops, pending = [*loops, op], body_ops(op)[:-1]
        elif (is_quiet or calls(op, CHECK)) and all(value.owner in found for value in inside):
            found.append(op)
        elif not is_quiet:
            break
    return found, loops


def _written(loop: Operation) -> list[SSAValue] | None:
    written: list[SSAValue] = []
    for op in (op for op in loop.walk() if op.next_op is not None):
        if (targets := written_operands(op)) is not None and op.name not in FREES:
            written += targets
        elif not (op.name in COUNTED_LOOPS or calls(op, CHECK) or may_be_skipped(op)):
            return None
    return list(dict.fromkeys(written))


def _has_known_bytes(memref: SSAValue, loop: Operation) -> bool:
    kind = memref.type
    is_plain = (
        isinstance(kind, MemRefType) and is_strided(kind) and element_bytes(kind.element_type)
    )
    return bool(is_plain) and not is_defined_in(memref, loop)


def _are_apart(emit: Emitter, *memrefs: SSAValue) -> Num:
    ends: list[Num] = []
    for memref in memrefs:
        start = emit.number(base_pointer(emit, emit.symbolic.base(memref), is_written=False))
        ends += (emit.computed(start + end) for end in emit.symbolic.byte_span(memref))
    return fn.any_of(fn.le(ends[1], ends[2]), fn.le(ends[3], ends[0]))


def _hoist(loop: Operation, symbolic: Symbolic) -> None:
    ops, loops = _invariant_start(loop)
    loads = [op for op in ops if op.name in LOADS]
    if not _reach_an_index([load.results[0] for load in loads]):
        return
    if sum(1 for _ in loop.walk()) > MAX_BODY_OPS:
        return
    bounds = [loop_bounds(inner, symbolic.number) for inner in loops]
    read, written = [load.operands[0] for load in loads], _written(loop)
    if (
        None in bounds
        or not written
        or not all(_has_known_bytes(m, loop) for m in (*read, *written))
    ):
        return
    runs = fn.all_of(*(fn.lt(axis.lower, axis.upper) for level in bounds for axis in level or ()))
    if runs == 0:
        return
    emit, original = Emitter(cast(Operation, loop.next_op), symbolic), loop.clone()
    emit.location, original.attributes[AS_WRITTEN] = loop.location, UnitAttr()
    test = fn.all_of(runs, *(_are_apart(emit, *pair) for pair in product(read, written)))

    def hoisted() -> Values:
        for op in (*ops, loop):
            move_here(emit, op)
        return loop.results

    uses = [list(result.uses) for result in loop.results]
    results = emit.branch(test, hoisted, lambda: emit.insert(original).results)
    for result, users in zip(results, uses):
        for use in users:
            use.operation.operands[use.index] = result


def hoist_index_loads(module: ModuleOp) -> None:
    """Checks must be in place. Those that stay the same move out with the loads."""
    symbolic = Symbolic()
    for op in reversed(list(optimized_ops(module))):
        if (description := structured(op)) and _reach_an_index(description.body.args):
            lower_structured(op, symbolic)
    for op in list(optimized_ops(module)):
        if op.name in COUNTED_LOOPS:
            _hoist(op, symbolic)
