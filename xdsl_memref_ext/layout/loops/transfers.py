"""The loads, stores and shuffles that move a stream's elements to and from lanes."""

from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from xdsl_memref_ext.layout.loops.shuffles import Blends, Network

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


def runs[T](items: Sequence[T], offsets: Sequence[int], largest_step: int) -> list[Sequence[T]]:
    """`items` cut wherever the next offset is further away than `largest_step`."""
    cuts = [k for k in range(1, len(items)) if offsets[k] - offsets[k - 1] > largest_step]
    return [items[start:end] for start, end in zip([0, *cuts], [*cuts, len(items)])]


def chunks[T](items: Sequence[T], length: int) -> list[Sequence[T]]:
    """Slices of one length. The last goes back over the one before it."""
    starts = (min(start, len(items) - length) for start in range(0, len(items), length))
    return [items[start : start + length] for start in starts]


def _rows(registers: Iterable[Lanes]) -> list[tuple[tuple[int, ...], list[int]]]:
    places = sorted({place for register in registers for place in register})
    return [
        (row, [offset for _, offset in group])
        for row, group in groupby(places, lambda place: place[0])
    ]


def _cover(row: tuple[int, ...], offsets: Sequence[int], lanes: int, slack: int) -> list[Window]:
    """Each has `lanes` or a power of two. Memory is valid up to `slack` past the last offset."""
    windows: list[Window] = []
    position, end = 0, offsets[-1] + slack + 1
    while position < len(offsets):
        start = offsets[position]
        while position < len(offsets) and offsets[position] < start + lanes:
            position += 1
        span = offsets[position - 1] - start + 1
        length = min(1 << (span - 1).bit_length(), lanes)
        if length <= end - offsets[0]:
            windows.append(Window(row, min(start, end - length), length))
        else:
            half = 1 << span.bit_length() - 1
            windows += [Window(row, at, half) for at in (start, start + span - half)]
    return windows


def _sheared_windows(registers: Sequence[Lanes], lanes: int) -> list[Window]:
    """If each register lies along a diagonal: its columns in each row, with holes where unused."""
    used: dict[Place, set[int]] = {}
    for register in registers:
        rows, offsets = zip(*register)
        start = min(offsets)
        if not 1 < lanes == len(set(rows)) == len(set(offsets)) == max(offsets) - start + 1:
            return []
        for row, offset in register:
            used.setdefault((row, start), set()).add(offset - start)
    return [
        Window(row, start, lanes, frozenset(range(lanes)) - own)
        if len(own) > 1
        else Window(row, start + min(own), 1)
        for (row, start), own in used.items()
    ]


def loading(registers: Sequence[Lanes], lanes: int, slack: int = 0) -> Transfer:
    # A row of several elements lies between two others, so its holes are valid memory.
    if sheared := [replace(w, holes=frozenset()) for w in _sheared_windows(registers, lanes)]:
        return Transfer(sheared, Blends([window.places for window in sheared], registers, lanes))
    windows: dict[Window, None] = {}
    scattered: list[Lanes] = []
    for register in registers:
        (row, offsets), *other_rows = _rows([register])
        if not other_rows and len(offsets) == lanes == offsets[-1] - offsets[0] + 1:
            windows[Window(row, offsets[0], lanes)] = None
        else:
            scattered.append(register)
    for row, offsets in _rows(scattered):
        windows.update(dict.fromkeys(_cover(row, offsets, lanes, slack)))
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


def storing(registers: Sequence[Lanes], lanes: int, slack: int = 0, *, masks: bool) -> Transfer:
    if masks and (sheared := _sheared_windows(registers, lanes)):
        rows = [[None if k in w.holes else at for k, at in enumerate(w.places)] for w in sheared]
        return Transfer(sheared, Blends(registers, rows, lanes))
    windows: list[Window] = []
    for row, offsets in _rows(registers):
        solid: list[Window] = []
        for run in runs(offsets, offsets, 1):
            length = lanes if len(run) >= lanes else 1 << (len(run).bit_length() - 1)
            solid += [Window(row, chunk[0], length) for chunk in chunks(run, length)]
        covering, present = _cover(row, offsets, lanes, slack), set(offsets)
        if not masks or 2 * len(covering) >= len(solid):
            windows += solid
            continue
        for window in covering:
            holes = frozenset(k for k in range(window.length) if window.start + k not in present)
            windows.append(Window(row, window.start, window.length, holes))
    return Transfer(windows, Network(registers, [window.places for window in windows], lanes))
