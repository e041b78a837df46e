"""MLIR's memref view ops for xDSL: verified, rewritten and compiled to native code."""

# Every start of `xdsl-opt` imports this package, so its names load on first use.
lazy from xdsl_memref_ext.building import MemRef
lazy from xdsl_memref_ext.dialects.view_ops import (
    CastOp,
    CollapseShapeOp,
    DimOp,
    ExpandShapeOp,
    ExtractStridedMetadataOp,
    LinalgReshapeOp,
    RankOp,
    ReinterpretCastOp,
    ReshapeOp,
    SubviewOp,
    TransposeOp,
    ViewOp,
)
lazy from xdsl_memref_ext.errors import CompileError, RuntimeCheckError
lazy from xdsl_memref_ext.explanation import explain
lazy from xdsl_memref_ext.runtime.library import jit
lazy from xdsl_memref_ext.syntax.context import make_context
lazy from xdsl_memref_ext.syntax.frontend import parse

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
