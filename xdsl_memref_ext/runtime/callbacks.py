"""External functions that Python implements."""

import ctypes
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import FunctionType, MemRefType
from xdsl.ir import Attribute

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, allocated_view, has_identity_layout
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.layout.requirements import Requirement, has_sizes
from xdsl_memref_ext.layout.view import dense
from xdsl_memref_ext.runtime import cpython
from xdsl_memref_ext.runtime.arguments import adapted
from xdsl_memref_ext.runtime.frames import Frame, NativeMemRef, known_element, scalar_bytes
from xdsl_memref_ext.runtime.linker import support_code
from xdsl_memref_ext.runtime.ownership import kind_of, lasting_array, record_of
from xdsl_memref_ext.transforms.checks.check_op import emit_check
from xdsl_memref_ext.transforms.module_symbols import PREFIX, ModuleSymbols
from xdsl_memref_ext.transforms.pointer_emitter import Operand, PointerEmitter, define_function
from xdsl_memref_ext.transforms.to_llvm import buffers, support
from xdsl_memref_ext.transforms.to_llvm.buffers import Kind
from xdsl_memref_ext.transforms.to_llvm.calls import pack_results, plain_inputs
from xdsl_memref_ext.transforms.to_llvm.descriptors import from_arguments

_ALLOCATE = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 4)


def check_python_returned(emit: PointerEmitter, returned: Num) -> None:
    """If Python raised, the call fails with its exception in place of this message."""
    emit_check(emit, emit.symbols, "", Requirement(returned, "Python raised an exception"))


def can_return(kind: Attribute) -> bool:
    return not isinstance(kind, AnyMemRefType) or (
        isinstance(kind, MemRefType) and has_identity_layout(kind)
    )


class Callback:
    """Calls `function` with the arguments in a frame, and writes its results after them."""

    def __init__(self, name: str, function: Callable[..., Any], signature: FunctionType) -> None:
        self.name, self.function, self.signature = name, function, signature
        self.frame = Frame([*signature.inputs, *signature.outputs])

    def define(self, symbols: ModuleSymbols, name: str) -> str:
        """Give `name` a body that calls this object. Returns the symbol to bind it to."""
        symbol, signature = f"{PREFIX}callback.{name}", self.signature

        def body(emit: PointerEmitter, *given: Any) -> Operand | None:
            memory = emit.slot(self.frame.size)
            arguments = from_arguments(
                emit, signature.inputs.data, [emit.operand(part) for part in given]
            )
            self.frame.emit_store(emit, memory, arguments)
            returned = cpython.call_python(
                emit, emit.symbol_address(symbol), emit.context(), memory
            )
            check_python_returned(emit, fn.ne(returned, 0))
            results = self.frame.emit_load(emit, memory, len(arguments))
            return next(iter(pack_results(emit, signature.outputs.data, results)), None)

        define_function(symbols, name, plain_inputs(signature), body, exported=False, marks=())
        return symbol

    def __call__(self, context: int, memory: int) -> None:
        count, outputs = len(self.signature.inputs), self.signature.outputs.data
        returned = self.function(*self.frame.read(memory, count))
        results: Any = [returned][: len(outputs)] if len(outputs) < 2 else returned
        if not isinstance(results, Sequence) or len(results) != len(outputs):
            raise TypeError(
                f"the Python function for @{self.name} must return {len(outputs)} values"
            )
        for kind, offset, result in zip(outputs, self.frame.offsets[count:], results):
            try:
                data = (
                    _copy_in(context, kind, result)
                    if isinstance(kind, MemRefType)
                    else scalar_bytes(kind, result)
                )
            except (TypeError, ValueError) as error:
                raise type(error)(
                    f"the result of the Python function for @{self.name} {error}"
                ) from None
            ctypes.memmove(memory + offset, data, len(data))


def _copy_in(context: int, memref: MemRefType, value: Any) -> bytes:
    """The descriptor of a copy of `value` that belongs to the running call."""
    array = adapted(memref, np.asarray(value))
    view = dense(array.shape)
    claimed = allocated_view(memref, view.sizes, ()).sizes
    differs = any(need.condition == 0 for need in has_sizes(view.sizes, claimed))
    if array.ndim != memref.get_num_dims() or differs:
        raise ValueError(f"has the shape {array.shape}, which does not fit {memref}")
    element = known_element(memref)
    if array.dtype.kind not in element.kinds or array.itemsize != element.dtype.itemsize:
        raise TypeError(f"has the dtype {array.dtype}, but {memref} needs {element.dtype}")
    name = support.allocate.name
    if not (handle := _ALLOCATE(support_code(name)[name])(context, array.nbytes, CACHE_LINE)):
        raise MemoryError
    first = record_of(NativeMemRef(memref, handle, 0, view))[buffers.FIRST]
    target = NativeMemRef(memref, handle, first, view).items(writable=True)
    target.view(array.dtype.newbyteorder("="))[...] = array
    return np.array([handle, first, *view.fields], np.int64).tobytes()


def on_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function`, given an array for each memref.

    It may keep an array, so memory that the module owns is lent as a copy, and written back.
    """

    def call(*values: Any) -> Any:
        arguments, lent = list(values), []
        for position, value in enumerate(values):
            if isinstance(value, NativeMemRef) and kind_of(value) == Kind.ARGUMENT:
                arguments[position] = lasting_array(value, None)
            elif isinstance(value, NativeMemRef):
                arguments[position] = copy = value.array().copy()
                copy.flags.writeable = kind_of(value) != Kind.CONSTANT
                lent.append((value, copy, copy.tobytes()))
        result = function(*arguments)
        for memref, copy, before in lent:
            if copy.tobytes() != before:
                memref.array(writable=True)[...] = copy
        return result

    return call
