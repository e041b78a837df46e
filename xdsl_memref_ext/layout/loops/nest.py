"""A loop nest as the planner sees it: extents, and a strided walk for each access."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import NamedTuple

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, symbols_of
from xdsl_memref_ext.layout.view import View, permute, subview


class Skew(NamedTuple):
    """A step along `across` goes as far as `sign` steps along `down`, and `shift` elements more."""

    down: int
    across: int
    sign: int
    shift: int


@dataclass(frozen=True)
class Stream:
    """Iteration `i` touches the elements at `loads` and `stores` from `base + i . strides`.

    `base` is in bytes and the rest in elements. A stream that touches nothing is a counter: the
    body uses its address as a number.
    """

    base: Num
    strides: tuple[Num, ...]
    size: int
    loads: frozenset[int] = frozenset()
    stores: frozenset[int] = frozenset()
    # The program loads this in an outer loop, so no store may reach it.
    is_hoisted: bool = False
    # Its base counts from the start of the plan's own memory, which no other array shares.
    is_scratch: bool = False
    # If the nest is one block of a larger one, the bytes that the stream touches in that.
    whole_bytes: Num = 0
    # It is a counter, and the iterations in which it is negative do not run, as in a triangle.
    is_limit: bool = False
    # The same, but the body tests it, so that such iterations may run too and change nothing.
    is_gate: bool = False
    # It is stored under a condition, and only the elements that change may be written.
    is_sparing: bool = False
    # If it has any: the first byte and the end of its array. It may go beyond those, but only in
    # iterations that make no use of what it loads.
    within: tuple[Num, ...] = ()
    # Set once the axes are in their final order.
    skew: Skew | None = None

    @property
    def offsets(self) -> frozenset[int]:
        return self.loads | self.stores

    @property
    def breadth(self) -> int:
        """How many elements there are from the first that an iteration touches to its last."""
        return max(self.offsets) - min(self.offsets) + 1

    def address(self, indices: Sequence[Num]) -> Num:
        return self.base + self.size * View(0, (), self.strides).address(indices)


@dataclass(frozen=True)
class Feed:
    """The streams at `loads` read what `producer` writes, at a cost of `ops` for each element.

    For each of them in turn, the body has further accesses: to the producer's other streams.
    """

    producer: Nest
    loads: tuple[int, ...]
    ops: int


class Search(NamedTuple):
    """The step with the result `test` compares the best so far with a term, its operand `side`."""

    test: int
    side: int
    # A term is better if this holds of it and the best.
    predicate: str
    size: int
    # A NaN does more than to be passed over.
    minds_nan: bool


class Ragged(NamedTuple):
    """The neighbouring `axes` were one loop, which stops after `points` iterations."""

    axes: range
    points: Num

    def whole_rows(self, extents: Sequence[Num]) -> tuple[Num, Ragged]:
        """How far the first axis gets in full, and what the others then do."""
        length = prod(extents[axis] for axis in self.axes[1:])
        rows = fn.floordiv(self.points, length)
        return rows, Ragged(self.axes[1:], self.points - rows * length)


@dataclass(frozen=True)
class Nest:
    """Loops from zero to each extent, outermost first.

    Access `k` of the body is at `places[k]`: a stream and an offset. The last `inner` loops have
    code before and after them.
    """

    extents: tuple[Num, ...]
    streams: tuple[Stream, ...]
    places: tuple[tuple[int, int], ...]
    inner: int = 0
    # Some of those have code round further loops, so they cannot be merged.
    is_layered: bool = False
    ragged: tuple[Ragged, ...] = ()
    # The number of its body, or None if it just copies its first stream to its second.
    body: int | None = 0
    # Along this many last axes, it reads all that it reads before it writes anything.
    copied_axes: int = 0
    # The program runs all iterations of one part of the body before those of the next.
    is_fused: bool = False
    # Of the body: how many ops compute, and the bytes of its widest value.
    work: int = 0
    widest: int = 1
    # How many values the inner loops carry or update, if those may wait in scratch memory.
    running: int = 0
    # If its body only folds terms that may come in any order: the result of each such step, and
    # which operand is the running value. The terms come from the accesses in `term_loads`.
    folds: tuple[tuple[int, int], ...] = ()
    term_loads: tuple[int, ...] = ()
    # All those terms are integers.
    folds_integers: bool = False
    # If it only keeps the best term, and what goes with that. It has `term_loads` too.
    search: Search | None = None
    # If it carries nothing but sums of integers, which it may use at each step: as in `folds`.
    scans: tuple[tuple[int, int], ...] = ()
    # It only adds up absolute values.
    sums_distances: bool = False
    # It only adds up 32-bit products of integers that fit 16 bits.
    sums_short_products: bool = False
    # It has a running value that is slow to update, but whose terms may be grouped in any way.
    has_slow_fold: bool = False
    # It divides or takes roots, or it selects, which may become a branch.
    is_slow_on_scalars: bool = False
    # It runs on a few rows at a time. Its last stream counts those.
    is_in_strips: bool = False
    # The pointers of the buffers that only this nest and the next ones use.
    temporaries: tuple[Symbol, ...] = ()
    feeds: tuple[Feed, ...] = ()

    @property
    def rank(self) -> int:
        return len(self.extents)

    @property
    def is_copy(self) -> bool:
        return self.copied_axes > 0

    @property
    def points(self) -> Num:
        return prod(self.extents)

    @property
    def written(self) -> list[Stream]:
        return [stream for stream in self.streams if stream.stores]

    @property
    def is_sparing(self) -> bool:
        return any(stream.is_sparing for stream in self.streams)

    @property
    def overreaches(self) -> bool:
        return any(stream.within for stream in self.streams)

    @property
    def tests_tiles(self) -> bool:
        """Whether it depends on the place of a tile how much of it runs."""
        return self.overreaches or self.limit is not None or self.gate is not None

    @property
    def in_memory(self) -> list[Stream]:
        return [stream for stream in self.streams if stream.offsets]

    @property
    def skew(self) -> Skew | None:
        return next((stream.skew for stream in self.streams if stream.skew), None)

    @property
    def lane_stream(self) -> Stream:
        """The one whose order the lanes follow, so that it needs no shuffles."""
        store = self.written[0]
        if not store.skew:
            return store
        return next((s for s in self.in_memory if s.strides[store.skew.across] in (1, -1)), store)

    @property
    def limit(self) -> Stream | None:
        return next((stream for stream in self.streams if stream.is_limit), None)

    @property
    def gate(self) -> Stream | None:
        return next((stream for stream in self.streams if stream.is_gate), None)

    def symbols(self) -> set[Symbol]:
        numbers = [*self.extents, *(count for _, count in self.ragged)]
        numbers += [number for s in self.streams for number in (s.base, *s.strides, *s.within)]
        fed = (feed.producer.symbols() for feed in self.feeds)
        return set[Symbol]().union(*map(symbols_of, numbers), *fed)

    def map_numbers(self, change: Callable[[Num], Num]) -> Nest:
        streams = (
            replace(
                s,
                base=change(s.base),
                strides=tuple(map(change, s.strides)),
                within=tuple(map(change, s.within)),
            )
            for s in self.streams
        )
        return replace(self, extents=tuple(map(change, self.extents)), streams=tuple(streams))

    def map_views(self, change: Callable[[View], View]) -> Nest:
        """Apply one function of the view algebra to the walk of every stream."""
        views = [change(View(0, self.extents, stream.strides)) for stream in self.streams]
        streams = (
            replace(stream, base=stream.base + stream.size * view.offset, strides=view.strides)
            for stream, view in zip(self.streams, views)
        )
        return replace(self, extents=views[0].sizes, streams=tuple(streams))

    def with_axes(self, axes: Iterable[int]) -> Nest:
        """Ragged axes must stay together."""
        chosen = list(axes)
        ragged = (
            Ragged(range(chosen.index(cut[0]), chosen.index(cut[-1]) + 1), points)
            for cut, points in self.ragged
        )
        return replace(self.map_views(lambda view: permute(view, chosen)), ragged=tuple(ragged))

    def sliced(self, axis: int, start: Num, count: Num, step: int = 1) -> Nest:
        starts: list[Num] = [0] * self.rank
        sizes, steps = list(self.extents), [1] * self.rank
        starts[axis], sizes[axis], steps[axis] = start, count, step
        return self.map_views(lambda view: subview(view, starts, sizes, steps))

    def joined(self, kept: int, other: int, distance: int) -> Nest:
        """Stream `other` as part of `kept`, from which it is `distance` elements away."""
        first, second = self.streams[kept], self.streams[other]
        streams = list(self.streams)
        streams[kept] = replace(
            first,
            loads=first.loads | {offset + distance for offset in second.loads},
            stores=first.stores | {offset + distance for offset in second.stores},
            is_hoisted=first.is_hoisted or second.is_hoisted,
            is_sparing=first.is_sparing or second.is_sparing,
        )
        del streams[other]
        places = (
            (kept, offset + distance) if stream == other else (stream - (stream > other), offset)
            for stream, offset in self.places
        )
        return replace(self, streams=tuple(streams), places=tuple(places))
