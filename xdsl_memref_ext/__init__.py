"""MLIR's memref view ops for xDSL: verified, rewritten and compiled to native code."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from xdsl_memref_ext.building import MemRef as MemRef
    from xdsl_memref_ext.dialects.view_ops import CastOp as CastOp
    from xdsl_memref_ext.dialects.view_ops import CollapseShapeOp as CollapseShapeOp
    from xdsl_memref_ext.dialects.view_ops import DimOp as DimOp
    from xdsl_memref_ext.dialects.view_ops import ExpandShapeOp as ExpandShapeOp
    from xdsl_memref_ext.dialects.view_ops import (
        ExtractStridedMetadataOp as ExtractStridedMetadataOp,
    )
    from xdsl_memref_ext.dialects.view_ops import LinalgReshapeOp as LinalgReshapeOp
    from xdsl_memref_ext.dialects.view_ops import RankOp as RankOp
    from xdsl_memref_ext.dialects.view_ops import ReinterpretCastOp as ReinterpretCastOp
    from xdsl_memref_ext.dialects.view_ops import ReshapeOp as ReshapeOp
    from xdsl_memref_ext.dialects.view_ops import SubviewOp as SubviewOp
    from xdsl_memref_ext.dialects.view_ops import TransposeOp as TransposeOp
    from xdsl_memref_ext.dialects.view_ops import ViewOp as ViewOp
    from xdsl_memref_ext.errors import CompileError as CompileError
    from xdsl_memref_ext.errors import RuntimeCheckError as RuntimeCheckError
    from xdsl_memref_ext.explanation import explain as explain
    from xdsl_memref_ext.runtime.library import jit as jit
    from xdsl_memref_ext.syntax.context import make_context as make_context
    from xdsl_memref_ext.syntax.frontend import parse as parse

# Every start of `xdsl-opt` imports this package, so its names load on first use.
_HOMES = {
    "MemRef": "building",
    "CastOp": "dialects.view_ops",
    "CollapseShapeOp": "dialects.view_ops",
    "DimOp": "dialects.view_ops",
    "ExpandShapeOp": "dialects.view_ops",
    "ExtractStridedMetadataOp": "dialects.view_ops",
    "LinalgReshapeOp": "dialects.view_ops",
    "RankOp": "dialects.view_ops",
    "ReinterpretCastOp": "dialects.view_ops",
    "ReshapeOp": "dialects.view_ops",
    "SubviewOp": "dialects.view_ops",
    "TransposeOp": "dialects.view_ops",
    "ViewOp": "dialects.view_ops",
    "CompileError": "errors",
    "RuntimeCheckError": "errors",
    "explain": "explanation",
    "jit": "runtime.library",
    "make_context": "syntax.context",
    "parse": "syntax.frontend",
}

__all__ = ["CompileError", "RuntimeCheckError", "explain", "jit", "make_context", "parse"]
__all__ += [
    "MemRef",
    "CastOp",
    "CollapseShapeOp",
    "DimOp",
    "ExpandShapeOp",
    "ExtractStridedMetadataOp",
    "LinalgReshapeOp",
    "RankOp",
    "ReinterpretCastOp",
    "ReshapeOp",
    "SubviewOp",
    "TransposeOp",
    "ViewOp",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
