"""The `memref-ext-insert-checks` pass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.passes import ModulePass

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.errors import without_traceback
from xdsl_memref_ext.transforms.checks.check_op import CHECKED
from xdsl_memref_ext.transforms.checks.insert import FunctionChecker
from xdsl_memref_ext.transforms.checks.lifetimes import Lifetimes
from xdsl_memref_ext.transforms.lower_synonyms import lower_synonyms
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols


@collector_paused()
def insert_checks(module: ModuleOp) -> None:
    if CHECKED in module.attributes:
        return
    lower_synonyms(module)
    module.attributes[CHECKED] = UnitAttr()
    symbols = ModuleSymbols(module)
    lifetimes = Lifetimes(symbols)
    for function in [child for child in module.ops if child.name == "func.func"]:
        FunctionChecker(function, symbols, lifetimes).run()


@dataclass(frozen=True)
class InsertChecksPass(ModulePass):
    """Tests at run time what the view algebra requires and cannot prove.

    It marks the module, so that `memref-ext-to-llvm` adds the checks that need a descriptor.
    """

    name = "memref-ext-insert-checks"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with without_traceback():
            insert_checks(op)
