"""Patterns for the ops that make a descriptor from another, or read one."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import ranked_type, type_view
from xdsl_memref_ext.dialects.view_semantics import (
    VIEW_OPS,
    derive,
    derive_reinterpret_cast,
    result_type,
)
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, complexity, interval
from xdsl_memref_ext.layout.flat import size_at
from xdsl_memref_ext.layout.requirements import Requirement, inside_buffer
from xdsl_memref_ext.layout.view import View, dense
from xdsl_memref_ext.limits import MAX_EXTENT, MAX_RANK
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.to_llvm import any_rank, buffers
from xdsl_memref_ext.transforms.to_llvm.buffers import Buffer
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    OFFSET,
    SIZES,
    Lowered,
    Ranked,
    Unranked,
    aligned_of,
    allocated_of,
    as_unranked,
    descriptor_bytes,
    load_value,
)
from xdsl_memref_ext.transforms.to_llvm.lowering import Lowering, Pattern, element_size

# A longer expression is computed on the spot, so that the work on a chain stays linear.
_MAX_COMPLEXITY = 6


def typed(lower: Lowering, view: View, memref: MemRefType) -> View:
    """`view` with what the type says, and with short expressions."""
    emit = lower.emit

    def short(number: Num, *bounds: int) -> Num:
        low, high = interval(number)
        fits = not bounds or 0 <= low <= high <= bounds[1]
        if isinstance(number, int) or (fits and complexity(number) <= _MAX_COMPLEXITY):
            return number
        return emit.number(emit.integer(number), *bounds)

    view = type_view(memref, view)
    sizes = tuple(short(size, 0, MAX_EXTENT) for size in view.sizes)
    return type_view(memref, View(short(view.offset), sizes, tuple(map(short, view.strides))))


def _view_op(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    source, result = lower[op.operands[0]], op.results[0].type
    if isinstance(result, UnrankedMemRefType):
        return [as_unranked(lower.emit, source)]
    if isinstance(source, Unranked):
        return [load_value(lower.emit, result, source.pointer)]
    view = typed(lower, derive(op, source.view, lower.number).view, result_type(op))
    return [Ranked(source.allocated, source.aligned, view)]


def _byte_view(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    (result,) = cast(Sequence[Ranked], _view_op(lower, op))
    return [replace(result, aligned=lower.emit.at(result.aligned, lower.number(op.operands[1])))]


def check_inside_buffer(lower: Lowering, op: Operation, found: Ranked, memref: SSAValue) -> None:
    def inside() -> Requirement:
        emit = lower.emit
        buffer, base = Buffer(emit, found.allocated), emit.address(found.aligned)
        first = emit.number(emit.integer(buffer.word(buffers.FIRST, 0) - base))
        end = emit.number(emit.integer(buffer.word(buffers.END, buffers.GENERATION) - base))
        (need,) = inside_buffer(found.view, element_size(op, memref), first, end)
        # A record may describe another buffer once its own is freed. Only a use is an error then.
        condition = fn.any_of(need.condition, fn.negation(buffer.is_live()))
        return Requirement(condition, need.message, need.values)

    lower.check(op, inside)


def _reinterpret_cast(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, source = lower.emit, lower[op.operands[0]]
    view = typed(lower, derive_reinterpret_cast(op, lower.number).view, result_type(op))
    result = Ranked(allocated_of(emit, source), aligned_of(emit, source), view)
    check_inside_buffer(lower, op, result, op.results[0])
    return [result]


def _reshape(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, source, shape = lower.emit, lower[op.operands[0]], op.operands[1]
    if isinstance(source, Unranked):
        lower.check(
            op,
            lambda: Requirement(
                fn.ne(any_rank.is_dense(emit, source.rank, source.pointer), 0),
                "source of rank {} is not contiguous",
                (source.rank,),
            ),
        )
        offset = emit.word(source.pointer, OFFSET)
    else:
        offset = source.view.offset
    allocated, aligned = allocated_of(emit, source), aligned_of(emit, source)

    def extent(axis: Num) -> Num:
        element = ranked_type(shape).element_type
        size = emit.load(lower.element_pointer(shape, [axis]), element, 1)
        return emit.number(emit.convert(size, INDEX), 0, MAX_EXTENT)

    if isinstance(result := op.results[0].type, MemRefType):
        start = emit.at(aligned, offset * element_size(op, op.results[0]))
        sizes = [extent(axis) for axis in range(result.get_num_dims())]
        return [Ranked(allocated, start, type_view(result, dense(sizes)))]
    (rank,) = lower[shape].view.sizes
    rank = fn.minimum(rank, MAX_RANK)
    pointer = emit.slot(descriptor_bytes(MAX_RANK))
    emit.set_words(pointer, 0, allocated, aligned, offset)
    emit.loop(
        0, rank, lambda axis: emit.set_words(pointer, SIZES + axis, extent(axis)), as_written=True
    )
    any_rank.set_dense_strides(emit, rank, pointer)
    return [Unranked(rank, pointer)]


def _dim(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, source, axis = lower.emit, lower[op.operands[0]], lower.number(op.operands[1])
    if isinstance(source, Unranked):
        return [emit.index(emit.word(source.pointer, SIZES + axis))]
    return [emit.index(size_at(source.view.sizes, axis))]


def _rank(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    source = lower[op.operands[0]]
    return [lower.emit.index(source.rank if isinstance(source, Unranked) else source.view.rank)]


def _metadata(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    source: Ranked = lower[op.operands[0]]
    base = Ranked(source.allocated, source.aligned, dense(()))
    return [base, *map(lower.emit.index, source.view.fields)]


def _aligned_pointer(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit = lower.emit
    return [emit.index(emit.address(aligned_of(emit, lower[op.operands[0]])))]


VIEW_PATTERNS: dict[str, Pattern] = {
    **dict.fromkeys(VIEW_OPS, _view_op),
    "memref.view": _byte_view,
    "memref.reinterpret_cast": _reinterpret_cast,
    "memref.reshape": _reshape,
    "memref.dim": _dim,
    "memref.rank": _rank,
    "memref.extract_strided_metadata": _metadata,
    "memref.extract_aligned_pointer_as_index": _aligned_pointer,
    "memref.distinct_objects": lambda lower, op: [lower[operand] for operand in op.operands],
}
