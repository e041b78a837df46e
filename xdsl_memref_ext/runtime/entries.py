"""The native code through which Python calls a function. Functions of one signature share it.

An entry is a `METH_FASTCALL` function. Its `self` is a `Function`, whose bytes hold the address to
call. It takes arrays, `int`s and `float`s itself, and hands any other call to `self.adapt`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast
from weakref import WeakValueDictionary

from xdsl.dialects import arith
from xdsl.dialects.builtin import MemRefType, f32, f64, i1, i64
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, type_view, unknown_view, view_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import INT64_MAX, Num
from xdsl_memref_ext.layout.requirements import conforms
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_RANK
from xdsl_memref_ext.runtime import cpython
from xdsl_memref_ext.runtime.cpython import BYTES_DATA, Refusal, call_method
from xdsl_memref_ext.runtime.dtypes import integer_range
from xdsl_memref_ext.runtime.frames import Frame, known_element
from xdsl_memref_ext.runtime.linker import QUICK_HOST, Code, new_module, python_constant
from xdsl_memref_ext.transforms.llvm_types import POINTER, llvm_type
from xdsl_memref_ext.transforms.module_symbols import PREFIX
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter, define_function
from xdsl_memref_ext.transforms.to_llvm import buffers, support
from xdsl_memref_ext.transforms.to_llvm.calls import call_plain, unpack_results
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    Lowered,
    Ranked,
    Unranked,
    descriptor_bytes,
    load_value,
)

ENTRY = PREFIX + "entry"


class Packed(bytes):
    """A scalar argument that Python has checked, as the bytes of its type."""


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Attribute, ...]
    outputs: tuple[Attribute, ...]
    written: tuple[bool, ...]
    keeps_buffers: bool
    keeps_buffers_on_failure: bool


def _read_array(
    emit: PointerEmitter, memref: AnyMemRefType, written: bool, array: SSAValue
) -> tuple[Num, Lowered]:
    element = known_element(memref)
    rank = memref.get_num_dims() if isinstance(memref, MemRefType) else -1
    size, alignment = element.dtype.itemsize, (element.lanes or element.dtype).alignment
    descriptor = emit.slot(descriptor_bytes(MAX_RANK if rank < 0 else rank))
    record = emit.slot(buffers.RECORD_BYTES)
    emit.clear(descriptor, descriptor_bytes(max(rank, 0)))
    wanted = cpython.kind_mask(element.kinds), size, alignment, rank, int(written)
    status = cpython.read_array(emit, array, descriptor, record, *wanted)
    if not isinstance(memref, MemRefType):
        return status, Unranked(status, descriptor)
    found: Ranked = load_value(emit, view_type(unknown_view(rank), memref), descriptor)
    claimed = type_view(memref, found.view)
    moved = View(claimed.offset, found.view.sizes, found.view.strides)
    fits = fn.all_of(*(need.condition for need in conforms(moved, claimed)))
    aligned = emit.at(found.aligned, (found.view.offset - claimed.offset) * size)
    status = fn.select(fn.any_of(fn.lt(status, 0), fits), status, int(Refusal.LAYOUT))
    return status, Ranked(found.allocated, aligned, claimed)


def _read_scalar(emit: PointerEmitter, kind: Attribute, value: SSAValue) -> tuple[Num, Lowered]:
    stored = llvm_type(kind)

    def packed() -> Values:
        return [emit.condition(1), emit.load(emit.at(value, BYTES_DATA), stored, 1)]

    def integer() -> Values:
        overflow, allowed = emit.slot_of(0), cast(range, integer_range(kind))
        number = emit.number(emit.call("PyLong_AsLongLongAndOverflow", value, overflow, result=i64))
        inside = fn.le(allowed.start, number), fn.le(number, min(allowed[-1], INT64_MAX))
        return [
            emit.condition(fn.all_of(fn.eq(emit.word(overflow, 0), 0), *inside)),
            emit.integer(number, stored),
        ]

    def real() -> Values:
        number = emit.call("PyFloat_AsDouble", value, result=f64)
        return [
            emit.condition(1),
            number if kind == f64 else emit.value(arith.TruncFOp, [number], kind),
        ]

    def other() -> Values:
        is_packed = cpython.has_type(emit, value, Packed)
        return emit.branch(is_packed, packed, lambda: [emit.condition(0), emit.undefined(stored)])

    if kind in (f32, f64):
        fits, result = emit.branch(cpython.has_type(emit, value, float), real, other)
    elif _is_small_integer(kind):
        fits, result = emit.branch(cpython.has_type(emit, value, int), integer, other)
    else:
        fits, result = other()
    return emit.number(fits) - 1, result


def _is_small_integer(kind: Attribute) -> bool:
    allowed = integer_range(kind)
    return allowed is not None and allowed[-1] <= INT64_MAX


def _python_results(
    emit: PointerEmitter, function: SSAValue, outputs: Sequence[Attribute], values: Sequence[Any]
) -> SSAValue:
    if not all(kind in (f32, f64) or _is_small_integer(kind) for kind in outputs):
        frame = Frame(outputs)
        frame.emit_store(emit, memory := emit.slot(frame.size), values)
        return call_method(emit, function, "results", memory)
    letters, words = "", []
    for kind, value in zip(outputs, values):
        value = emit.operand(value)
        if kind == i1:
            true, false = python_constant(emit, True), python_constant(emit, False)
            letter, value = "O", emit.select(value, true, false)
        elif (allowed := integer_range(kind)) is not None:
            letter, value = "L", emit.convert(value, i64) if allowed.start else emit.unsigned(value)
        else:
            letter, value = "d", value if kind == f64 else emit.value(arith.ExtFOp, [value], f64)
        letters += letter
        words.append(value)
    return emit.call("Py_BuildValue", emit.text(letters), *words, result=POINTER, fixed=1)


def _run(
    emit: PointerEmitter, signature: Signature, function: SSAValue, arguments: Sequence[Lowered]
) -> Values:
    context, target = emit.context(), emit.load(emit.at(function, BYTES_DATA), POINTER)
    thread = emit.call("PyEval_SaveThread", result=POINTER)
    packed = call_plain(emit, target, arguments, signature.outputs)
    emit.call("PyEval_RestoreThread", thread)

    def end(result: SSAValue, keep_buffers: bool) -> Values:
        with emit.when(fn.ne(emit.word(context, buffers.RECORDS), 0)):
            support.end_call(emit, context, int(keep_buffers))
        return [result]

    def succeed() -> Values:
        results = unpack_results(emit, signature.outputs, packed)
        return end(
            _python_results(emit, function, signature.outputs, results), signature.keeps_buffers
        )

    def fail() -> Values:
        with emit.when(fn.negation(cpython.has_error(emit))):
            call_method(emit, function, "fail", emit.at(context, buffers.MESSAGE * WORD))
        return end(emit.null(), signature.keeps_buffers_on_failure)

    return emit.branch(fn.eq(emit.word(context, buffers.FAILED), 0), succeed, fail)


_entries: WeakValueDictionary[Signature, Code] = WeakValueDictionary()


@lru_cache(maxsize=16)
def entry_for(signature: Signature) -> Code:
    """An entry lasts while a function has it, or it is among the most recent."""
    entry = _entries[signature] = _entries.get(signature) or _compile_entry(signature)
    return entry


def _compile_entry(signature: Signature) -> Code:
    def body(
        emit: PointerEmitter, function: SSAValue, given: SSAValue, count: Num, keywords: SSAValue
    ) -> SSAValue:
        def adapt(*statuses: Num) -> Values:
            return [call_method(emit, function, "adapt", given, count, keywords, *statuses)]

        def read() -> Values:
            statuses: list[Num] = []
            arguments: list[Lowered] = []
            for position, (kind, written) in enumerate(zip(signature.inputs, signature.written)):
                value = emit.pointer_word(given, position)
                if isinstance(kind, AnyMemRefType):
                    status, argument = _read_array(emit, kind, written, value)
                else:
                    status, argument = _read_scalar(emit, kind, value)
                statuses.append(emit.number(emit.integer(status)))
                arguments.append(argument)
            all_fit = fn.all_of(*(fn.le(0, status) for status in statuses))
            return emit.branch(
                all_fit,
                lambda: _run(emit, signature, function, arguments),
                lambda: adapt(*statuses),
            )

        is_plain = fn.all_of(fn.eq(count, len(signature.inputs)), emit.is_null(keywords))
        return emit.branch(is_plain, read, adapt)[0]

    symbols = new_module()
    define_function(symbols, ENTRY, [POINTER, POINTER, i64, POINTER], body)
    return Code(symbols.module, [ENTRY], level=None, machine=QUICK_HOST)
