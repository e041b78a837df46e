"""Finds what each external symbol of a module stands for."""

import ctypes
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import llvm
from xdsl.dialects.builtin import FunctionType, ModuleOp, UnrankedMemRefType, f32, f64, i32, i64
from xdsl.ir import Operation
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.backend.module import global_data, is_declaration
from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.runtime.callbacks import Callback, can_return, on_arrays
from xdsl_memref_ext.runtime.frames import can_cross
from xdsl_memref_ext.runtime.helpers import Helper, runner_helper
from xdsl_memref_ext.transforms.llvm_types import POINTER, llvm_signature
from xdsl_memref_ext.transforms.module_symbols import PREFIX, has_body, referenced_name
from xdsl_memref_ext.transforms.to_llvm.lowering import Program
from xdsl_memref_ext.transforms.to_llvm.names import (
    C_INTERFACE,
    address_in,
    is_reserved,
    system_libraries,
)

# A larger global is an array of ours, which LLVM never has to read or write out.
_MAX_INLINE_GLOBAL_BYTES = 16 * 1024
_PRINTED_ELEMENTS = {"F32": f32, "F64": f64, "I32": i32, "I64": i64}


class Externals:
    """Looks in `functions`, then in `libraries`, the runner helpers and the C library."""

    def __init__(
        self, functions: Mapping[str, Callable[..., Any]], libraries: Sequence[str]
    ) -> None:
        self.functions = functions
        self.libraries = [ctypes.CDLL(path) for path in libraries]
        self.addresses: dict[str, int] = {}
        self._kept: list[object] = []

    def bind(self, symbol: str, value: object, address: int | None = None) -> None:
        """Make `symbol` the address of the Python object `value`, or of memory that it owns."""
        self._kept.append(value)
        self.addresses[symbol] = id(value) if address is None else address

    def _helper(self, name: str) -> Helper | None:
        in_library = any(address_in(self.libraries, prefix + name) for prefix in ("", C_INTERFACE))
        return None if in_library or name in self.functions else runner_helper(name)

    def _is_python(self, name: str) -> bool:
        return name in self.functions or self._helper(name) is not None

    def provided(self, module: ModuleOp) -> set[str]:
        """The declared functions that Python implements."""
        declared = (
            symbol_name(op) or ""
            for op in module.ops
            if op.name == "func.func" and not has_body(op)
        )
        return set(filter(self._is_python, declared))

    def resolve(self, program: Program) -> None:
        symbols, sources = program.symbols, {new: old for old, new in program.names.items()}
        users: dict[str, Operation] = {}
        for op in symbols.module.walk():
            if op.name in ("llvm.call", "llvm.mlir.addressof"):
                used = referenced_name(op) or referenced_name(op, "global_name") or ""
                users.setdefault(used, op)
        for name, user in users.items():
            declaration: Any = symbols.ops.get(name)
            if declaration is None:
                continue
            if declaration.name == "llvm.mlir.global":
                self._place_global(name, declaration, user)
            elif has_body(declaration):
                continue
            elif (source := sources.get(name)) in program.provided:
                self._define(program, name, source or "", program.signature(source or ""), user)
            elif name.startswith(PREFIX):
                continue
            # Our own calls of `free` and the like are not for the user's function of that name.
            elif self._is_python(name) and not (name in program.provided and is_reserved(name)):
                signature = _builtin_signature(name, declaration.function_type)
                self._define(program, name, name, signature, user)
            else:
                self._find(name, user)
        # An unused global may be of any size.
        for name, op in symbols.ops.items():
            if op.name == "llvm.mlir.global" and name not in users:
                Rewriter.erase_op(op)

    def _find(self, name: str, user: Operation) -> None:
        address = address_in((*self.libraries, *system_libraries()), name)
        if address is None:
            hint = "Define it, or pass it in `externals` or `libraries`"
            raise error_at(user, f"uses the undefined external symbol '{name}'. {hint}")
        self.addresses[name] = address

    def _define(
        self, program: Program, name: str, source: str, signature: FunctionType, user: Operation
    ) -> None:
        crosses = all(map(can_cross, (*signature.inputs, *signature.outputs)))
        if not crosses or not all(map(can_return, signature.outputs)):
            message = f"calls @{source}, but a Python function cannot have the type {signature}"
            raise error_at(user, message)
        helper = self._helper(source)
        if helper and not helper.fits(signature):
            message = f"calls @{source} as {signature}, but that helper has the type {helper}"
            raise error_at(user, message)
        Rewriter.erase_op(program.symbols.ops.pop(name))
        function = helper.function if helper else on_arrays(self.functions[source])
        callback = Callback(source, function, signature)
        self.bind(callback.define(program.symbols, name), callback)

    def _place_global(self, name: str, op: Any, user: Operation) -> None:
        if is_declaration(op):
            return self._find(name, user)
        data, repeats = global_data(op)
        size = len(data) * repeats
        alignment = op.alignment.value.data if op.alignment else CACHE_LINE
        if size <= _MAX_INLINE_GLOBAL_BYTES:
            return
        try:
            memory = np.zeros(size + alignment, np.uint8)
        except MemoryError, ValueError:
            raise error_at(op, f"has {size} bytes, for which there is no memory") from None
        start = -memory.ctypes.data % alignment
        if any(data):
            item = np.dtype(f"u{len(data)}" if len(data) in (1, 2, 4, 8) else f"V{len(data)}")
            memory[start : start + size].view(item)[:] = np.frombuffer(data, item)
        self.bind(name, memory, memory.ctypes.data + start)
        Rewriter.replace_op(op, llvm.GlobalOp(op.global_type, name, "external"))


def _builtin_signature(name: str, lowered: llvm.LLVMFunctionType) -> FunctionType:
    """The signature of a function that is declared in the `llvm` dialect."""
    printed = re.fullmatch("printMemref(...)", name)
    if printed and printed[1] in _PRINTED_ELEMENTS and lowered.inputs.data == (i64, POINTER):
        return FunctionType.from_lists(
            [UnrankedMemRefType.from_type(_PRINTED_ELEMENTS[printed[1]])], []
        )
    return llvm_signature(lowered)
