"""The strategy for whole programs: an argument, a chain of steps, and a read of the last view."""

from collections.abc import Sequence
from math import prod

import numpy as np
from hypothesis import strategies as st
from xdsl.dialects import builtin
from xdsl.dialects.builtin import MemRefType, StridedLayoutAttr

from xdsl_memref_ext.strategies import spelling
from xdsl_memref_ext.strategies.accesses import ACCESS_STEPS, read_out
from xdsl_memref_ext.strategies.layouts import layouts, shapes
from xdsl_memref_ext.strategies.program import Program
from xdsl_memref_ext.strategies.views import VIEW_STEPS, Step
from xdsl_memref_ext.strategies.violations import VIOLATING_STEPS
from xdsl_memref_ext.strategies.writer import Value, Writer, dense_layout

_ELEMENTS = {
    "i32": (builtin.i32, np.int32),
    "f32": (builtin.f32, np.float32),
    "i8": (builtin.i8, np.int8),
    "i16": (builtin.i16, np.int16),
    "i64": (builtin.i64, np.int64),
    "f16": (builtin.f16, np.float16),
    "f64": (builtin.f64, np.float64),
}
ELEMENT_TYPES = tuple(_ELEMENTS)

# The plain view ops come up most, so that they often meet one another.
_STEPS: tuple[Step, ...] = (*VIEW_STEPS, *ACCESS_STEPS, *VIEW_STEPS[:7], *VIEW_STEPS[:4])


def _first_view(w: Writer, max_size: int) -> Value:
    shape = w.draw(shapes(w.pick(1, 2, 0), max_size=max_size))
    kind = w.pick("dense", "dense", "strided", "bytes")
    if kind == "dense":
        return w.dense_argument(shape)
    if kind == "strided":
        layout = w.draw(layouts(shape))
        strides = StridedLayoutAttr([None if w.flag() else s for s in layout.strides], None)
        return w.argument(MemRefType(w.element, w.blur(shape), strides), layout)
    skipped, width = w.integer(0, 2), np.dtype(w.dtype).itemsize
    count = skipped + prod(shape)
    memref = MemRefType(builtin.i8, w.blur([count * width]))
    source = w.argument(memref, dense_layout([count]), as_bytes=True)
    array = source.array[skipped:].reshape(shape)
    return spelling.view(w, source, w.index(skipped * width), w.entries(shape), array)


def _chain(w: Writer, view: Value, max_steps: int) -> Value:
    # A choice to go on before each step lets Hypothesis delete any one of them.
    for _ in range(max_steps):
        if not w.integer(0, max_steps):
            break
        view = w.pick(*_STEPS)(w, view)
    return view


@st.composite
def programs(
    draw: st.DrawFn,
    *,
    max_steps: int = 8,
    max_size: int = 5,
    element_types: Sequence[str] = ELEMENT_TYPES,
    violations: Sequence[str] = (),
) -> Program:
    """Programs of view ops, loops, calls, accesses, copies and linalg ops, with NumPy's answer.

    `max_size` bounds each axis of the first argument. If `violations` holds names from
    `VIOLATIONS`, each program breaks one of these rules, once.
    """
    if unknown := {*violations} - {*VIOLATING_STEPS} | {*element_types} - {*_ELEMENTS}:
        raise ValueError(f"unknown violations or element types: {sorted(unknown)}")
    w = Writer(draw, *_ELEMENTS[draw(st.sampled_from(element_types))])
    violation = w.pick(*violations) if violations else None
    view = _chain(w, _first_view(w, max_size), max_steps)
    if violation:
        view = VIOLATING_STEPS[violation](w, view)
    read_out(w, view)
    return w.finish(violation)
