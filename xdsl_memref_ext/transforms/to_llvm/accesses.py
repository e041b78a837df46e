"""Patterns for the ops that read or write elements."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import IntegerType, VectorType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.dialects.reduction_kinds import COMBINERS, KINDS
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.requirements import Requirement, is_dense
from xdsl_memref_ext.layout.view import dense
from xdsl_memref_ext.transforms.induction import access_indices, accessed_memref
from xdsl_memref_ext.transforms.lower_structured import emit_nest
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.to_llvm import any_rank
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    Lowered,
    Ranked,
    as_unranked,
    load_value,
    store_value,
)
from xdsl_memref_ext.transforms.to_llvm.lowering import Lowering, Pattern, element_size
from xdsl_memref_ext.transforms.to_llvm.views import check_inside_buffer

# A `memref.view` may start at any byte, and no target that we know of minds.
_ALIGNMENT = 1
_MAX_INLINE_COPY_BYTES = 1024


def _pointer(lower: Lowering, op: Operation) -> SSAValue:
    memref = accessed_memref(op)
    size = element_size(op, memref)
    if producer(memref, "memref.extract_strided_metadata"):
        # A base buffer claims one element at the base pointer, where there may be none.
        check_inside_buffer(lower, op, lower[memref], memref)
    moved, element = (op.results or op.operands)[0].type, cast(Any, memref.type).element_type
    if moved != element:
        is_flat = cast(VectorType, moved).get_num_dims() <= 1
        has_unit_stride = lower[memref].view.strides[-1:] in ((), (1,))
        if not (is_flat and has_unit_stride and bit_width(element) == 8 * size):
            raise error_at(op, "cannot be lowered: it needs one axis of whole bytes with stride 1")
    return lower.element_pointer(memref, access_indices(op, lower.number))


def _load(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    return [load_value(lower.emit, op.results[0].type, _pointer(lower, op), _ALIGNMENT)]


def _store(lower: Lowering, op: Operation) -> None:
    store_value(lower.emit, lower[op.operands[0]], _pointer(lower, op), _ALIGNMENT)


def _atomic_update(lower: Lowering, op: Any) -> Sequence[Lowered]:
    emit, pointer, operand = lower.emit, _pointer(lower, op), op.operands[0]
    combiner = COMBINERS[KINDS[op.properties["kind"].value.data]]
    word = IntegerType(8 * element_size(op, op.operands[1]))

    def as_element(bits: SSAValue) -> SSAValue:
        is_float = not isinstance(operand.type, IntegerType)
        return (emit.bitcast if is_float else emit.convert)(bits, operand.type)

    def attempt(_: SSAValue, old: SSAValue) -> Values:
        new = operand
        if combiner:
            new = emit.value(combiner, [as_element(old), operand], operand.type)
        bits = (emit.unsigned if isinstance(new.type, IntegerType) else emit.bitcast)(new, word)
        return emit.compare_exchange(pointer, old, bits)

    start = [emit.condition(0), emit.load(pointer, word, _ALIGNMENT)]
    _, old = emit.loop_while(lambda done, _: fn.negation(emit.number(done)), attempt, start)
    return [as_element(old)]


def _copy(lower: Lowering, op: Operation) -> None:
    emit, size = lower.emit, element_size(op, op.operands[0])
    source, target = (lower[operand] for operand in op.operands)
    if isinstance(source, Ranked) and isinstance(target, Ranked):
        count = source.view.count
        if is_dense(source.view) == 1 and is_dense(target.view) == 1:
            to, start = (lower.element_pointer(operand, ()) for operand in reversed(op.operands))
            emit.memmove(to, start, count * size)
            return
        if isinstance(count, int) and count * size <= _MAX_INLINE_COPY_BYTES:
            _copy_through_stack(lower, op, size)
            return
    source, target = as_unranked(emit, source), as_unranked(emit, target)
    done = any_rank.copy(emit, source.rank, source.pointer, target.pointer, size)
    message = "cannot allocate a temporary for its overlapping operands: out of memory"
    lower.check(op, lambda: Requirement(fn.ne(done, 0), message))


def _copy_through_stack(lower: Lowering, op: Operation, size: int) -> None:
    emit, (source, target) = lower.emit, op.operands
    shape = lower[source].view.sizes
    temporary = emit.once("copy buffer", lambda: emit.slot(_MAX_INLINE_COPY_BYTES))
    word = IntegerType(8 * size)

    def spare(indices: Sequence[Num]) -> SSAValue:
        return emit.at(temporary, dense(shape).address(indices) * size)

    def move(a: SSAValue, b: SSAValue) -> None:
        emit.store(emit.load(a, word, _ALIGNMENT), b, _ALIGNMENT)

    emit_nest(emit, shape, lambda at: move(lower.element_pointer(source, at), spare(at)))
    emit_nest(emit, shape, lambda at: move(spare(at), lower.element_pointer(target, at)))


ACCESS_PATTERNS: dict[str, Pattern] = {
    "memref.load": _load,
    "vector.load": _load,
    "memref.store": _store,
    "vector.store": _store,
    "memref.atomic_rmw": _atomic_update,
    "memref.copy": _copy,
}
