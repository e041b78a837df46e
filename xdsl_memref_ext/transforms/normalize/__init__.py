"""The `memref-ext-normalize` pass: memrefs with a layout become identity memrefs."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute
from xdsl.passes import ModulePass

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.dialects.values import declared_types
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.transforms.normalize.obstacles import Obstacle, has_strides, is_tiled
from xdsl_memref_ext.transforms.normalize.strided import flatten_strided_layouts
from xdsl_memref_ext.transforms.normalize.strided_obstacles import StridedObstacles
from xdsl_memref_ext.transforms.normalize.tiled import store_tiled_layouts


def _has(module: ModuleOp, wanted: Callable[[Attribute], bool]) -> bool:
    return any(wanted(kind) for op in module.walk() for kind in declared_types(op))


def lower_tiled_layouts(module: ModuleOp) -> None:
    """Leave only strided layouts, or raise `CompileError` at the op that needs another."""
    if _has(module, is_tiled):
        for obstacle in store_tiled_layouts(module):
            message = f"{obstacle.reason}: a layout that is not strided cannot be compiled here"
            raise error_at(obstacle.op, message)


def normalize(module: ModuleOp, *, explain: bool = False) -> list[Obstacle]:
    """Normalize `module` in place. With `explain`, returns why layouts are left in it."""
    obstacles = store_tiled_layouts(module) if _has(module, is_tiled) else []
    if _has(module, has_strides):
        flatten_strided_layouts(module)
    return [*obstacles, *StridedObstacles(module).remaining()] if explain else []


def explain_normalization(module: ModuleOp) -> list[Obstacle]:
    """Why normalizing `module`, which stays unchanged, would leave layouts in it."""
    return normalize(module.clone(), explain=True)


@dataclass(frozen=True)
class NormalizePass(ModulePass):
    """Rewrites memrefs with strided, permuted or tiled layouts as identity memrefs."""

    name = "memref-ext-normalize"

    explain: bool = False
    """Print to standard error why each layout that is left was left."""

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for obstacle in normalize(op, explain=self.explain):
            print(obstacle, file=sys.stderr)
