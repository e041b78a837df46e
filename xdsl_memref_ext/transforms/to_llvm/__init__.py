"""The `memref-ext-to-llvm` pass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.errors import without_traceback
from xdsl_memref_ext.transforms.lower_synonyms import lower_synonyms
from xdsl_memref_ext.transforms.normalize import lower_tiled_layouts
from xdsl_memref_ext.transforms.to_llvm.c_interface import define_shared_context
from xdsl_memref_ext.transforms.to_llvm.module import lower_module


@dataclass(frozen=True)
class ToLLVMPass(ModulePass):
    """Lowers memrefs and functions to the `llvm` dialect, on MLIR's descriptors."""

    name = "memref-ext-to-llvm"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with without_traceback():
            lower_synonyms(op)
            lower_tiled_layouts(op)
            define_shared_context(lower_module(op).symbols)
