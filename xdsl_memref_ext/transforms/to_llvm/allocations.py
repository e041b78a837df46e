"""Patterns for the ops that make or free a buffer."""

from collections.abc import Sequence
from typing import cast

from xdsl.dialects import llvm
from xdsl.ir import Operation, Region, SSAValue

from xdsl_memref_ext.dialects.memref_types import allocated_view, has_identity_layout
from xdsl_memref_ext.dialects.view_semantics import mixed, result_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.layout.requirements import Requirement
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.effects import is_memref
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.to_llvm import buffers, support
from xdsl_memref_ext.transforms.to_llvm.buffers import Buffer, Kind
from xdsl_memref_ext.transforms.to_llvm.descriptors import Descriptor, Lowered, Ranked, allocated_of
from xdsl_memref_ext.transforms.to_llvm.lowering import (
    Lowering,
    Pattern,
    alignment_of,
    element_size,
)
from xdsl_memref_ext.transforms.to_llvm.views import typed

# No system has this much memory, and sums of such sizes do not overflow.
_TOO_MANY_BYTES = 2**60
# A function reserves up to this much stack when it starts, without asking if there is room.
_MAX_RESERVED_STACK = 16 * 1024


def _layout(lower: Lowering, op: Operation) -> tuple[View, Num, Num]:
    """The view of a new buffer, the bytes before its base pointer, and all its bytes."""
    memref, size = result_type(op), element_size(op, op.results[0])
    operands = iter(op.operands[1:] if op.name == "memref.realloc" else op.operands)
    sizes = mixed(memref.get_shape(), operands, lower.number)
    view = typed(lower, allocated_view(memref, sizes, list(map(lower.number, operands))), memref)
    if has_identity_layout(memref):
        return view, 0, fn.minimum(fn.saturating_product(*view.sizes, size), _TOO_MANY_BYTES)
    low, high = view.span()
    before = fn.maximum(-low, 0) * size
    total = before + (fn.maximum(high, 0) + 1) * size
    total = fn.select(fn.le(total, _TOO_MANY_BYTES), total, _TOO_MANY_BYTES)
    before, total = (fn.select(view.is_empty, 0, number) for number in (before, total))
    return view, before, lower.emit.number(lower.emit.integer(total), 0, _TOO_MANY_BYTES)


def _alloc(lower: Lowering, op: Operation) -> Sequence[Ranked]:
    emit, (view, before, size) = lower.emit, _layout(lower, op)
    alignment = alignment_of(op, CACHE_LINE)
    if not lower.program.tracked:
        allocated = support.malloc(emit, size + alignment)
        first = support.aligned_up(emit, allocated, alignment)
        return [Ranked(allocated, emit.at(first, before), view)]
    allocated = support.allocate(emit, emit.context(), size, alignment)
    made = fn.negation(emit.is_null(allocated))
    lower.check(
        op,
        lambda: Requirement(made, "cannot allocate {} bytes: out of memory", (size,)),
        always=True,
    )
    first = emit.pointer_word(Buffer(emit, allocated).record, buffers.FIRST)
    if lower.program.for_python:
        support.prefer_huge_pages(emit, first, size)
    return [Ranked(allocated, emit.at(first, before), view)]


def _dealloc(lower: Lowering, op: Operation) -> None:
    emit = lower.emit
    allocated = allocated_of(emit, lower[op.operands[0]])
    if not lower.program.tracked:
        emit.call("free", allocated)
        return
    _check_freeable(lower, op, allocated)
    support.release(emit, emit.context(), allocated)


def _check_freeable(lower: Lowering, op: Operation, allocated: SSAValue) -> None:
    if not lower.program.checked:
        return
    buffer = Buffer(lower.emit, allocated)
    kind = buffer.kind()
    for condition, message in (
        (fn.ne(kind, int(Kind.ARGUMENT)), "frees an argument, which belongs to the caller"),
        (fn.ne(kind, int(Kind.STACK)), "frees stack memory"),
        (fn.lt(kind, int(Kind.GLOBAL)), "frees a global"),
        (buffer.is_live(), "frees a buffer that was already freed"),
    ):
        lower.check(op, lambda: Requirement(condition, message))  # noqa: B023


def _realloc(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    old: Ranked = lower[op.operands[0]]
    _check_freeable(lower, op, old.allocated)
    (new,) = _alloc(lower, op)
    kept = fn.minimum(old.view.count, new.view.count) * element_size(op, op.results[0])
    lower.emit.memcpy(new.aligned, old.aligned, kept)
    _dealloc(lower, op)
    return [new]


def frees_stack(op: Operation) -> bool:
    """Whether stack memory that one run of a region of `op` takes is dead when that run ends."""
    if op.name in ("llvm.func", "memref.alloca_scope"):
        return True
    passed_on = (*op.results, *op.operands)
    return op.name in ("scf.for", "scf.while") and not any(map(is_memref, passed_on))


def _alloca(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, (view, before, size) = lower.emit, _layout(lower, op)
    alignment = alignment_of(op, 16)
    header = max(buffers.RECORD_BYTES, alignment) if lower.program.tracked else 0
    inner, runs_once = op, True
    while not frees_stack(scope := cast(Operation, inner.parent_op())):
        runs_once &= scope.name in ("scf.if", "scf.index_switch")
        inner = scope
    region = cast(Region, inner.parent_region())
    runs_once &= region.first_block is inner.parent
    if runs_once and isinstance(size, int) and lower.reserved_stack + size <= _MAX_RESERVED_STACK:
        lower.reserved_stack += header + size
        memory = emit.slot(header + size, alignment)
    else:
        check_stack(lower, op, header + size + alignment)
        memory = emit.alloca(header + size, alignment)
        if scope.name != "llvm.func":
            lower.growing_regions[region] = None
    first = emit.at(memory, header)
    if not lower.program.tracked:
        return [Ranked(memory, emit.at(first, before), view)]
    if lower.program.checked:
        emit.clear(first, size)  # LLVM may assume anything of a value that was never written
    while scope.name not in ("llvm.func", "memref.alloca_scope"):
        scope = cast(Operation, scope.parent_op())
    handle = buffers.fill_record(
        emit, memory, Kind.STACK, first, size, owner=lower.scope_token(scope)
    )
    return [Ranked(handle, emit.at(first, before), view)]


def check_stack(lower: Lowering, op: Operation, size: Num) -> None:
    emit = lower.emit
    message = "cannot take {} bytes: the stack is too small" if size != 0 else "overflows the stack"
    lower.check(
        op,
        lambda: Requirement(
            fn.ne(support.stack_has_room(emit, emit.context(), size), 0),
            message,
            (size,) if size != 0 else (),
        ),
    )


def restore_stack(lower: Lowering) -> None:
    """Give back, at the end of each run of a region, the stack that its allocas took."""
    emit = lower.emit
    for region in lower.growing_regions:
        with emit.scope(region.block.first_op):
            top = emit.value(llvm.StackSaveOp, (), POINTER)
        with emit.scope(region.block.last_op):
            emit.create(llvm.StackRestoreOp, [top])


def check_outlives(lower: Lowering, op: Operation, value: Descriptor) -> None:
    """`op` ends a function or an `alloca_scope`, and passes `value` out of it."""
    if not lower.program.checked:
        return
    emit = lower.emit
    buffer = Buffer(emit, allocated_of(emit, value))
    token = emit.address(lower.scope_token(cast(Operation, op.parent_op())))
    elsewhere = fn.ne(buffer.word(buffers.OWNER, 0), token)
    outlives = fn.any_of(fn.ne(buffer.kind(), int(Kind.STACK)), elsewhere)
    lower.check(
        op, lambda: Requirement(outlives, "returns stack memory, which ends with its scope")
    )
    lower.check(op, lambda: Requirement(buffer.is_live(), "returns a buffer that was freed"))


ALLOCATION_PATTERNS: dict[str, Pattern] = {
    "memref.alloc": _alloc,
    "memref.alloca": _alloca,
    "memref.realloc": _realloc,
    "memref.dealloc": _dealloc,
}
