"""MLIR's memref view ops for xDSL: verified, rewritten and compiled to native code."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from xdsl_memref_ext.errors import CompileError as CompileError
    from xdsl_memref_ext.errors import RuntimeCheckError as RuntimeCheckError
    from xdsl_memref_ext.runtime.library import jit as jit
    from xdsl_memref_ext.syntax.context import make_context as make_context
    from xdsl_memref_ext.syntax.frontend import parse as parse

# Every start of `xdsl-opt` imports this package, so its names load on first use.
_HOMES = {
    "CompileError": "errors",
    "RuntimeCheckError": "errors",
    "jit": "runtime.library",
    "make_context": "syntax.context",
    "parse": "syntax.frontend",
}

__all__ = ["CompileError", "RuntimeCheckError", "jit", "make_context", "parse"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
