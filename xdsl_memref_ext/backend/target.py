"""Ahead-of-time compilation, and the `memref-ext-llvm` target of `xdsl-opt`."""

from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.target import Target

from xdsl_memref_ext.backend.machine import Machine
from xdsl_memref_ext.backend.module import module_text
from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.errors import without_traceback
from xdsl_memref_ext.transforms.optimize_loops import plan_in_place
from xdsl_memref_ext.transforms.pipeline import prepare
from xdsl_memref_ext.transforms.to_llvm.module import lower_module


@collector_paused()
def llvm_for_c(module: ModuleOp, machine: Machine, *, checks: bool) -> str:
    """LLVM IR with MLIR's C interface, before LLVM's optimizer. Consumes `module`."""
    prepare(module, checks=checks)
    plan_in_place(module, machine.target)
    lower_module(module)
    return machine.with_cpu(module_text(module))


@dataclass(frozen=True)
class LLVMTarget(Target):
    """Prints LLVM IR for this machine, before LLVM's optimizer. It lowers what is left."""

    name = "memref-ext-llvm"

    checks: bool = True

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        machine = Machine()
        with without_traceback():
            text = llvm_for_c(module.clone(), machine, checks=self.checks)
        with machine.load(text, level=None) as parsed:
            output.write(str(parsed))
