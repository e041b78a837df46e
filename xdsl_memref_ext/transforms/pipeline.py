"""The one order of passes that every interface uses."""

from collections.abc import Sequence
from itertools import takewhile

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass, PassPipeline
from xdsl.universe import Universe
from xdsl.utils.exceptions import ArgSpecParseError

from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.errors import CompileError, FatalCompileError
from xdsl_memref_ext.syntax.context import make_context
from xdsl_memref_ext.transforms.inline_helpers import inline_helpers
from xdsl_memref_ext.transforms.insert_checks import InsertChecksPass, insert_checks
from xdsl_memref_ext.transforms.loops.index_loads import hoist_index_loads
from xdsl_memref_ext.transforms.loops.short_rows import version_short_rows
from xdsl_memref_ext.transforms.loops.splitting import split_loops
from xdsl_memref_ext.transforms.loops.totals import store_totals
from xdsl_memref_ext.transforms.lower_synonyms import lower_synonyms
from xdsl_memref_ext.transforms.normalize import lower_tiled_layouts

Passes = str | ModulePass | Sequence[ModulePass | str]
"""Passes, or pipelines as `xdsl-opt -p` takes them."""

# Naming these changes nothing: they always run last, in the form that the interface needs.
_FINAL_PASSES = ("memref-ext-optimize-loops", "memref-ext-to-llvm")


def parse_passes(passes: Passes) -> list[ModulePass]:
    found: list[ModulePass] = []
    for item in [passes] if isinstance(passes, str | ModulePass) else passes:
        if isinstance(item, str):
            try:
                found += PassPipeline.parse_spec(Universe.get_multiverse().all_passes, item).passes
            except ArgSpecParseError as error:  # which is not an `Exception`
                raise ValueError(str(error)) from None
        elif isinstance(item, ModulePass):  # pyright: ignore[reportUnnecessaryIsInstance]
            found.append(item)
        else:
            raise TypeError(f"a pass must be a pipeline or a ModulePass object, not {item!r}")
    return found


def run_passes(module: ModuleOp, passes: Passes, ctx: Context | None = None) -> None:
    """Run the user's passes, and verify what each leaves."""
    for rewrite in parse_passes(passes):
        if rewrite.name not in _FINAL_PASSES:
            try:
                rewrite.apply(ctx := ctx or make_context(), module)
            except FatalCompileError as error:  # only `xdsl-opt` should exit
                raise CompileError(str(error)) from None
            verify_module(module)


def with_early_checks(passes: Passes) -> list[ModulePass]:
    """Folding a view loses its bounds, so checks go in as soon as only such passes are left."""
    rewrites = parse_passes(passes)
    if last := len(list(takewhile(_keeps_checks, reversed(rewrites)))):
        rewrites.insert(-last, InsertChecksPass())
    return rewrites


def _keeps_checks(rewrite: ModulePass) -> bool:
    """Any other pass may make accesses of its own, which checks that came first would miss."""
    return rewrite.name.startswith("memref-ext-") or rewrite.name in ("canonicalize", "cse", "dce")


def prepare(module: ModuleOp, *, checks: bool) -> None:
    """All that comes between the user's passes and the planning of loops."""
    inline_helpers(module)
    if checks:
        insert_checks(module)
    else:
        lower_synonyms(module)
    lower_tiled_layouts(module)
    hoist_index_loads(module)
    version_short_rows(module)
    split_loops(module)
    store_totals(module)
