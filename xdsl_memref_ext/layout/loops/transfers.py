"""The loads, stores and shuffles that move a stream's elements to and from lanes."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

from xdsl_memref_ext.layout.loops.shuffles import Network

T = TypeVar("T")

Place = tuple[tuple[int, ...], int]
"""An element: its row, which is a multiple of each unknown stride, and its offset."""
Lanes = tuple[Place, ...]


@dataclass(frozen=True)
class Window:
    """Neighbouring elements. A store skips those at the positions in `holes`."""

    row: tuple[int, ...]
    start: int
    length: int
    holes: frozenset[int] = frozenset()

    @property
    def places(self) -> list[Place]:
        """A hole repeats a neighbour. LLVM 22 may abort on a shuffle that leaves it open."""
        solid = [k for k in range(self.length) if k not in self.holes]
        kept = (solid[max(bisect(solid, k) - 1, 0)] for k in range(self.length))
        return [(self.row, self.start + k) for k in kept]


@dataclass(frozen=True)
class Transfer:
    windows: list[Window]
    network: Network


def runs(items: Sequence[T], offsets: Sequence[int], largest_step: int) -> list[Sequence[T]]:
    """`items` cut wherever the next offset is further away than `largest_step`."""
    cuts = [k for k in range(1, len(items)) if offsets[k] - offsets[k - 1] > largest_step]
    return [items[start:end] for start, end in zip([0, *cuts], [*cuts, len(items)])]


def chunks(items: Sequence[T], length: int) -> list[Sequence[T]]:
    """Slices of one length. The last goes back over the one before it."""
    starts = (min(start, len(items) - length) for start in range(0, len(items), length))
    return [items[start : start + length] for start in starts]


def _rows(registers: Iterable[Lanes]) -> list[tuple[tuple[int, ...], list[int]]]:
    places = sorted({place for register in registers for place in register})
    return [
        (row, [offset for _, offset in group])
        for row, group in groupby(places, lambda place: place[0])
    ]


def _cover(row: tuple[int, ...], offsets: Sequence[int], lanes: int) -> list[Window]:
    """Windows whose lengths are powers of two. Memory is valid only between the `offsets`."""
    windows: list[Window] = []
    position = 0
    while position < len(offsets):
        start = offsets[position]
        while position < len(offsets) and offsets[position] < start + lanes:
            position += 1
        span = offsets[position - 1] - start + 1
        length = 1 << (span - 1).bit_length()
        if length <= offsets[-1] - offsets[0] + 1:
            windows.append(Window(row, min(start, offsets[-1] - length + 1), length))
        else:
            windows += [Window(row, at, length // 2) for at in (start, start + span - length // 2)]
    return windows


def loading(registers: Sequence[Lanes], lanes: int) -> Transfer:
    windows: dict[Window, None] = {}
    scattered: list[Lanes] = []
    for register in registers:
        (row, offsets), *other_rows = _rows([register])
        if not other_rows and len(offsets) == lanes == offsets[-1] - offsets[0] + 1:
            windows[Window(row, offsets[0], lanes)] = None
        else:
            scattered.append(register)
    for row, offsets in _rows(scattered):
        windows.update(dict.fromkeys(_cover(row, offsets, lanes)))
    return Transfer(list(windows), Network([window.places for window in windows], registers, lanes))


def packed(registers: Sequence[Lanes], count: int) -> list[tuple[Window, int]]:
    """For registers of each `count`-th element: a window of whole groups, and the place in each."""
    spans = {row: (offsets[0], offsets[-1] + 1) for row, offsets in _rows(registers)}
    words: list[tuple[Window, int]] = []
    for register in registers:
        (row, start), length = register[0], count * len(register)
        first, end = spans[row]
        if end - first < length or register != tuple(
            (row, k) for k in range(start, start + length, count)
        ):
            return []
        at = min(start - (start - first) % count, end - length)
        words.append((Window(row, at, length), start - at))
    return words


def storing(registers: Sequence[Lanes], lanes: int, *, masks: bool) -> Transfer:
    windows: list[Window] = []
    for row, offsets in _rows(registers):
        solid: list[Window] = []
        for run in runs(offsets, offsets, 1):
            length = min(lanes, 1 << (len(run).bit_length() - 1))
            solid += [Window(row, chunk[0], length) for chunk in chunks(run, length)]
        covering, present = _cover(row, offsets, lanes), set(offsets)
        if not masks or 2 * len(covering) >= len(solid):
            windows += solid
            continue
        for window in covering:
            holes = frozenset(k for k in range(window.length) if window.start + k not in present)
            windows.append(Window(row, window.start, window.length, holes))
    return Transfer(windows, Network(registers, [window.places for window in windows], lanes))
