"""`jit`, and the object that it returns."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.runtime.compiled import COMPILING, CompiledModule, Options
from xdsl_memref_ext.runtime.linker import HOST
from xdsl_memref_ext.syntax.depth import check_nesting
from xdsl_memref_ext.syntax.frontend import parse, read_source
from xdsl_memref_ext.transforms.pipeline import Passes, run_passes, with_early_checks


class Library:
    """The public functions of a compiled module, as attributes and by name."""

    __slots__ = ("__compiled", "__dict__", "__weakref__")

    def __init__(self, compiled: CompiledModule) -> None:
        self.__compiled = compiled

    def __getitem__(self, name: str) -> Callable[..., Any]:
        if name not in self.__compiled.exports:
            raise KeyError(self.__missing(name))
        if name not in vars(self):
            if name.startswith("__"):
                return self.__compiled.function(name)
            vars(self)[name] = self.__compiled.function(name)
        return vars(self)[name]

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name not in self.__compiled.exports:
            raise AttributeError(self.__missing(name))
        return self[name]

    def __missing(self, name: str) -> str:
        return f"the module has no public function '{name}'. It has: {', '.join(self) or 'none'}"

    def __iter__(self) -> Iterator[str]:
        return iter(self.__compiled.exports)

    def __dir__(self) -> list[str]:
        return [*self, "assembly", "llvm_ir"]

    def __repr__(self) -> str:
        return f"<compiled module with {', '.join(self) or 'no functions'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Library, (self.__compiled,)

    @property
    def llvm_ir(self) -> str:
        """The optimized LLVM IR of the module, and of the loop kernels that it has so far."""
        return HOST.linked_ir([code.optimized_ir() for code in self.__compiled.all_code()])

    @property
    def assembly(self) -> str:
        """The assembly of `llvm_ir`."""
        with HOST.load(self.llvm_ir, level=None) as module:
            return HOST.assembly(module)


@collector_paused()
def jit(
    source: str | bytes | PathLike[str] | ModuleOp,
    *,
    checks: bool = True,
    threads: int | None = None,
    passes: Passes = (),
    ctx: Context | None = None,
    externals: Mapping[str, Callable[..., Any]] | None = None,
    libraries: str | PathLike[str] | Sequence[str | PathLike[str]] = (),
    filename: str | None = None,
) -> Library:
    """Compile MLIR text, a file or a module for this machine. A module is left unchanged.

    `checks=False` leaves out the run-time checks. `threads` limits how many threads a large loop
    nest uses; the default is all that the process may use. `passes` run first: pass objects, or
    a pipeline as `xdsl-opt -p` takes it. `ctx` is a context from `make_context` with your own
    dialects. A function that is only declared is looked up in `externals`, which are Python
    callables, then in the shared `libraries`, MLIR's runner helpers and the C library.
    """
    if threads is not None and (not isinstance(threads, int) or threads < 1):
        raise ValueError(f"threads must be a positive integer or None, not {threads!r}")
    if not isinstance(source, str | bytes | PathLike | ModuleOp):
        raise TypeError(f"source must be text, a Path or a ModuleOp, not {type(source).__name__}")
    for name, function in (externals := externals or {}).items():
        if not callable(function):
            raise TypeError(f"externals['{name}'] must be callable, not {type(function).__name__}")
    paths = [libraries] if isinstance(libraries, str | PathLike) else libraries
    options = Options(checks, threads, tuple(externals.items()), tuple(map(_library_name, paths)))
    text = None
    with COMPILING:
        if isinstance(source, ModuleOp):
            check_nesting(source)
            verify_module(source)
            module = source.clone()
        else:
            text = read_source(source, filename)
            module = parse(text[0], ctx=ctx, filename=text[1])
    run_passes(module, with_early_checks(passes) if checks else passes, ctx)
    kept = text if text and not passes and ctx is None else module.clone()
    with COMPILING:
        return Library(CompiledModule(module, kept, options))


def _library_name(path: str | PathLike[str]) -> str:
    """A bare name is left for the system to search. A path must outlast a change of directory."""
    return path if isinstance(path, str) and os.sep not in path else os.path.abspath(path)
