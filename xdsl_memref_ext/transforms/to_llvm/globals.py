"""Globals: their memory, and the pattern for `memref.get_global`."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    BytesAttr,
    DenseIntOrFPElementsAttr,
    MemRefType,
    TensorType,
    UnitAttr,
    i8,
)
from xdsl.ir import Attribute, Operation

from xdsl_memref_ext.dialects.memref_types import (
    element_bytes,
    has_identity_layout,
    static_part,
    type_view,
)
from xdsl_memref_ext.dialects.view_semantics import result_type
from xdsl_memref_ext.errors import CompileError, error_at
from xdsl_memref_ext.layout.flat import cover
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.limits import MAX_GLOBAL_BYTES
from xdsl_memref_ext.syntax.constants import constant_bytes, is_misprinted
from xdsl_memref_ext.transforms.listing import addresses
from xdsl_memref_ext.transforms.llvm_types import llvm_type, nested_array
from xdsl_memref_ext.transforms.module_symbols import referenced_name
from xdsl_memref_ext.transforms.to_llvm import buffers
from xdsl_memref_ext.transforms.to_llvm.buffers import Kind
from xdsl_memref_ext.transforms.to_llvm.descriptors import Lowered, Ranked
from xdsl_memref_ext.transforms.to_llvm.lowering import (
    Lowering,
    Program,
    alignment_of,
    element_size,
)


def _storage(memref: MemRefType) -> tuple[int, int]:
    """How many elements a global holds before its base pointer, and in all."""
    view: Any = type_view(memref)
    start = 0 if view.count == 0 else min(view.span()[0], 0)
    return -start, cast(int, cover(view, start).count)


def _laid_out(op: Operation, memref: MemRefType, value: Attribute) -> Attribute:
    """The initial value with each element where the layout puts it."""
    (before, count), view = _storage(memref), cast(Any, type_view(memref))
    try:
        data, is_splat = constant_bytes(value)
    except CompileError as reason:
        raise error_at(op, f"cannot be lowered: {reason}") from None
    if data and not is_splat:
        size = len(data) // view.count
        if count * size > MAX_GLOBAL_BYTES:
            raise error_at(op, f"cannot be lowered: its layout spans {count * size} bytes")
        memory = np.zeros(count, f"V{size}")
        places = before + addresses(view, [np.arange(extent) for extent in view.sizes])
        memory[places] = np.frombuffer(data, memory.dtype)
        data = memory.tobytes()
    flat = TensorType(cast(Any, memref.element_type), [count])
    return DenseIntOrFPElementsAttr.new([flat, BytesAttr(data)])


def lower_global(program: Program, op: Operation, name: str, linkage: str) -> Operation:
    memref, value = cast(MemRefType, op.properties["type"]), op.properties.get("initial_value")
    if element_bytes(memref.element_type) is None:
        raise error_at(op, f"cannot be lowered: the elements of '{memref}' have no known size")
    if None in static_part(type_view(memref).fields):
        raise error_at(op, f"cannot be lowered: '{memref}' needs a static offset and strides")
    shape, data = memref.get_shape(), None if isinstance(value, UnitAttr) else value
    if not has_identity_layout(memref):
        shape, data = _storage(memref)[1:], None if data is None else _laid_out(op, memref, data)
    element = memref.element_type
    if isinstance(data, DenseIntOrFPElementsAttr) and is_misprinted(data):
        raw, _ = constant_bytes(data)
        shape, element = [len(raw)], i8
        data = DenseIntOrFPElementsAttr(TensorType(i8, shape), BytesAttr(raw))
    return llvm.GlobalOp(
        nested_array(shape, llvm_type(element)),
        name,
        linkage,
        # Memory that cannot be written would turn a wrong store into a crash.
        constant=op.get_attr_or_prop("constant") is not None and op not in program.written,
        value=data,
        alignment=None if value is None else alignment_of(op, CACHE_LINE),
    )


def get_global_pattern(lower: Lowering, op: Operation) -> Sequence[Lowered]:
    emit, program, source_name = lower.emit, lower.program, referenced_name(op, "name") or ""
    name, memref = program.names[source_name], result_type(op)
    before, size = (count * element_size(op, op.results[0]) for count in _storage(memref))
    allocated = first = emit.symbol_address(name)
    if program.tracked:
        memory = nested_array([buffers.RECORD_BYTES], i8)
        record = program.symbols.ensure_numbered(
            "record", name, lambda fresh: llvm.GlobalOp(memory, fresh, "internal", alignment=8)
        )
        constant = program.sources[source_name].get_attr_or_prop("constant") is not None
        kind = Kind.CONSTANT if constant else Kind.GLOBAL
        allocated = buffers.fill_record(
            emit, emit.symbol_address(record), kind, first, size, for_c=first
        )
    return [Ranked(allocated, emit.at(first, before), type_view(memref))]
