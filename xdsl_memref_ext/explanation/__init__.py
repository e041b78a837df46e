"""What the compiler knows of a module's views and loops, in words and as a picture."""

from os import PathLike

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from xdsl_memref_ext.backend.machine import Machine
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.explanation.decisions import decisions
from xdsl_memref_ext.explanation.listing import function_lines
from xdsl_memref_ext.explanation.picture import draw
from xdsl_memref_ext.explanation.views import FunctionViews
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.syntax.depth import check_nesting
from xdsl_memref_ext.syntax.frontend import parse
from xdsl_memref_ext.transforms.module_symbols import has_body
from xdsl_memref_ext.transforms.pipeline import Passes, run_passes


class Explanation:
    """Prints as text. A notebook shows its picture."""

    def __init__(self, module: ModuleOp, target: Target) -> None:
        functions = [op for op in module.ops if op.name == "func.func" and has_body(op)]
        self._functions = list(map(FunctionViews, functions))
        self._decisions = decisions(module, target)

    def __repr__(self) -> str:
        sections = ["\n".join(function_lines(f, self._decisions)) for f in self._functions]
        return "\n\n".join(filter(None, sections)) or "There are no views and no loops."

    def svg(self) -> str:
        """Which elements of its buffer each view touches, and in what order."""
        return draw(self._functions)

    def _repr_svg_(self) -> str:
        return self.svg()


def explain(
    source: str | bytes | PathLike[str] | ModuleOp,
    *,
    passes: Passes = (),
    ctx: Context | None = None,
    filename: str | None = None,
) -> Explanation:
    """Each view's layout and run-time checks, and each loop nest's plan for this machine.

    The arguments are those of `jit`. A module is left unchanged.
    """
    if isinstance(source, ModuleOp):
        check_nesting(source)
        verify_module(source)
        module = source.clone()
    else:
        module = parse(source, ctx=ctx, filename=filename)
    run_passes(module, passes, ctx)
    return Explanation(module, Machine().target)
