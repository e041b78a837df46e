"""What `xdsl-opt` finds through the `xdsl.universe` entry point. Nothing loads until it is used."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from xdsl.universe import Universe


def _lazy(module: str, name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module(f"xdsl_memref_ext.{module}"), name)


UNIVERSE = Universe(
    all_frontends={"memref-ext": _lazy("syntax.frontend", "MemRefExtFrontend")},
    all_passes={
        "memref-ext-verify": _lazy("transforms.verify", "VerifyPass"),
        "memref-ext-normalize": _lazy("transforms.normalize", "NormalizePass"),
        "memref-ext-fold-views": _lazy("transforms.fold_views", "FoldViewsPass"),
        "memref-ext-expand-views": _lazy("transforms.expand_views", "ExpandViewsPass"),
        "memref-ext-insert-checks": _lazy("transforms.insert_checks", "InsertChecksPass"),
        "memref-ext-optimize-loops": _lazy("transforms.optimize_loops", "OptimizeLoopsPass"),
        "memref-ext-to-llvm": _lazy("transforms.to_llvm", "ToLLVMPass"),
    },
    all_targets={"memref-ext-llvm": _lazy("backend.target", "LLVMTarget")},
)
