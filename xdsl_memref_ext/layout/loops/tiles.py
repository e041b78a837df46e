"""Tiles: the iterations that one run of the vectorized body covers, and their lanes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property, lru_cache
from itertools import groupby, product
from math import prod
from operator import mul
from typing import NamedTuple, cast

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PIECE_BYTES, Target
from xdsl_memref_ext.layout.loops.transfers import (
    Lanes,
    Place,
    Transfer,
    Window,
    chunks,
    loading,
    packed,
    runs,
    storing,
)

Point = tuple[int, ...]


class RowWork(Enum):
    """What the vectors along a row do."""

    FOLD = "each row has a vector of running values"
    SEARCH = "vectors find the best term of each row"
    SCAN = "each vector adds up its running sums"


class Shift(NamedTuple):
    """A stream is where the one numbered `leader` would be at `point`, and `offset` further on."""

    leader: int
    point: Point
    offset: int


def _parts(stream: Stream) -> tuple[list[int], dict[Num, list[int]]]:
    """For each axis: the constant in its stride, and how often that has each length of a row."""
    known, rows = [0] * len(stream.strides), dict[Num, list[int]]()
    for axis, stride in enumerate(stream.strides):
        if (skew := stream.skew) and axis == skew.across:
            known[axis], stride, times = skew.shift, stream.strides[skew.down], skew.sign
        elif isinstance(stride, int) and not (skew and axis == skew.down):
            known[axis] = stride
            continue
        else:
            times = 1
        rows.setdefault(stride, [0] * len(known))[axis] = times
    return known, rows


def places(stream: Stream, points: Iterable[Point], offset: int = 0) -> Lanes:
    known, rows = _parts(stream)
    return tuple(
        (
            tuple([sum(map(mul, point, times)) for times in rows.values()]),
            offset + sum(map(mul, point, known)),
        )
        for point in points
    )


def row_bytes(stream: Stream, row: Sequence[int]) -> Num:
    return stream.size * sum(map(mul, row, _parts(stream)[1]))


@lru_cache(maxsize=64)
def _transfer(
    registers: tuple[Lanes, ...], lanes: int, slack: int, is_store: bool, masks: bool
) -> Transfer:
    if is_store:
        return storing(registers, lanes, slack, masks=masks)
    return loading(registers, lanes, slack)


@dataclass
class Tile:
    """A box of `shape` iterations. Its independent ones fill `registers` of `lanes` lanes each.

    The code works on `copies` such boxes at once, side by side along the axis `lead` and in each
    vector. Along the axes from `ordered` on, it is unrolled.
    """

    nest: Nest
    shape: tuple[int, ...]
    ordered: int
    lanes: int = 1
    copies: int = 1
    lead: int = 0
    masks: bool = False
    # About how many it takes for each iteration, if the tile was chosen by cost.
    instructions: float = 0
    # If set, the terms along its last axis are not unrolled, but fill a vector for each row.
    row_work: RowWork | None = None
    # It has several rows so that they can share loads.
    is_stacked: bool = False
    # Another iteration follows along `lead`, so its windows may take in the gap before that.
    is_followed: bool = False
    # The streams with these numbers are loaded as parts of others.
    shifts: Mapping[int, Shift] = field(default_factory=dict)

    @cached_property
    def registers(self) -> list[Sequence[Point]]:
        """The iterations in the lanes of each."""
        still = (0,) * (self.nest.rank - self.ordered)
        points = [(*point, *still) for point in product(*map(range, self.shape[: self.ordered]))]
        pairs: list[tuple[Place, Point]] = sorted(
            zip(places(self.nest.lane_stream, points), points)
        )
        pieces: list[Sequence[Point]] = []
        for _, group in groupby(pairs, lambda pair: pair[0][0]):
            row = list(group)
            pieces += runs([point for _, point in row], [place[1] for place, _ in row], SHORT)
        if len(pieces[0]) < self.lanes:
            pieces = [[point for _, point in pairs]]
        return [chunk for piece in pieces for chunk in chunks(piece, self.lanes)]

    @property
    def steps(self) -> tuple[int, ...]:
        """How far one run of the body gets along each axis."""
        return tuple(
            n * (self.copies if axis == self.lead else 1) for axis, n in enumerate(self.shape)
        )

    @property
    def width(self) -> int:
        return self.lanes * self.copies

    @property
    def size(self) -> float:
        """About how many instructions one run of the body takes, if it was chosen by cost."""
        return self.instructions * prod(self.steps)

    @property
    def is_scalar(self) -> bool:
        return prod(self.steps) == 1

    @property
    def has_ordered_loops(self) -> bool:
        return bool(self.ordered_loops)

    @property
    def ordered_loops(self) -> list[int]:
        """The ordered axes that it does not unroll in full."""
        nest, ordered = self.nest, range(self.ordered, self.nest.rank)
        kept = ordered if self.row_work else [axis for cut in nest.ragged for axis in cut.axes]
        return [axis for axis in ordered if nest.extents[axis] != self.shape[axis] or axis in kept]

    @property
    def has_overlap(self) -> bool:
        """Whether the last register of a row moves back over its neighbour."""
        return len(self.registers) * self.lanes > prod(self.shape[: self.ordered])

    @property
    def instances(self) -> list[Point]:
        """The unrolled iterations, in their order."""
        return [
            (*(0,) * self.ordered, *point)
            for point in product(*map(range, self.shape[self.ordered :]))
        ]

    def narrowed(self, step: int) -> Tile:
        """The same tile with only `step` iterations along `lead`: fewer copies, or fewer lanes."""
        length, shape = self.shape[self.lead], list(self.shape)
        if step >= length:
            return replace(self, copies=step // length)
        shape[self.lead] = step
        return replace(
            self, shape=tuple(shape), lanes=max(self.lanes * step // length, 1), copies=1
        )

    def lanes_of(self, stream: Stream, register: int, instance: Point, offset: int) -> Lanes:
        points = (tuple(map(int.__add__, point, instance)) for point in self.registers[register])
        return places(stream, points if any(instance) else self.registers[register], offset)

    def stream_of(self, access: int) -> int:
        position = self.nest.places[access][0]
        return self.shifts[position].leader if position in self.shifts else position

    def access(self, access: int, register: int, instance: Point) -> tuple[int, Lanes]:
        """The number of a stream, and its elements."""
        position, offset = self.nest.places[access]
        if shift := self.shifts.get(position):
            instance = tuple(map(int.__add__, instance, shift.point))
            position, offset = shift.leader, offset + shift.offset
        return position, self.lanes_of(self.nest.streams[position], register, instance, offset)

    def last_gap(self, stream: Stream) -> int:
        """How many elements the stream leaves out before its next iteration along `lead`."""
        stride, span = stream.strides[self.lead], stream.breadth
        return stride - span if isinstance(stride, int) and span < stride <= SHORT else 0

    def transfer(self, stream: Stream, registers: Sequence[Lanes], *, is_store: bool) -> Transfer:
        slack = self.last_gap(stream) if self.is_followed else 0
        return _transfer(tuple(registers), self.lanes, slack, is_store, self.masks)

    def packed_words(self, stream: Stream, registers: Sequence[Lanes]) -> list[tuple[Window, int]]:
        """If each lane can be loaded with its neighbours as one word: those words, and its part.

        The body widens such elements anyway, so a shift does the work of several shuffles.
        """
        if self.lanes < 2 or self.shape[self.lead] != self.lanes:
            return []
        most = min(self.nest.widest, 4) // stream.size
        count = stream.strides[self.lead]
        is_word = isinstance(count, int) and count in (2, 4) and count <= most
        return packed(registers, cast(int, count)) if is_word else []

    def is_one_access(self, stream: Stream, window: Window) -> bool:
        """Whether the copies of `window` follow one another in memory."""
        return (
            self.copies == 1
            or stream.strides[self.lead] * self.shape[self.lead] == window.length == self.lanes
        )

    def sliding(self, stream: Stream, windows: Sequence[Window]) -> list[list[Window]]:
        """Groups whose first and last window hold the others. A wide load costs two lines."""
        gains = self.masks and self.width * stream.size >= CACHE_LINE
        gains = gains and stream.size >= min(self.nest.widest, 4)
        groups: list[list[Window]] = []
        for window in sorted(windows, key=lambda window: (window.row, window.start)):
            first = groups[-1][0] if groups else None
            if (
                gains
                and first
                and (first.row, first.length, window.length) == (window.row, self.lanes, self.lanes)
                and self.is_one_access(stream, window)
                and (window.start - first.start) * stream.size < CACHE_LINE
            ):
                groups[-1].append(window)
            else:
                groups.append([window])
        return groups

    def cost(self, target: Target, repeats: int) -> float:
        """About how many instructions one run of the body takes, where ordered loops repeat it."""

        def vectors(size: int) -> int:
            return -(-size * self.width // target.vector_bytes)

        total = 2.0 + self.nest.work * len(self.registers) * len(self.instances) * vectors(
            self.nest.widest
        )
        for stream in self.nest.in_memory:
            is_steady = all(stride == 0 for stride in stream.strides[self.ordered :])
            crossing = (1.5, 2.5) if target.has_masks else (3, 6)
            shuffle = vectors(stream.size)
            shuffle *= 1 if stream.size * self.lanes <= PIECE_BYTES else crossing[stream.size < 4]
            for is_store, offsets in ((False, stream.loads), (True, stream.stores)):
                wanted = product(self.instances, sorted(offsets), range(len(self.registers)))
                registers = list(
                    dict.fromkeys(self.lanes_of(stream, r, at, k) for at, k, r in wanted)
                )
                transfer = self.transfer(stream, registers, is_store=is_store)
                accesses = sum(
                    (
                        vectors(stream.size)
                        if self.is_one_access(stream, window)
                        else self.copies * (1 + is_store / 4)
                    )
                    * (window.length.bit_count() + bool(window.holes))
                    for window in transfer.windows
                    if is_store or self.copies == 1 or stream.strides[self.lead] != 0
                )
                spills = 2 * max(
                    len(registers) * vectors(stream.size) - target.registers * 3 // 4, 0
                )
                shuffles = len(transfer.network.shuffles)
                cost = (
                    accesses * (1 + is_store)
                    + shuffles * shuffle
                    + spills * (shuffles > len(registers))
                )
                total += cost / (repeats if is_steady else 1)
        return total / prod(self.steps)
