"""Text and grids of cells as SVG."""

from collections.abc import Sequence
from html import escape

import numpy as np

from xdsl_memref_ext.explanation.grids import ELLIPSIS, Cell, Row

MARGIN, LINE = 20, 17
_CELL_HEIGHT, _CELL_WIDTH, _PLANE_GAP, _DIGIT_WIDTH, _LETTER_WIDTH = 22, 24, 6, 6.2, 7.3
_INK, _GREY, _UNTOUCHED = "#1f2933", "#66727f", "#edf0f3"
# Each colour is darker than the one before, so the order shows in print too.
_SCALE = ((255, 236, 160), (150, 214, 170), (62, 160, 190), (46, 72, 150))
_STYLES = {
    "title": f'font-size="14" font-weight="bold" fill="{_INK}"',
    "name": f'font-weight="bold" fill="{_INK}"',
    "note": f'fill="{_GREY}"',
}


def _colour(progress: float) -> str:
    stops = np.linspace(0, 1, len(_SCALE))
    return "#" + "".join(f"{round(np.interp(progress, stops, part)):02x}" for part in zip(*_SCALE))


def text_width(text: str) -> int:
    return round(len(text) * _LETTER_WIDTH)


def _cell_width(rows: Sequence[Row]) -> int:
    digits = max((len(cell.label) for row in rows for cell in row), default=0)
    return max(_CELL_WIDTH, round(digits * _DIGIT_WIDTH) + 8)


def grid_width(rows: Sequence[Row]) -> int:
    return _cell_width(rows) * max(map(len, rows), default=0)


class Canvas:
    """Grows to hold what is drawn. `x` and `y` are the top left corner of each thing."""

    def __init__(self) -> None:
        self._elements: list[str] = []
        self.right = self.bottom = MARGIN

    def _add(self, element: str, right: int, bottom: int) -> None:
        self._elements.append(element)
        self.right, self.bottom = max(self.right, right), max(self.bottom, bottom)

    def text(self, x: int, y: int, text: str, style: str = "note") -> None:
        element = f'<text x="{x}" y="{y + 14}" {_STYLES[style]}>{escape(text)}</text>'
        scale = 1.2 if style == "title" else 1
        self._add(element, x + round(text_width(text) * scale), y + LINE)

    def rule(self, y: int, right: int) -> None:
        self._add(f'<path d="M{MARGIN} {y}.5H{right}" stroke="#dde2e7"/>', right, y)

    def _cell(self, x: int, y: int, width: int, cell: Cell) -> None:
        parts, progress = "", cell.progress
        ink = _GREY if progress is None else "#fff" if progress > 0.62 else _INK
        if cell.label != ELLIPSIS:
            fill = _UNTOUCHED if progress is None else _colour(progress)
            size = f'width="{width - 2}" height="{_CELL_HEIGHT - 2}"'
            parts += f'<rect x="{x}" y="{y}" {size} rx="3" fill="{fill}"/>'
        if cell.is_repeated:
            parts += f'<path d="M{x + width - 9} {y}h7v7z" fill="#d6336c"/>'
        if cell.label:
            place = f'x="{x + width / 2 - 1}" y="{y + 13.5}" text-anchor="middle"'
            parts += f'<text {place} font-size="10" fill="{ink}">{cell.label}</text>'
        self._add(parts, x + width, y + _CELL_HEIGHT)

    def grid(self, x: int, y: int, rows: Sequence[Row]) -> None:
        width = _cell_width(rows)
        for row in rows:
            for column, cell in enumerate(row):
                self._cell(x + column * width, y, width, cell)
            y += _CELL_HEIGHT if row else _PLANE_GAP

    def svg(self) -> str:
        width, height = self.right + MARGIN, self.bottom + MARGIN
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}" font-size="12" '
                'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">',
                f'<rect width="{width}" height="{height}" rx="8" fill="#fff"/>',
                *self._elements,
                "</svg>\n",
            ]
        )
