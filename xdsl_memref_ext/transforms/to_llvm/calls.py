"""MLIR's two calling conventions, and the patterns for calls and returns.

The plain one passes each part of a descriptor as an argument, and returns several results as a
struct. The C interface passes a pointer to each descriptor, and returns a struct through a first
argument. In both, a returned unranked descriptor is on the heap, and the caller frees it.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

from xdsl.dialects import func, llvm
from xdsl.dialects.builtin import FunctionType, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType
from xdsl_memref_ext.transforms.checks.check_op import CHECK, IS_LIVE, calls
from xdsl_memref_ext.transforms.llvm_types import POINTER, llvm_type, struct_of
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols, has_body, referenced_name
from xdsl_memref_ext.transforms.pointer_emitter import WITH_CONTEXT, Operand, PointerEmitter
from xdsl_memref_ext.transforms.to_llvm.allocations import check_outlives
from xdsl_memref_ext.transforms.to_llvm.buffers import Buffer
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    Descriptor,
    Lowered,
    Unranked,
    allocated_of,
    copied,
    descriptor_bytes,
    pack,
    part_types,
    parts,
    unpack,
    with_allocated,
)
from xdsl_memref_ext.transforms.to_llvm.lowering import Lowering, Pattern
from xdsl_memref_ext.transforms.to_llvm.names import C_INTERFACE
from xdsl_memref_ext.transforms.to_llvm.support import malloc


def plain_inputs(signature: FunctionType) -> list[Attribute]:
    return [part for value_type in signature.inputs for part in part_types(value_type)]


def packed_type(outputs: Sequence[Attribute]) -> Attribute | None:
    types = [llvm_type(output) for output in outputs]
    return struct_of(types) if len(types) > 1 else next(iter(types), None)


def returns_struct(outputs: Sequence[Attribute]) -> bool:
    return isinstance(packed_type(outputs), llvm.LLVMStructType)


def pack_results(
    emit: PointerEmitter, outputs: Sequence[Attribute], values: Sequence[Lowered]
) -> list[SSAValue]:
    """The operands of a `llvm.return`."""
    packed: list[SSAValue] = []
    for output, value in zip(outputs, values):
        if isinstance(value, Unranked):
            value = copied(emit, value, malloc(emit, descriptor_bytes(value.rank)))
        packed.append(pack(emit, output, value))
    return [emit.aggregate(cast(Any, packed_type(outputs)), packed)] if len(packed) > 1 else packed


def unpack_results(
    emit: PointerEmitter, outputs: Sequence[Attribute], packed: SSAValue
) -> list[Lowered]:
    values: list[Lowered] = []
    for position, output in enumerate(outputs):
        field = emit.extract(packed, llvm_type(output), position) if len(outputs) > 1 else packed
        values.append(value := unpack(emit, output, field))
        if isinstance(value, Unranked):
            values[-1] = copied(emit, value)
            emit.call("free", value.pointer)
    return values


def call_plain(
    emit: PointerEmitter,
    callee: str | SSAValue,
    arguments: Sequence[Lowered],
    outputs: Sequence[Attribute],
) -> SSAValue:
    operands = [part for argument in arguments for part in parts(argument)]
    marks = () if isinstance(callee, str) else (WITH_CONTEXT,)
    return emit.call(callee, *operands, result=packed_type(outputs), marks=marks)


def _call_c_interface(
    emit: PointerEmitter, name: str, arguments: Sequence[Lowered], outputs: Sequence[Attribute]
) -> SSAValue:
    operands: list[Operand] = [
        argument if isinstance(argument, SSAValue) else emit.slot_of(*parts(argument))
        for argument in arguments
    ]
    result: Any = packed_type(outputs)
    if not returns_struct(outputs):
        return emit.call(C_INTERFACE + name, *operands, result=result)
    memory = emit.slot(1, element=result)
    emit.call(C_INTERFACE + name, memory, *operands)
    return emit.load(memory, result)


def for_c(emit: PointerEmitter, value: Lowered) -> Lowered:
    """`value` with a real pointer in place of its handle."""
    if isinstance(value, SSAValue):
        return value
    return with_allocated(emit, value, Buffer(emit, allocated_of(emit, value)).pointer_for_c())


def has_c_interface(function: Operation) -> bool:
    return "llvm.emit_c_interface" in function.attributes


def _call(lower: Lowering, op: Operation) -> Sequence[Lowered] | None:
    emit, program, name = lower.emit, lower.program, referenced_name(op) or ""
    arguments = [lower[operand] for operand in op.operands]
    if calls(op, IS_LIVE):
        return [emit.condition(Buffer(emit, allocated_of(emit, arguments[0])).is_live())]
    call = call_plain
    if program.is_external(name):
        arguments = [for_c(emit, value) for value in arguments] if program.tracked else arguments
        call = _call_c_interface if has_c_interface(program.sources[name]) else call
    return unpack_results(
        emit, op.result_types, call(emit, program.names[name], arguments, op.result_types)
    )


def is_check(op: Operation) -> bool:
    return calls(op, CHECK)


def _call_indirect(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, (callee, *arguments) = lower.emit, op.operands
    packed = call_plain(
        emit, emit.retyped(callee, POINTER), [lower[a] for a in arguments], op.result_types
    )
    return unpack_results(emit, op.result_types, packed)


def wrap_external_constants(symbols: ModuleSymbols) -> None:
    """Function values all have our convention, so an external one needs a function round it."""

    def wrapper(constant: Any, name: str) -> Operation:
        signature, callee = constant.results[0].type, constant.properties["value"]
        block = Block(arg_types=signature.inputs)
        call = func.CallOp(callee, block.args, signature.outputs.data)
        block.add_ops([call, func.ReturnOp(*call.results)])
        function = func.FuncOp(name, signature, Region(block), "private")
        function.location = constant.location
        for op in block.ops:
            op.location = constant.location
        return function

    for op in [op for op in symbols.module.walk() if op.name == "func.constant"]:
        if not has_body(symbols.ops[name := referenced_name(op, "value") or ""]):
            name = symbols.ensure_numbered("external", name, partial(wrapper, op))
            op.properties["value"] = SymbolRefAttr(name)


def _function_constant(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, name = lower.emit, referenced_name(op, "value") or ""
    return [emit.retyped(emit.symbol_address(lower.program.names[name]), op.results[0].type)]


def _return(lower: Lowering, op: Operation) -> None:
    values = [lower[operand] for operand in op.operands]
    for operand, value in zip(op.operands, values):
        if isinstance(operand.type, AnyMemRefType):
            check_outlives(lower, op, cast(Descriptor, value))
    lower.emit.create(llvm.ReturnOp, pack_results(lower.emit, op.operand_types, values))


CALL_PATTERNS: dict[str, Pattern] = {
    "func.call": _call,
    "func.call_indirect": _call_indirect,
    "func.constant": _function_constant,
    "func.return": _return,
}
