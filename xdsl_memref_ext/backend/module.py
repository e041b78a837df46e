"""A lowered module as the text of LLVM IR."""

from collections import defaultdict
from collections.abc import Collection
from math import prod
from typing import Any, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    DenseResourceAttr,
    FloatAttr,
    IntegerAttr,
    ModuleOp,
    StringAttr,
    VectorType,
)
from xdsl.ir import Operation

from xdsl_memref_ext.backend.function import METADATA, FunctionWriter
from xdsl_memref_ext.backend.literals import (
    Unsupported,
    global_name,
    quoted,
    text_bytes,
    type_text,
)
from xdsl_memref_ext.dialects.memref_types import element_bytes
from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.errors import CompileError, error_at
from xdsl_memref_ext.limits import MAX_GLOBAL_BYTES
from xdsl_memref_ext.syntax.constants import constant_bytes
from xdsl_memref_ext.transforms.channels import reachable
from xdsl_memref_ext.transforms.checks.check_op import CHECK
from xdsl_memref_ext.transforms.module_symbols import has_body, referenced_name
from xdsl_memref_ext.transforms.pointer_emitter import C_ABI, CONTEXT, WITH_CONTEXT


def _contextual(functions: dict[str, Operation], entries: Collection[str]) -> set[str]:
    """The functions that take a context: those that use one, and all that call them."""
    callers: dict[str, list[str]] = defaultdict(list)
    pending = list(entries)
    eligible = {name for name, function in functions.items() if C_ABI not in function.attributes}
    for name, function in functions.items():
        for op in function.walk():
            if op.name in ("func.call", "cf.assert") or WITH_CONTEXT in op.attributes:
                pending.append(name)
            elif op.name == "llvm.call" and name in eligible:
                callers[referenced_name(op) or ""].append(name)
            elif op.name == "llvm.mlir.addressof":
                pending.append(referenced_name(op, "global_name") or "")
    return reachable(eligible.intersection(pending + callers[CONTEXT]), callers)


def _bytes_of(kind: Any) -> int:
    if isinstance(kind, llvm.LLVMArrayType):
        return kind.size.data * _bytes_of(kind.type)
    if isinstance(kind, llvm.LLVMStructType):
        return sum(map(_bytes_of, kind.types))
    type_text(kind)
    return element_bytes(kind) or 8


def global_data(op: Any) -> tuple[bytes, int]:
    """Bytes, and how often the global repeats them."""
    try:
        size = _bytes_of(op.global_type)
        if has_body(op):
            raise Unsupported("it has an initializer region")
        if op.value is None:
            return b"\0", size
        if isinstance(op.value, IntegerAttr | FloatAttr) and op.value.type == op.global_type:
            return op.global_type.pack([op.value.value.data]).ljust(size, b"\0"), 1
        if isinstance(op.value, StringAttr):
            return text_bytes(op.value.data), 1
        if not isinstance(op.value, DenseIntOrFPElementsAttr | DenseResourceAttr):
            raise Unsupported(f"the initial value {op.value} is not supported")
        data, is_splat = constant_bytes(op.value)
        count = prod(op.value.type.get_shape())
        if (
            isinstance(cast(Any, op.value.type).element_type, VectorType)
            or len(data) * (count if is_splat else 1) != size
        ):
            raise Unsupported("its elements have an unusual size")
    except (Unsupported, CompileError) as reason:
        raise error_at(op, f"cannot be lowered to LLVM: {reason}") from None
    return data, count if is_splat else 1


def is_declaration(op: Any) -> bool:
    return (
        op.value is None
        and op.linkage.linkage.data == "external"
        and "alignment" not in op.properties
    )


def _global_text(op: Any) -> str:
    name = global_name(op.sym_name.data)
    if is_declaration(op):
        return f"{name} = external global i8"
    data, repeats = global_data(op)
    size = len(data) * repeats
    if size > MAX_GLOBAL_BYTES:
        raise error_at(op, f"has {size} bytes, but object code has room for {MAX_GLOBAL_BYTES}")
    if not any(data):
        contents = f"[{size} x i8] zeroinitializer"
    elif repeats > 1:
        word = f"i{8 * len(data)}"
        contents = f"<{repeats} x {word}> splat ({word} {int.from_bytes(data, 'little')})"
    else:
        contents = f"[{size} x i8] c{quoted(data)}"
    linkage = op.linkage.linkage.data.replace("external", "")
    kind, alignment = (
        "constant" if op.constant else "global",
        op.alignment.value.data if op.alignment else 1,
    )
    return f"{name} = {linkage} {kind} {contents}, align {alignment}"


def module_text(module: ModuleOp, entries: Collection[str] = ()) -> str:
    """The functions in `entries` are exported, and take a context whether or not they use it."""
    functions: dict[str, Operation] = {}
    declarations: dict[str, str] = {}
    for op in module.ops:
        name = symbol_name(op) or ""
        if op.name == "llvm.mlir.global":
            declarations[global_name(name)] = _global_text(op)
        elif op.name == "llvm.func":
            if has_body(op) and name != CONTEXT:
                functions[name] = op
                declarations[global_name(name)] = ""
        elif not name.startswith(CHECK):
            raise error_at(op, "cannot be lowered to LLVM: it is outside a function")
    contextual = _contextual(functions, entries)
    bodies: list[str] = []
    for name, function in functions.items():
        try:
            writer = FunctionWriter(function, declarations, contextual)
            bodies.append(writer.text(exported=name in entries))
        except Unsupported as reason:
            raise error_at(function, f"cannot be lowered to LLVM: {reason}") from None
    return "\n".join([*bodies, *filter(None, declarations.values()), *METADATA, ""])
