"""The functions through which C calls a public function."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, FunctionType, TensorType, i64
from xdsl.ir import Attribute, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, element_bytes
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.transforms.llvm_types import POINTER, llvm_type
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols, has_body
from xdsl_memref_ext.transforms.pointer_emitter import (
    CONTEXT,
    WORD,
    Operand,
    PointerEmitter,
    define_function,
)
from xdsl_memref_ext.transforms.to_llvm import any_rank, buffers, support
from xdsl_memref_ext.transforms.to_llvm.calls import (
    call_plain,
    for_c,
    pack_results,
    plain_inputs,
    returns_struct,
    unpack_results,
)
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    Descriptor,
    Lowered,
    Ranked,
    aligned_of,
    allocated_of,
    from_arguments,
    load_value,
    with_allocated,
)
from xdsl_memref_ext.transforms.to_llvm.lowering import Program
from xdsl_memref_ext.transforms.to_llvm.names import c_interface_name


def _tracked(emit: PointerEmitter, memref: AnyMemRefType, value: Descriptor) -> Descriptor:
    """The buffer of an argument runs from its base pointer to the last byte of the view."""
    if isinstance(value, Ranked):
        count, (low, high) = value.view.count, value.view.span()
    else:
        count, low, high = any_rank.measure(emit, value)
    size, low = element_bytes(memref.element_type) or 1, fn.minimum(low, 0)
    first = emit.at(aligned_of(emit, value), low * size)
    length = fn.select(fn.eq(count, 0), 0, (high - low + 1) * size)
    record, kind = emit.slot(buffers.RECORD_BYTES), buffers.Kind.ARGUMENT
    handle = buffers.fill_record(emit, record, kind, first, length, for_c=allocated_of(emit, value))
    return with_allocated(emit, value, handle)


def _run(
    emit: PointerEmitter, program: Program, name: str, arguments: Sequence[Any]
) -> SSAValue | None:
    """Call the function, and give its packed results. A failed check ends the process."""
    signature = program.signature(name)
    outputs = signature.outputs.data
    emit.assume_no_overflow = True
    if program.tracked:
        arguments = [
            _tracked(emit, kind, value) if isinstance(kind, AnyMemRefType) else value
            for kind, value in zip(signature.inputs, arguments)
        ]
    packed = call_plain(emit, program.names[name], arguments, outputs)
    if program.may_fail:
        with emit.when(fn.ne(emit.word(emit.context(), buffers.FAILED), 0)):
            support.abort_with_message(emit, emit.context())
    if not program.tracked:
        return packed
    results = unpack_results(emit, outputs, packed)
    returned = pack_results(emit, outputs, [for_c(emit, result) for result in results])
    for result in results:
        if not isinstance(result, SSAValue):
            support.give_away(emit, allocated_of(emit, result))
    support.end_call(emit, emit.context(), int(program.keeps_buffers))
    # Where MLIR finishes the lowering, the next call gets the same context.
    emit.clear(emit.context(), buffers.MESSAGE * WORD)
    return next(iter(returned), None)


def c_interface_inputs(signature: FunctionType) -> list[Attribute]:
    inputs = [
        POINTER if isinstance(kind, AnyMemRefType) else llvm_type(kind) for kind in signature.inputs
    ]
    return [POINTER, *inputs] if returns_struct(signature.outputs.data) else inputs


def define_c_interface(program: Program, name: str) -> None:
    signature = program.signature(name)
    through_pointer = returns_struct(signature.outputs.data)

    def body(emit: PointerEmitter, *given: Any) -> Operand | None:
        arguments: list[Lowered] = [
            load_value(emit, kind, value)
            if isinstance(kind, AnyMemRefType)
            else emit.operand(value)
            for kind, value in zip(signature.inputs, given[through_pointer:])
        ]
        packed = _run(emit, program, name, arguments)
        if not through_pointer or packed is None:
            return packed
        emit.store(packed, given[0], 1)
        return None

    define_function(program.symbols, c_interface_name(name), c_interface_inputs(signature), body)


def define_plain_entry(program: Program, name: str) -> None:
    """Export the plain convention under `name`."""
    signature = program.signature(name)

    def body(emit: PointerEmitter, *given: Any) -> Operand | None:
        arguments = from_arguments(
            emit, signature.inputs.data, [emit.operand(part) for part in given]
        )
        return _run(emit, program, name, arguments)

    define_function(program.symbols, name, plain_inputs(signature), body)


def define_shared_context(symbols: ModuleSymbols) -> None:
    """Give all calls one context, for tools that do not know how our backend passes it."""
    if CONTEXT not in symbols.ops or has_body(symbols.ops[CONTEXT]):
        return
    name, count = f"{CONTEXT}.shared", buffers.CONTEXT_BYTES // WORD
    words = llvm.LLVMArrayType(count, i64)
    zeros = DenseIntOrFPElementsAttr.from_list(TensorType(i64, [count]), [0])
    symbols.ensure(name, lambda: llvm.GlobalOp(words, name, "internal", value=zeros, alignment=16))
    Rewriter.erase_op(symbols.ops.pop(CONTEXT))
    define_function(symbols, CONTEXT, [], lambda emit: emit.symbol_address(name), exported=False)
