"""A module in native code, with all that the code needs to stay alive."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Operation

from xdsl_memref_ext.backend.machine import Machine
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.runtime.dispatch import MAX_THREADS
from xdsl_memref_ext.runtime.entries import Signature
from xdsl_memref_ext.runtime.externals import Externals
from xdsl_memref_ext.runtime.function import Function
from xdsl_memref_ext.runtime.linker import HOST, QUICK_HOST, Code
from xdsl_memref_ext.runtime.portable import exact_text
from xdsl_memref_ext.runtime.sites import plan_at_run_time
from xdsl_memref_ext.syntax.context import make_context
from xdsl_memref_ext.syntax.frontend import parse
from xdsl_memref_ext.transforms.llvm_types import llvm_signature
from xdsl_memref_ext.transforms.loops.finding import optimized_ops
from xdsl_memref_ext.transforms.module_symbols import has_body, is_public
from xdsl_memref_ext.transforms.pipeline import prepare
from xdsl_memref_ext.transforms.to_llvm.lowering import Program
from xdsl_memref_ext.transforms.to_llvm.module import lower_module
from xdsl_memref_ext.transforms.to_llvm.support import SHARED_SUPPORT

# LLVM takes more than linear time on a larger function, which gains little if it has no loops.
_HUGE_FUNCTION_OPS = 8000

COMPILING = threading.RLock()
"""Held across a fork too, so that a child never finds one of our lazy imports half done."""
os.register_at_fork(
    before=COMPILING.acquire, after_in_parent=COMPILING.release, after_in_child=COMPILING.release
)


@dataclass(frozen=True)
class Options:
    checks: bool
    threads: int | None
    externals: tuple[tuple[str, Callable[..., Any]], ...]
    libraries: tuple[str, ...]


@dataclass(frozen=True)
class _Export:
    symbol: str
    signature: Signature
    parameter_names: list[str | None]


class CompiledModule:
    """Consumes `module`. `source`, its text and file name or a clone, is kept for pickling."""

    def __init__(
        self, module: ModuleOp, source: tuple[str | bytes, str] | ModuleOp, options: Options
    ) -> None:
        self._source, self._options = source, options
        self._externals = Externals(dict(options.externals), options.libraries)
        prepare(module, checks=options.checks)
        module.attributes[SHARED_SUPPORT] = UnitAttr()
        exports = _lowered_exports(module)
        threads = min(options.threads or len(os.sched_getaffinity(0)), MAX_THREADS)
        target = replace(HOST.target, threads=threads)
        self.sites = plan_at_run_time(module, target, self._externals.bind)
        program = lower_module(module, for_python=True, provided=self._externals.provided(module))
        self._externals.resolve(program)
        self.exports: Mapping[str, _Export] = exports | _exports(program)
        entries = {export.symbol for export in self.exports.values()}
        level, machine = _effort(module)
        try:
            self.code = Code(
                module,
                entries=entries,
                imports=self._externals.addresses,
                level=level,
                machine=machine,
            )
        except RuntimeError as reason:
            raise error_at(module, f"cannot be compiled by LLVM: {str(reason).strip()}") from None

    def function(self, name: str) -> Callable[..., Any]:
        export = self.exports[name]
        address, names = self.code[export.symbol], export.parameter_names
        with COMPILING:
            return Function(address, name, export.signature, names, self).builtin()

    def all_code(self) -> list[Code]:
        return [self.code, *(code for site in self.sites for code in site.code())]

    def __reduce__(self) -> tuple[Any, ...]:
        source = self._source
        if isinstance(source, ModuleOp):
            source = exact_text(source), "<string>"
        return _unpickled, (source, self._options)


def _compile_text(source: tuple[str | bytes, str], options: Options) -> CompiledModule:
    ctx = make_context()
    ctx.allow_unregistered = True  # attributes of the user's dialects may be left on ops
    with COMPILING:
        return CompiledModule(parse(source[0], ctx=ctx, filename=source[1]), source, options)


# A worker gets the same function with each of its tasks.
_compile_text_once = lru_cache(maxsize=16)(_compile_text)


def _unpickled(source: tuple[str | bytes, str], options: Options) -> CompiledModule:
    is_hashable = all(isinstance(function, Hashable) for _, function in options.externals)
    return (_compile_text_once if is_hashable else _compile_text)(source, options)


def _has_own_loops(op: Operation) -> bool:
    """Whether there is a loop that no kernel stands in for. Only then does O3 pay."""
    return any(o.name in ("scf.for", "scf.while") or o.successors for o in optimized_ops(op))


def _effort(module: ModuleOp) -> tuple[int | None, Machine]:
    if _has_own_loops(module):
        return 3, HOST
    is_huge = any(sum(1 for _ in function.walk()) > _HUGE_FUNCTION_OPS for function in module.ops)
    return (None, QUICK_HOST) if is_huge else (1, HOST)


def _exports(program: Program) -> dict[str, _Export]:
    exports: dict[str, _Export] = {}
    for name, parameters in program.parameters.items():
        if is_public(program.sources[name]):
            kinds = program.signature(name)
            written = tuple(parameter in program.written for parameter in parameters)
            signature = Signature(
                kinds.inputs.data,
                kinds.outputs.data,
                written,
                program.keeps_buffers,
                program.stores_buffers,
            )
            exports[name] = _Export(
                program.names[name], signature, [p.name_hint for p in parameters]
            )
    return exports


def _lowered_exports(module: ModuleOp) -> dict[str, _Export]:
    """The public functions that the source already has in the `llvm` dialect."""
    exports: dict[str, _Export] = {}
    for op in module.ops:
        if isinstance(op, llvm.FuncOp) and has_body(op) and op.linkage.linkage.data == "external":
            name, lowered = op.sym_name.data, llvm_signature(op.function_type)
            inputs, outputs = lowered.inputs.data, lowered.outputs.data
            signature = Signature(inputs, outputs, (False,) * len(inputs), True, True)
            exports[name] = _Export(name, signature, [None] * len(inputs))
    return exports
