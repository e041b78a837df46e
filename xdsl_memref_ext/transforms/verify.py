"""The `memref-ext-verify` pass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from xdsl_memref_ext.dialects.verify import verify_module


@dataclass(frozen=True)
class VerifyPass(ModulePass):
    """Verifies view ops of any origin, dominance and symbol uses. It changes nothing."""

    name = "memref-ext-verify"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        verify_module(op)
