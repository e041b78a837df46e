"""Native functions that lowered code calls. Each is added to a module when it is first needed."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import arith, llvm
from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import INT64_MIN, Num
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.module_symbols import PREFIX, ModuleSymbols
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import (
    WORD,
    Operand,
    PointerEmitter,
    define_function,
)
from xdsl_memref_ext.transforms.to_llvm import buffers
from xdsl_memref_ext.transforms.to_llvm.buffers import Buffer, Kind

SHARED_SUPPORT = PREFIX + "shared_support"
"""Marks a module that is linked with support functions that are compiled apart."""

# Every thread has this much stack to spare. C and Python get as much again, and 1/16 of the stack.
_STACK_RESERVE = 32 * 1024
_PTHREAD_ATTR_BYTES = 128
# The size from which NumPy asks for huge pages too.
_HUGE_PAGE_THRESHOLD = 4 * 2**20
_LARGEST_PAGE, _MADV_HUGEPAGE = 64 * 1024, 14


@dataclass(frozen=True)
class Support:
    """Calling this emits a call. A result of type `i64` is given as a number."""

    body: Callable[..., Operand | None]
    inputs: tuple[Attribute, ...]
    result: Attribute | None

    @property
    def name(self) -> str:
        return PREFIX + self.body.__name__

    def define(self, symbols: ModuleSymbols, *, exported: bool) -> None:
        define_function(symbols, self.name, self.inputs, self.body, exported=exported)

    def __call__(self, emit: PointerEmitter, *args: Operand) -> Any:
        if SHARED_SUPPORT not in emit.symbols.module.attributes:
            self.define(emit.symbols, exported=False)
        value = emit.call(self.name, *args, result=self.result)
        return emit.number(value) if self.result == i64 else value


ALL_SUPPORT: dict[str, Support] = {}


def support(*inputs: Attribute, result: Attribute | None = None) -> Callable[..., Support]:
    def register(body: Callable[..., Operand | None]) -> Support:
        function = Support(body, inputs, result)
        return ALL_SUPPORT.setdefault(function.name, function)

    return register


def malloc(emit: PointerEmitter, size: Num) -> SSAValue:
    return emit.call("malloc", size, result=POINTER)


def aligned_up(emit: PointerEmitter, pointer: SSAValue, alignment: Num) -> SSAValue:
    return emit.at(
        pointer, buffers.bitwise(emit, arith.AndIOp, -emit.address(pointer), alignment - 1)
    )


def _enlist(emit: PointerEmitter, context: SSAValue, record: SSAValue) -> None:
    emit.set_words(record, buffers.OWNER, context, emit.pointer_word(context, buffers.RECORDS))
    emit.set_words(context, buffers.RECORDS, record)


@support(POINTER, i64, i64, result=POINTER)
def allocate(emit: PointerEmitter, context: SSAValue, size: Num, alignment: Num) -> SSAValue:
    """The handle of a new buffer, or null."""
    spare = emit.pointer_word(context, buffers.SPARE_RECORDS)

    def new_record() -> Values:
        record = emit.call("calloc", 1, buffers.RECORD_BYTES, result=POINTER)
        with emit.when(fn.negation(emit.is_null(record))):
            emit.set_words(record, buffers.HANDLE, buffers.first_handle(emit, record))
            _enlist(emit, context, record)
        return [record]

    def reuse_record() -> Values:
        emit.set_words(context, buffers.SPARE_RECORDS, emit.word(spare, buffers.NEXT_SPARE))
        return [spare]

    def fill() -> Values:
        first = aligned_up(emit, block, alignment)
        handle = emit.pointer_word(record, buffers.HANDLE)
        fields: Any = {"for_c": block, "owner": context, "handle": handle}
        return [buffers.fill_record(emit, record, Kind.HEAP, first, size, **fields)]

    def fail() -> Values:
        emit.call("free", block)
        return [emit.null()]

    (record,) = emit.branch(emit.is_null(spare), new_record, reuse_record)
    block = malloc(emit, size + alignment)
    return emit.branch(fn.any_of(emit.is_null(record), emit.is_null(block)), fail, fill)[0]


def prefer_huge_pages(emit: PointerEmitter, first: SSAValue, size: Num) -> None:
    """Fresh memory then takes far fewer page faults. It is only advice, and may be refused."""
    emit.branch(fn.le(_HUGE_PAGE_THRESHOLD, size), lambda: advise_huge_pages(emit, first, size))


@support(POINTER, i64)
def advise_huge_pages(emit: PointerEmitter, first: SSAValue, size: Num) -> None:
    start, advice = aligned_up(emit, first, _LARGEST_PAGE), emit.integer(_MADV_HUGEPAGE, i32)
    emit.call("madvise", start, size - _LARGEST_PAGE, advice, result=i32)


@support(POINTER, POINTER)
def release(emit: PointerEmitter, context: SSAValue, allocated: SSAValue) -> None:
    """Free a buffer, unless it is dead or not on the heap."""
    buffer = Buffer(emit, allocated)
    record, kind = buffer.record, buffer.kind()
    with emit.when(fn.eq(kind, int(Kind.FOREIGN))):
        emit.call("free", allocated)
    with emit.when(fn.all_of(fn.eq(kind, int(Kind.HEAP)), buffer.is_live())):
        emit.call("free", emit.pointer_word(record, buffers.POINTER_FOR_C))
        handle = emit.address(allocated) + buffers.GENERATION
        emit.set_words(
            record, buffers.HANDLE, buffers.bitwise(emit, arith.OrIOp, handle, INT64_MIN)
        )
        emit.set_words(record, buffers.POINTER_FOR_C, 0)
        with emit.when(fn.eq(emit.word(record, buffers.OWNER), 0)):
            _enlist(emit, context, record)
        emit.set_words(record, buffers.NEXT_SPARE, emit.word(context, buffers.SPARE_RECORDS))
        emit.set_words(context, buffers.SPARE_RECORDS, record)


@support(POINTER)
def give_away(emit: PointerEmitter, allocated: SSAValue) -> None:
    """Leave a buffer to the caller: the end of the call does not free it."""
    buffer = Buffer(emit, allocated)
    with emit.when(fn.eq(buffer.kind(), int(Kind.HEAP))):
        emit.set_words(buffer.record, buffers.POINTER_FOR_C, 0)


@support(POINTER, i64)
def end_call(emit: PointerEmitter, context: SSAValue, keep_live: Num) -> None:
    """Free what the call still holds. With `keep_live`, its buffers outlive it."""

    def visit(record: SSAValue) -> Values:
        block, following = (
            emit.pointer_word(record, k) for k in (buffers.POINTER_FOR_C, buffers.NEXT)
        )

        def free() -> None:
            emit.call("free", block)
            emit.call("free", record)

        drop = fn.any_of(fn.eq(keep_live, 0), emit.is_null(block))
        emit.branch(drop, free, lambda: emit.set_words(record, buffers.OWNER, 0))
        return [following]

    first = emit.pointer_word(context, buffers.RECORDS)
    emit.loop_while(lambda record: fn.negation(emit.is_null(record)), visit, [first])


@support(POINTER, i64, result=i64)
def stack_has_room(emit: PointerEmitter, context: SSAValue, size: Num) -> Num:
    new_top = emit.address(emit.value(llvm.StackSaveOp, (), POINTER)) - size

    def ask_system() -> Values:
        with emit.when(fn.eq(emit.word(context, buffers.STACK_LIMIT), 0)):
            attributes, answer = emit.slot(_PTHREAD_ATTR_BYTES), emit.slot_of(0, 0)
            thread = emit.call("pthread_self", result=i64)
            status = emit.call("pthread_getattr_np", thread, attributes, result=i32)
            with emit.when(fn.eq(emit.number(status), 0)):
                emit.call(
                    "pthread_attr_getstack", attributes, answer, emit.at(answer, WORD), result=i32
                )
                emit.call("pthread_attr_destroy", attributes, result=i32)
            spare = 2 * _STACK_RESERVE + fn.floordiv(emit.word(answer, 1, 0), 16)
            emit.set_words(context, buffers.STACK_LIMIT, emit.word(answer, 0) + spare)
        return [emit.integer(fn.le(emit.word(context, buffers.STACK_LIMIT), new_top))]

    shallow = fn.le(emit.address(context) - _STACK_RESERVE, new_top)
    return emit.number(emit.branch(shallow, lambda: [emit.integer(1)], ask_system)[0])


@support(POINTER)
def abort_with_message(emit: PointerEmitter, context: SSAValue) -> None:
    emit.call("fflush", emit.null(), result=i32)
    message = emit.at(context, buffers.MESSAGE * WORD)
    emit.call("dprintf", emit.integer(2, i32), emit.text("%s\n"), message, result=i32, fixed=2)
    emit.call("abort")
