"""Native functions that read Python objects and call Python."""

from enum import IntEnum
from typing import Any

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import i8, i32, i64
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.runtime.linker import python_constant
from xdsl_memref_ext.transforms.llvm_types import POINTER
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import WORD, Operand, PointerEmitter
from xdsl_memref_ext.transforms.to_llvm import any_rank, buffers
from xdsl_memref_ext.transforms.to_llvm.descriptors import OFFSET, SIZES, Unranked
from xdsl_memref_ext.transforms.to_llvm.support import support

# Byte offsets in objects, from the stable layouts of CPython and NumPy 2.
_HEAD = object.__basicsize__
_TYPE = _HEAD - WORD
BYTES_DATA = bytes.__basicsize__ - 1
_DATA, _RANK, _SHAPE, _STRIDES, _, _DTYPE, _FLAGS = range(_HEAD, _HEAD + 7 * WORD, WORD)
_KIND, _BYTE_ORDER, _ITEM_SIZE = _HEAD + 8, _HEAD + 10, _HEAD + 24
_WRITEABLE = 0x400


class Refusal(IntEnum):
    """Why an argument does not fit."""

    TYPE = -1
    DTYPE = -2
    BYTE_ORDER = -3
    RANK = -4
    READ_ONLY = -5
    ALIGNMENT = -6
    STRIDE = -7
    SIZE = -8
    LAYOUT = -9


def kind_mask(kinds: str) -> int:
    return sum(1 << ord(kind) % 64 for kind in kinds)


def _field(emit: PointerEmitter, owner: SSAValue, offset: int, kind: Attribute = i64) -> Any:
    value = emit.load(emit.at(owner, offset), kind, 1)
    return value if kind == POINTER else emit.number(value)


def has_type(emit: PointerEmitter, value: SSAValue, exact: type) -> Num:
    return fn.eq(_field(emit, value, _TYPE), emit.address(python_constant(emit, exact)))


def has_error(emit: PointerEmitter) -> Num:
    return fn.negation(emit.is_null(emit.call("PyErr_Occurred", result=POINTER)))


def call_method(emit: PointerEmitter, owner: SSAValue, name: str, *words: Operand) -> SSAValue:
    """The method gets each of `words` as an `int`."""
    names = emit.text(name), emit.text("L" * len(words))
    return emit.call("PyObject_CallMethod", owner, *names, *words, result=POINTER, fixed=3)


@support(POINTER, POINTER, POINTER, result=i64)
def call_python(
    emit: PointerEmitter, function: SSAValue, context: SSAValue, memory: SSAValue
) -> Num:
    """Take the GIL and call `function(context, memory)`. Gives 0 if it raised."""
    state = emit.call("PyGILState_Ensure", result=i32)
    result = emit.call(
        "PyObject_CallFunction", function, emit.text("LL"), context, memory, result=POINTER, fixed=2
    )
    emit.call("Py_DecRef", result)
    emit.call("PyGILState_Release", state)
    return fn.negation(emit.is_null(result))


def _unless(emit: PointerEmitter, faults: dict[Refusal, Num], then: Any) -> Values:
    reason: Num = 0
    for refusal, condition in reversed(faults.items()):
        reason = fn.select(condition, int(refusal), reason)
    return emit.branch(fn.any_of(*faults.values()), lambda: [emit.integer(reason)], then)


@support(POINTER, POINTER, POINTER, i64, i64, i64, i64, i64, result=i64)
def read_array(
    emit: PointerEmitter,
    array: SSAValue,
    descriptor: SSAValue,
    record: SSAValue,
    kinds: Num,
    size: Num,
    alignment: Num,
    wanted_rank: Num,
    is_written: Num,
) -> SSAValue:
    """Describe an array from its lowest address. Gives its rank or a `Refusal`."""
    emit.assume_no_overflow = True

    def has_bits(number: Num, mask: Num) -> Num:
        return fn.ne(buffers.bitwise(emit, arith.AndIOp, number, mask), 0)

    def check_header() -> Values:
        dtype, rank = _field(emit, array, _DTYPE, POINTER), _field(emit, array, _RANK, i32)
        kind = buffers.bitwise(emit, arith.ShLIOp, 1, fn.mod(_field(emit, dtype, _KIND, i8), 64))
        writable = has_bits(_field(emit, array, _FLAGS, i32), _WRITEABLE)
        faults = {
            Refusal.DTYPE: fn.any_of(
                fn.negation(has_bits(kind, kinds)), fn.ne(_field(emit, dtype, _ITEM_SIZE), size)
            ),
            Refusal.BYTE_ORDER: fn.eq(_field(emit, dtype, _BYTE_ORDER, i8), ord(">")),
            Refusal.RANK: fn.all_of(fn.le(0, wanted_rank), fn.ne(rank, wanted_rank)),
            Refusal.READ_ONLY: fn.all_of(fn.ne(is_written, 0), fn.negation(writable)),
        }
        return _unless(emit, faults, lambda: describe(rank))

    def describe(rank: Num) -> Values:
        data, shape, strides = (
            _field(emit, array, at, POINTER) for at in (_DATA, _SHAPE, _STRIDES)
        )

        def copy_axis(axis: Num, uneven: Num, largest: Num) -> list[Num]:
            extent, step = emit.word(shape, axis), emit.word(strides, axis)
            emit.set_words(descriptor, SIZES + axis, extent)
            stride = buffers.bitwise(emit, arith.DivSIOp, step, size)
            emit.set_words(descriptor, SIZES + rank + axis, stride)
            return [
                uneven + fn.all_of(fn.lt(1, extent), fn.ne(stride * size, step)),
                fn.maximum(largest, extent),
            ]

        uneven, largest = any_rank.fold_axes(emit, rank, copy_axis, 0, 0)
        emit.set_words(descriptor, OFFSET, 0)
        count, low, high = any_rank.measure(emit, Unranked(rank, descriptor))
        filled = fn.ne(count, 0)
        low, length = fn.select(filled, low, 0), fn.select(filled, high - low + 1, 0)
        first, handle = emit.at(data, low * size), buffers.first_handle(emit, record)
        buffers.fill_record(
            emit, record, buffers.Kind.ARGUMENT, first, length * size, for_c=handle, owner=array
        )
        emit.set_words(descriptor, 0, handle, first, -low)
        faults = {
            Refusal.ALIGNMENT: fn.all_of(filled, has_bits(emit.address(data), alignment - 1)),
            Refusal.STRIDE: fn.all_of(filled, fn.ne(uneven, 0)),
            Refusal.SIZE: fn.lt(MAX_EXTENT, fn.maximum(count, largest)),
        }
        return _unless(emit, faults, lambda: [emit.integer(rank)])

    kinds_of_array = _field(emit, array, _TYPE, POINTER), python_constant(emit, np.ndarray)
    is_array = emit.number(emit.call("PyType_IsSubtype", *kinds_of_array, result=i32))
    return _unless(emit, {Refusal.TYPE: fn.eq(is_array, 0)}, check_header)[0]
