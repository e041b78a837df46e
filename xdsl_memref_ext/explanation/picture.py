"""Draws each chain of views: a buffer, and the views that are made from it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from textwrap import wrap
from typing import cast

from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import has_view
from xdsl_memref_ext.explanation.canvas import LINE, MARGIN, Canvas, grid_width, text_width
from xdsl_memref_ext.explanation.coverage import coverage
from xdsl_memref_ext.explanation.examples import concrete, find_example
from xdsl_memref_ext.explanation.grids import BufferGrid, Cell, Row, view_grid
from xdsl_memref_ext.explanation.views import FunctionViews
from xdsl_memref_ext.layout.expr import Symbol, symbols_of

_MAX_CHAINS, _MAX_VIEWS = 6, 8
_MAX_ADDRESS = 2**61
_GAP, _CAPTION_LETTERS, _NOTE_LETTERS = 28, 36, 100
_HEADINGS = ("the view: buffer addresses", "the buffer: order of visits")


@dataclass
class _Strip:
    name: str
    caption: list[str]
    view: list[Row]
    buffer: list[Row]


@dataclass
class _Panel:
    title: str
    notes: list[str] = field(default_factory=list)
    strips: list[_Strip] = field(default_factory=list)


def _chains(views: FunctionViews) -> Iterator[list[SSAValue]]:
    chains: dict[SSAValue, dict[SSAValue, None]] = {}
    for memref in views.results:
        base = views.symbolic.base(memref)
        chains.setdefault(base, {base: None})[memref] = None
    return filter(None, (list(filter(has_view, chain)) for chain in chains.values()))


def _short(text: str, limit: int = _CAPTION_LETTERS) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _origin(views: FunctionViews, memref: SSAValue) -> str:
    op = memref.owner
    if not isinstance(op, Operation):
        return "argument"
    sources = [views.names[value] for value in op.operands[:1] if memref in views.results]
    return " ".join([op.name, *sources])


def _panel(views: FunctionViews, whole_chain: Sequence[SSAValue]) -> _Panel:
    chain = whole_chain[:_MAX_VIEWS]
    panel = _Panel(f"{_short(views.title)}: views of {_short(views.names[chain[0]])}")
    if (example := find_example(views, chain)) is None:
        panel.notes.append("Not drawn: no example values were found that make all views valid.")
        return panel
    shown = [concrete(views.view(memref), example) for memref in chain]
    numbers = [cast(int, number) for view in shown for number in (*view.fields, *view.span())]
    if any(abs(number) > _MAX_ADDRESS for number in numbers):
        panel.notes.append("Not drawn: its addresses are too large.")
        return panel
    fields = (number for memref in chain for number in views.view(memref).fields)
    unknowns: set[Symbol] = set().union(*map(symbols_of, fields))
    if values := sorted(f"{views.symbol_name(s)}={example[s]}" for s in unknowns):
        panel.notes.append(f"Example values: {', '.join(values)}")
    buffer = BufferGrid(shown)
    if buffer.block != (1, 1):
        tall, wide = buffer.block
        panel.notes.append(
            f"The buffer is in rows of {buffer.width}. A cell stands for {tall} × {wide} elements."
        )
    if len(chain) < len(whole_chain):
        panel.notes.append(f"These are the first {len(chain)} of {len(whole_chain)} views.")
    for memref, view in zip(chain, shown):
        caption = [_origin(views, memref), *views.layout(view), coverage(view)]
        lines = [line for text in caption for line in wrap(text, _CAPTION_LETTERS)]
        name = _short(views.names[memref])
        panel.strips.append(_Strip(name, lines, view_grid(view), buffer.rows(view)))
    return panel


def _draw_legend(canvas: Canvas, has_repeats: bool) -> None:
    x, y = MARGIN, canvas.bottom + _GAP
    keys = [([Cell("", step / 4) for step in range(5)], "first to last"), ([Cell()], "not touched")]
    for cells, meaning in keys + [([Cell("", 0, True)], "touched again")] * has_repeats:
        canvas.grid(x, y, [cells])
        x += grid_width([cells]) + 4
        canvas.text(x, y, meaning)
        x += text_width(meaning) + _GAP


def _draw_panels(canvas: Canvas, panels: Sequence[_Panel]) -> None:
    strips = [strip for panel in panels for strip in panel.strips]
    captions = [line for strip in strips for line in (strip.name, *strip.caption)]
    middle = MARGIN + max(map(text_width, captions), default=0) + _GAP
    right = middle + max([text_width(_HEADINGS[0]), *(grid_width(s.view) for s in strips)]) + _GAP
    end = right + max([text_width(_HEADINGS[1]), *(grid_width(s.buffer) for s in strips)])
    for panel in panels:
        canvas.text(MARGIN, canvas.bottom + _GAP * (panel is not panels[0]), panel.title, "title")
        for line in (line for note in panel.notes for line in wrap(note, _NOTE_LETTERS)):
            canvas.text(MARGIN, canvas.bottom + 2, line)
        y = canvas.bottom + 4
        for x, heading in zip((middle, right), _HEADINGS if panel.strips else ()):
            canvas.text(x, y, heading)
        for strip in panel.strips:
            canvas.rule(canvas.bottom + 8, end)
            y = canvas.bottom + 10
            canvas.text(MARGIN, y, strip.name, "name")
            for line in strip.caption:
                canvas.text(MARGIN, canvas.bottom, line)
            canvas.grid(middle, y, strip.view)
            canvas.grid(right, y, strip.buffer)
    _draw_legend(canvas, any(cell.is_repeated for s in strips for row in s.buffer for cell in row))


def draw(functions: Sequence[FunctionViews]) -> str:
    canvas = Canvas()
    chains = [(views, chain) for views in functions for chain in _chains(views)]
    if chains:
        _draw_panels(canvas, [_panel(*chain) for chain in chains[:_MAX_CHAINS]])
    else:
        canvas.text(MARGIN, MARGIN, "There are no views with strides to draw.")
    if len(chains) > _MAX_CHAINS:
        note = f"These are the first {_MAX_CHAINS} of {len(chains)} buffers."
        canvas.text(MARGIN, canvas.bottom + LINE, note)
    return canvas.svg()
