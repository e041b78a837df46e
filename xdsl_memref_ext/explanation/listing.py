"""The explanation of a function as text."""

from collections.abc import Iterator, Mapping

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import has_view
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS
from xdsl_memref_ext.errors import position_of
from xdsl_memref_ext.explanation.coverage import coverage
from xdsl_memref_ext.explanation.decisions import Decisions
from xdsl_memref_ext.explanation.views import FunctionViews, printable


def _layout(views: FunctionViews, memref: SSAValue) -> Iterator[str]:
    if has_view(memref):
        yield ", ".join(views.layout(views.view(memref)))
        yield coverage(views.view(memref))
    elif isinstance(memref.type, MemRefType):
        yield printable(f"its layout has no strides: {memref.type}")
    else:
        yield "its rank is known only at run time"


def _checks(made: Decisions) -> Iterator[str]:
    for message, is_hoisted in made.checks.items():
        yield f"checked {'once, before its loop' if is_hoisted else 'at run time'}: {message}"


def _op_lines(views: FunctionViews, op: Operation, made: Decisions) -> list[str]:
    title, details = op.name, [*map(printable, _checks(made)), *map(printable, made.plans)]
    if op.name in VIEW_OPS:
        title = f"{views.names[op.results[0]]} = {op.name} {views.names[op.operands[0]]}"
        details = [*_layout(views, op.results[0]), *(details or ["no check at run time"])]
    if not details:
        return []
    line = position_of(op).rsplit(":", 2)[1]
    return [f"  line {line}: {title}" if line != "0" else f"  {title}"] + [
        f"    {detail}" for detail in details
    ]


def function_lines(views: FunctionViews, decisions: Mapping[Operation, Decisions]) -> list[str]:
    nothing = Decisions()
    lines = [
        line
        for op in views.function.walk()
        for line in _op_lines(views, op, decisions.get(op, nothing))
    ]
    return [views.title, *lines] if lines else []
