"""Types, constants and names as LLVM IR text."""

import math
import re
import struct
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    ArrayAttr,
    FloatAttr,
    IntegerAttr,
    IntegerType,
    VectorType,
)
from xdsl.ir import Attribute

from xdsl_memref_ext.syntax.constants import constant_bytes
from xdsl_memref_ext.transforms.llvm_types import llvm_type

# LLVM computes on `bfloat` through a library that most systems lack, so we keep its bits.
_NAMED_TYPES = {
    "f16": "half",
    "bf16": "i16",
    "f32": "float",
    "f64": "double",
    "llvm.ptr": "ptr",
    "llvm.void": "void",
}


class Unsupported(Exception):
    """Says why the op that is being written has no translation."""


@lru_cache(maxsize=512)
def type_text(value_type: Attribute) -> str:
    kind = llvm_type(value_type)
    if isinstance(kind, IntegerType) and kind.bitwidth:
        return f"i{kind.bitwidth}"
    if isinstance(kind, VectorType) and not getattr(value_type, "get_num_scalable_dims", int)():
        return f"<{kind.element_count()} x {type_text(kind.element_type)}>"
    if isinstance(kind, llvm.LLVMArrayType):
        return f"[{kind.size.data} x {type_text(kind.type)}]"
    if isinstance(kind, llvm.LLVMStructType):
        return "{" + ", ".join(map(type_text, kind.types)) + "}"
    if kind.name not in _NAMED_TYPES:
        raise Unsupported(f"the type '{value_type}' is not supported")
    return _NAMED_TYPES[kind.name]


def quoted(data: bytes) -> str:
    return '"' + re.sub(rb"[^ !#-\[\]-~]", lambda m: b"\\%02X" % m[0][0], data).decode() + '"'


def text_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def global_name(name: str) -> str:
    return "@" + (
        name if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) else quoted(text_bytes(name))
    )


def scalar_literal(kind: str, data: bytes) -> str:
    """A constant of the LLVM type `kind`, from its little-endian bytes."""
    bits = int.from_bytes(data, "little")
    if kind == "half":
        return f"0xH{bits:04X}"
    if kind == "float":
        (value,) = struct.unpack("<f", data)
        if math.isnan(value):
            return f"bitcast (i32 {bits} to float)"
        return scalar_literal("double", struct.pack("<d", value))
    return f"0x{bits:016X}" if kind == "double" else str(bits % 2 ** int(kind[1:]))


def _nested(kind: Any, items: list[str]) -> str:
    """`items` in the shape of an array of vectors."""
    if isinstance(kind, VectorType):
        return "<" + ", ".join(items) + ">"
    step = len(items) // kind.size.data
    rows = (_nested(kind.type, items[start : start + step]) for start in range(0, len(items), step))
    return "[" + ", ".join(f"{type_text(kind.type)} {row}" for row in rows) + "]"


def literal(value: Any, value_type: Any) -> str:
    if isinstance(value, IntegerAttr):
        return str(int(value.value.data))  # xDSL's folds may leave a `bool`
    if isinstance(value, FloatAttr):
        return scalar_literal(type_text(value_type), cast(Any, value.type).pack([value.value.data]))
    if isinstance(value, ArrayAttr):
        part = value_type.element_type
        return "{" + ", ".join(f"{type_text(part)} {literal(item, part)}" for item in value) + "}"
    if not isinstance(value_type, VectorType):
        raise Unsupported(f"a constant of type '{value_type}' is not supported")
    data, is_splat = constant_bytes(value)
    kind, count = type_text(value_type.element_type), value_type.element_count()
    if is_splat and value_type.get_num_dims() < 2:
        return f"splat ({kind} {scalar_literal(kind, data)})"
    data *= count if is_splat else 1
    step = len(data) // count
    items = [
        f"{kind} {scalar_literal(kind, data[k * step : (k + 1) * step])}" for k in range(count)
    ]
    return _nested(llvm_type(value_type), items)
