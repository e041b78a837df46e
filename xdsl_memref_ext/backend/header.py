"""A header for C and C++ with the `_mlir_ciface_` functions of a module."""

import re
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import (
    ComplexType,
    IndexType,
    IntegerType,
    MemRefType,
    ModuleOp,
    Signedness,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType
from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.transforms.module_symbols import has_body, is_public
from xdsl_memref_ext.transforms.to_llvm.calls import returns_struct
from xdsl_memref_ext.transforms.to_llvm.names import c_interface_name

_FLOATS = {"f16": "_Float16", "f32": "float", "f64": "double"}

_TEMPLATE = """\
/* Written by memref-ext. Element (i, j, ...) of a memref is
   aligned[offset + i * strides[0] + j * strides[1] + ...].
   Release a returned allocation with free(allocated), and a returned unranked memref's
   descriptor with free(descriptor). */
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {{
#endif

{}

#ifdef __cplusplus
}}
#endif
"""


class _Undeclarable(Exception):
    pass


def _comment(text: str) -> str:
    printable = text.encode("unicode_escape").decode()
    return (
        "/* " + re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?\?)(?=[-=/'()!<>])", r" \g<0>", printable) + " */"
    )


def _scalar(kind: Attribute) -> str | None:
    if isinstance(kind, IndexType):
        return "int64_t"
    if isinstance(kind, IntegerType) and kind.bitwidth in (1, 8, 16, 32, 64):
        sign = "u" if kind.signedness.data == Signedness.UNSIGNED else ""
        return "bool" if kind.bitwidth == 1 else f"{sign}int{kind.bitwidth}_t"
    return "void *" if kind.name == "llvm.ptr" else _FLOATS.get(kind.name)


def _declaration(c_type: str, name: str) -> str:
    return c_type + " " * (not c_type.endswith("*")) + name


class _Header:
    def __init__(self) -> None:
        self.structs: dict[str, str] = {}

    def struct(self, name: str, fields: Sequence[str]) -> str:
        """Each struct has its own guard, so that the headers of several modules go together."""
        guard = f"{name}_DEFINED"
        body = "".join(f"  {field};\n" for field in fields)
        self.structs[name] = (
            f"#ifndef {guard}\n#define {guard}\ntypedef struct {{\n{body}}} {name};\n#endif"
        )
        return name

    def element(self, kind: Attribute) -> tuple[str, str]:
        """The name of an element type within that of a descriptor, and its C type."""
        try:
            return "_".join(re.findall(r"\w+", str(kind))), self.stored(kind)
        except _Undeclarable:
            return ("bf16", "uint16_t") if kind.name == "bf16" else ("opaque", "void")

    def stored(self, kind: Attribute) -> str:
        """The C type that has the same bytes in memory."""
        if isinstance(kind, UnrankedMemRefType):
            return self.struct("memref_unranked", ["int64_t rank", "void *descriptor"])
        if isinstance(kind, MemRefType):
            rank = kind.get_num_dims()
            name, element = self.element(kind.element_type)
            fields = [_declaration(element, f"*{field}") for field in ("allocated", "aligned")]
            shape = [f"int64_t {field}[{rank}]" for field in ("sizes", "strides") if rank]
            return self.struct(f"memref_{rank}d_{name}", [*fields, "int64_t offset", *shape])
        if isinstance(kind, ComplexType):
            part = self.stored(kind.element_type)
            return self.struct(f"memref_complex_{kind.element_type}", [f"{part} real, imag"])
        if (scalar := _scalar(kind)) is None:
            raise _Undeclarable(f"C has no portable type for {kind}")
        return scalar

    def parameters(self, kind: Attribute) -> list[str]:
        if isinstance(kind, AnyMemRefType):
            return [f"{self.stored(kind)} *"]
        # LLVM passes the fields of a struct one by one, which C does not always do.
        if isinstance(kind, ComplexType):
            return [self.stored(kind.element_type)] * 2
        return [self.stored(kind)]

    def prototype(self, name: str, inputs: Sequence[Any], outputs: Sequence[Any]) -> str:
        symbol = c_interface_name(name)
        if not re.fullmatch(r"[\w.]*", name, re.ASCII):
            raise _Undeclarable(f"C cannot spell this name. Find {symbol} with dlsym")
        # A dot is spelled so that it makes no name that another function is likely to have.
        c_name = name.replace(".", "_dot_")
        label = f' __asm__("{symbol}")' if c_name != name else ""
        parameters = [parameter for kind in inputs for parameter in self.parameters(kind)]
        results = [self.stored(kind) for kind in outputs]
        result = results[0] if results else "void"
        if len(results) > 1:
            fields = [_declaration(c_type, f"result{k}") for k, c_type in enumerate(results)]
            result = self.struct(f"memref_results_{c_name}", fields)
        if returns_struct(outputs):
            result, parameters = "void", [f"{result} *", *parameters]
        call = f"{c_interface_name(c_name)}({', '.join(parameters) or 'void'})"
        return f"{_declaration(result, call)}{label};"

    def function(self, op: Any) -> str:
        name, outputs = symbol_name(op) or "", op.function_type.outputs.data
        parameters = ", ".join(
            f"%{value.name_hint or f'arg{value.index}'}: {value.type}"
            for value in op.regions[0].blocks[0].args
        )
        results = f" -> ({', '.join(map(str, outputs))})" if outputs else ""
        try:
            prototype = self.prototype(name, op.function_type.inputs.data, outputs)
        except _Undeclarable as reason:
            prototype = _comment(f"Not declared: {reason}.")
        return f"{_comment(f'@{name}({parameters}){results}')}\n{prototype}"


def c_header(module: ModuleOp) -> str:
    """`module` comes from `prepare`, so it is flat and its signatures hold storage, not tiles."""
    header = _Header()
    functions = [
        header.function(op)
        for op in module.ops
        if op.name == "func.func" and is_public(op) and has_body(op)
    ]
    return _TEMPLATE.format("\n\n".join([*header.structs.values(), *functions]))
