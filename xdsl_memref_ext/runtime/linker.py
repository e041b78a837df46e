"""Loads lowered modules into this process."""

import ctypes
import weakref
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from itertools import count
from typing import Any

import llvmlite.binding as binding
from xdsl.dialects.builtin import ModuleOp, UnitAttr

from xdsl_memref_ext.backend.machine import LOCK, Machine
from xdsl_memref_ext.backend.module import module_text
from xdsl_memref_ext.transforms.module_symbols import PREFIX, ModuleSymbols
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter
from xdsl_memref_ext.transforms.to_llvm.support import ALL_SUPPORT, SHARED_SUPPORT

HOST, QUICK_HOST = Machine(), Machine(quick=True)
_CONSTANT = PREFIX + "python."
# A JIT takes 160 KiB, and keeps 9 KiB of each unloaded library until it goes itself.
_LIBRARIES_PER_JIT = 16

_library_numbers = count()
_constants: dict[str, object] = {}


@lru_cache(maxsize=1)
def _jit(generation: int) -> Any:
    # LLVM may call into libgcc, which the JIT finds only among the global symbols.
    ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)
    return binding.create_lljit_compiler(use_jit_link=True, suppress_errors=True)


def python_constant(emit: PointerEmitter, value: object) -> Any:
    """A `PyObject *` to an object that lives as long as the process."""
    name = f"{_CONSTANT}{id(value)}"
    _constants[name] = value
    return emit.symbol_address(name)


def new_module() -> ModuleSymbols:
    return ModuleSymbols(ModuleOp([], {SHARED_SUPPORT: UnitAttr()}))


def _unload(jit_and_tracker: list[Any]) -> None:
    with LOCK:  # a child that is forked meanwhile would find LLVM locked for ever
        jit_and_tracker.pop().close()
        jit_and_tracker.clear()


class Code:
    """Native code, which is unloaded when this object goes."""

    def __init__(
        self,
        module: ModuleOp,
        exports: Collection[str] = (),
        *,
        entries: Collection[str] = (),
        imports: Mapping[str, int] | None = None,
        level: int | None,
        machine: Machine = HOST,
    ) -> None:
        self._text, self._level = module_text(module, entries), level
        builder = binding.JITLibraryBuilder().add_current_process()
        with HOST.load(self._text, level) as optimized:
            builder.add_object_img(machine.object_code(optimized))
            symbols = (*optimized.functions, *optimized.global_variables)
            needed = [symbol.name for symbol in symbols if symbol.is_declaration]
        for name in needed:
            if name in ALL_SUPPORT:
                builder.import_symbol(name, support_code(name)[name])
            elif name in _constants:
                builder.import_symbol(name, id(_constants[name]))
            elif imports and name in imports:
                builder.import_symbol(name, imports[name])
        for name in (*exports, *entries):
            builder.export_symbol(name)
        with LOCK:
            number = next(_library_numbers)
            held = [_jit(number // _LIBRARIES_PER_JIT)]
            self._tracker = builder.link(held[0], f"library{number}")
            held.append(self._tracker)
        # Code may run until the process ends.
        weakref.finalize(self, _unload, held).atexit = False

    def __getitem__(self, name: str) -> int:
        return self._tracker[name]

    def optimized_ir(self) -> str:
        with HOST.load(self._text, self._level) as optimized:
            return str(optimized)


def support_code(name: str) -> Code:
    with LOCK:
        return _compiled_support(name)


@cache
def _compiled_support(name: str) -> Code:
    symbols = ModuleSymbols(ModuleOp([]))
    ALL_SUPPORT[name].define(symbols, exported=True)
    return Code(symbols.module, [name], level=1)
