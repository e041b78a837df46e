"""Lets a nest that reduces all of an array to a few numbers have a plan, as an argmax does.

A plan gives its results only in memory. So the nest goes into a loop of one iteration that stores
them, and they are loaded after that.
"""

from typing import Any, cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, ModuleOp, i32
from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.body import LoopNest, Unplannable
from xdsl_memref_ext.transforms.loops.finding import find_nests, is_small, move_here, optimized_ops
from xdsl_memref_ext.transforms.loops.reading import read_total
from xdsl_memref_ext.transforms.module_symbols import AT_EDGES
from xdsl_memref_ext.transforms.pointer_emitter import dense_array
from xdsl_memref_ext.transforms.symbolic import Symbolic


def _gains(loop: Operation, symbolic: Symbolic) -> bool:
    """LLVM does as well on a single loop that folds, and no plan helps a sum of floats."""
    try:
        found = read_total(loop, symbolic)
    except Unplannable:
        return False
    (nest,) = found.nests
    return not is_small(found) and bool(nest.search or (nest.folds and nest.inner > 1))


def _slot(function: Operation, kind: Any) -> SSAValue:
    """It is reserved once, when the function starts."""
    emit = Emitter(cast(Operation, cast(Block, function.regions[0].first_block).first_op))
    segments = dense_array(i32, 0, 0)
    return emit.value(memref.AllocaOp, (), MemRefType(kind, []), operandSegmentSizes=segments)


def _through_memory(loop: Operation, function: Operation) -> None:
    emit = Emitter(cast(Operation, loop.next_op))
    slots = [_slot(function, kind) for kind in loop.result_types]
    emit.location = loop.location
    totals = [emit.load_element(slot, ()) for slot in slots]
    for result, total in zip(loop.results, totals):
        result.replace_all_uses_with(total)

    def only_iteration(_: object) -> None:
        move_here(emit, loop)
        for result, slot in zip(loop.results, slots):
            emit.store_element(result, slot, ())

    with emit.scope(cast(Operation, totals[0].owner)):
        emit.loop(0, 1, only_iteration)


def _store_totals_of(function: Operation) -> None:
    symbolic = Symbolic()
    loops = (op for op in optimized_ops(function) if op.name.endswith(".for") and op.results)
    if not (gaining := [op for op in loops if _gains(op, symbolic)]):
        return
    taken = [op for op, found in find_nests(function, symbolic) if isinstance(found, LoopNest)]
    taken += (op for op in optimized_ops(function) if AT_EDGES in op.attributes)
    inside = {inner for op in taken for inner in op.walk()}
    for loop in gaining:
        if loop not in inside:
            inside.update(loop.walk())
            _through_memory(loop, function)


def store_totals(module: ModuleOp) -> None:
    for function in (op for op in module.ops if op.name == "func.func"):
        _store_totals_of(function)
