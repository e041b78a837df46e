"""The types of the `llvm` dialect that stand for builtin types."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ComplexType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    UnrankedMemRefType,
    VectorType,
    i64,
)
from xdsl.ir import Attribute

POINTER = llvm.LLVMPointerType()


def struct_of(fields: Sequence[Attribute]) -> Attribute:
    return llvm.LLVMStructType.from_type_list(fields)


def nested_array(shape: Sequence[int], element: Attribute) -> Attribute:
    for size in reversed(shape):
        element = llvm.LLVMArrayType(size, element)
    return element


@lru_cache(maxsize=256)
def llvm_type(builtin: Attribute) -> Attribute:
    """A memref becomes MLIR's descriptor. Types that the dialect accepts stay as they are."""
    if isinstance(builtin, IndexType):
        return i64
    if isinstance(builtin, IntegerType):
        return IntegerType(builtin.bitwidth)
    if isinstance(builtin, ComplexType):
        return struct_of([llvm_type(builtin.element_type)] * 2)
    if isinstance(builtin, VectorType):
        *outer, lanes = builtin.get_shape() or (1,)
        return nested_array(outer, VectorType(cast(Any, llvm_type(builtin.element_type)), [lanes]))
    if isinstance(builtin, MemRefType):
        rank = builtin.get_num_dims()
        return struct_of([POINTER, POINTER, i64, *[nested_array([rank], i64)] * (2 if rank else 0)])
    if isinstance(builtin, UnrankedMemRefType):
        return struct_of([i64, POINTER])
    return POINTER if isinstance(builtin, FunctionType) else builtin


def llvm_signature(function: llvm.LLVMFunctionType) -> FunctionType:
    """A `void` result becomes no results."""
    outputs = [] if isinstance(function.output, llvm.LLVMVoidType) else [function.output]
    return FunctionType.from_lists(function.inputs.data, outputs)
