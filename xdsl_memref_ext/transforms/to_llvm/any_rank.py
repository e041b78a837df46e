"""Support functions on descriptors of any rank. They apply the view algebra one axis at a time."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects.builtin import IntegerType, i64
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.requirements import has_strides
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_EXTENT, MAX_RANK
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter
from xdsl_memref_ext.transforms.to_llvm.descriptors import ALIGNED, OFFSET, SIZES, Unranked, copied
from xdsl_memref_ext.transforms.to_llvm.support import malloc, support

_COMMON_ELEMENT_BYTES = (4, 8, 1, 2)


def axis_view(emit: PointerEmitter, value: Unranked, axis: Num) -> View:
    size = emit.word(value.pointer, SIZES + axis, 0, MAX_EXTENT)
    return View(0, (size,), (emit.word(value.pointer, SIZES + value.rank + axis),))


def fold_axes(
    emit: PointerEmitter, rank: Num, step: Callable[..., Sequence[Num]], *start: Num
) -> list[Num]:
    """`step(axis, *numbers)` gives the next numbers. The last axis comes first."""

    def body(count: Num, *carried: SSAValue) -> Values:
        return [emit.integer(n) for n in step(rank - 1 - count, *map(emit.number, carried))]

    return list(map(emit.number, emit.loop(0, rank, body, [emit.integer(n) for n in start])))


def measure(emit: PointerEmitter, value: Unranked) -> list[Num]:
    """The element count, and the span of a view that is not empty."""

    def step(axis: Num, count: Num, low: Num, high: Num) -> Sequence[Num]:
        view = axis_view(emit, value, axis)
        return count * view.count, low + view.span()[0], high + view.span()[1]

    offset = emit.word(value.pointer, OFFSET)
    return fold_axes(emit, value.rank, step, 1, offset, offset)


@support(i64, POINTER, result=i64)
def is_dense(emit: PointerEmitter, rank: Num, pointer: SSAValue) -> Num:
    def step(axis: Num, count: Num, so_far: Num) -> Sequence[Num]:
        view = axis_view(emit, Unranked(rank, pointer), axis)
        return count * view.count, so_far * has_strides(view, [count])

    count, dense = fold_axes(emit, rank, step, 1, 1)
    return fn.any_of(fn.eq(count, 0), fn.ne(dense, 0))


@support(i64, POINTER)
def set_dense_strides(emit: PointerEmitter, rank: Num, pointer: SSAValue) -> None:
    def step(axis: Num, count: Num) -> Sequence[Num]:
        emit.set_words(pointer, SIZES + rank + axis, count)
        return [count * emit.word(pointer, SIZES + axis)]

    fold_axes(emit, rank, step, 1)


@support(POINTER, i64, POINTER, i64, i64, i64)
def copy_row(
    emit: PointerEmitter,
    source: SSAValue,
    step: Num,
    target: SSAValue,
    target_step: Num,
    count: Num,
    size: Num,
) -> None:
    def each(move: Callable[[SSAValue, SSAValue], Any]) -> None:
        def element(i: Num) -> None:
            move(emit.at(source, i * step * size), emit.at(target, i * target_step * size))

        emit.loop(0, count, element, as_written=True)

    def by_size(known: Sequence[int]) -> None:
        if not known:
            return each(lambda a, b: emit.memcpy(b, a, size))
        word = IntegerType(8 * known[0])
        emit.branch(
            fn.eq(size, known[0]),
            lambda: each(lambda a, b: emit.store(emit.load(a, word, 1), b, 1)),
            lambda: by_size(known[1:]),
        )

    emit.branch(
        fn.all_of(fn.eq(step, 1), fn.eq(target_step, 1)),
        lambda: emit.memcpy(target, source, count * size),
        lambda: by_size(_COMMON_ELEMENT_BYTES),
    )


@support(i64, POINTER, POINTER, i64)
def copy_apart(
    emit: PointerEmitter, rank: Num, source: SSAValue, target: SSAValue, size: Num
) -> None:
    """Copy, in row-major order, between views that are not empty and share no memory."""
    sides = [Unranked(rank, source), Unranked(rank, target)]
    indices = emit.slot(WORD * MAX_RANK)
    emit.clear(indices, WORD * rank)
    last = [axis_view(emit, side, rank - 1) for side in sides]
    bases = [emit.pointer_word(side.pointer, ALIGNED) for side in sides]

    def advance(axis: Num, carry: Num, *offsets: Num) -> Sequence[Num]:
        views = [axis_view(emit, side, axis) for side in sides]
        old = emit.word(indices, axis)
        wraps = fn.eq(old + carry, views[0].count)
        new = fn.select(wraps, 0, old + carry)
        emit.set_words(indices, axis, new)
        return wraps, *(at + view.address([new - old]) for at, view in zip(offsets, views))

    def row(_: SSAValue, *carried: SSAValue) -> Values:
        offsets = [emit.number(offset) for offset in carried]
        a, b = (emit.at(base, offset * size) for base, offset in zip(bases, offsets))
        copy_row(emit, a, last[0].strides[0], b, last[1].strides[0], last[0].count, size)
        return [emit.integer(n) for n in fold_axes(emit, rank - 1, advance, 1, *offsets)]

    start = [emit.integer(n) for n in (0, *(emit.word(side.pointer, OFFSET) for side in sides))]
    emit.loop_while(lambda done, *_: fn.eq(emit.number(done), 0), row, start)


@support(i64, POINTER, POINTER, i64, result=i64)
def copy(emit: PointerEmitter, rank: Num, source: SSAValue, target: SSAValue, size: Num) -> Num:
    """Copy as if through a temporary. Gives 0 if one was needed and there was no memory for it."""
    emit.assume_no_overflow = True
    starts: list[SSAValue] = []
    ends: list[Num] = []
    count: Num = 0
    for pointer in (source, target):
        count, low, high = measure(emit, Unranked(rank, pointer))
        starts.append(emit.at(emit.pointer_word(pointer, ALIGNED), low * size))
        ends.append(emit.address(starts[-1]) + (high - low + 1) * size)
    done = emit.slot_of(1)

    def through_temporary() -> None:
        memory = malloc(emit, fn.saturating_product(count, size))
        emit.set_words(done, 0, fn.negation(emit.is_null(memory)))
        with emit.when(fn.negation(emit.is_null(memory))):
            temporary = copied(emit, Unranked(rank, source)).pointer
            emit.set_words(temporary, ALIGNED, memory, 0)
            set_dense_strides(emit, rank, temporary)
            copy_apart(emit, rank, source, temporary, size)
            copy_apart(emit, rank, temporary, target, size)
            emit.call("free", memory)

    def strided() -> None:
        overlap = [fn.lt(emit.address(start), end) for start, end in zip(starts, reversed(ends))]
        emit.branch(
            fn.all_of(*overlap),
            through_temporary,
            lambda: copy_apart(emit, rank, source, target, size),
        )

    with emit.when(fn.ne(count, 0)):
        emit.branch(
            fn.all_of(*(fn.ne(is_dense(emit, rank, pointer), 0) for pointer in (source, target))),
            lambda: emit.memmove(starts[1], starts[0], count * size),
            strided,
        )
    return emit.word(done, 0)
