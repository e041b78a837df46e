"""A module in native code, with all that the code needs to stay alive."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from io import StringIO
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.printer import Printer

from xdsl_memref_ext.runtime.dispatch import MAX_THREADS
from xdsl_memref_ext.runtime.entries import Signature
from xdsl_memref_ext.runtime.externals import Externals, Library
from xdsl_memref_ext.runtime.function import Function
from xdsl_memref_ext.runtime.linker import HOST, Code
from xdsl_memref_ext.runtime.sites import plan_at_run_time
from xdsl_memref_ext.syntax.frontend import parse
from xdsl_memref_ext.transforms.module_symbols import has_body, is_public, symbol_name
from xdsl_memref_ext.transforms.pipeline import prepare
from xdsl_memref_ext.transforms.to_llvm.lowering import Program
from xdsl_memref_ext.transforms.to_llvm.module import lower_module
from xdsl_memref_ext.transforms.to_llvm.support import SHARED_SUPPORT


@dataclass(frozen=True)
class Options:
    checks: bool
    threads: int | None
    externals: tuple[tuple[str, Callable[..., Any]], ...]
    libraries: tuple[Library, ...]


@dataclass(frozen=True)
class _Export:
    symbol: str
    signature: Signature
    parameter_names: list[str | None]


class CompiledModule:
    """Consumes `module`. `source` is its text and file name, or a clone, and is kept for pickling."""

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
        self.code = Code(module, entries=entries, imports=self._externals.addresses)

    def function(self, name: str) -> Callable[..., Any]:
        export = self.exports[name]
        return Function(
            self.code[export.symbol], name, export.signature, export.parameter_names, self
        ).builtin()

    def all_code(self) -> list[Code]:
        return [self.code, *(code for site in self.sites for code in site.code())]

    def __reduce__(self) -> tuple[Any, ...]:
        source = self._source
        if isinstance(source, ModuleOp):
            Printer(text := StringIO(), print_generic_format=True, print_debuginfo=True).print_op(
                source
            )
            source = text.getvalue(), "<string>"
        return _unpickled, (source, self._options)


# A worker gets the same function with each of its tasks.
@lru_cache(maxsize=16)
def _unpickled(source: tuple[str | bytes, str], options: Options) -> CompiledModule:
    return CompiledModule(parse(source[0], filename=source[1]), source, options)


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
            name, inputs, output = (
                symbol_name(op) or "",
                op.function_type.inputs.data,
                op.function_type.output,
            )
            outputs = () if isinstance(output, llvm.LLVMVoidType) else (output,)
            signature = Signature(inputs, outputs, (False,) * len(inputs), True, True)
            exports[name] = _Export(name, signature, [None] * len(inputs))
    return exports
