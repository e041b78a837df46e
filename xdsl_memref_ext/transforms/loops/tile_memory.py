"""Writes the loads, shuffles and stores of a tile."""

from collections.abc import Iterator, Sequence
from functools import reduce
from math import gcd, prod
from typing import NamedTuple, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, UnitAttr, i1, i32
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.prefetching import Sweep
from xdsl_memref_ext.layout.loops.shuffles import Network
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.layout.loops.tiles import Point, row_bytes
from xdsl_memref_ext.layout.loops.transfers import Lanes, Window
from xdsl_memref_ext.syntax.gaps.arith_casts import TruncIOp
from xdsl_memref_ext.transforms.loops.sparing import changed_lanes, store_marked
from xdsl_memref_ext.transforms.loops.tile_lanes import Ranges, TileLanes
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import VOLATILE, PointerEmitter

_MANY_ROWS = 8
_FIRST_CACHE, _SECOND_CACHE = 3, 2


class Result(NamedTuple):
    """A vector to store: the element and the iteration of each lane."""

    lanes: Lanes
    value: SSAValue
    points: Sequence[Point]
    # What it overwrites, if that was loaded.
    old: SSAValue | None


class _Piece(NamedTuple):
    """One store instruction, for a window in some copies of the tile."""

    pointer: SSAValue
    value: SSAValue
    window: Window
    copies: Sequence[int]


def fetch_lines(
    emit: PointerEmitter, pointer: SSAValue, lines: Sequence[int], locality: int = _FIRST_CACHE
) -> None:
    reading_data = [emit.integer(hint, i32) for hint in (0, locality, 1)]
    for line in lines:
        emit.intrinsic("prefetch", emit.at(pointer, line), *reading_data)


def _is_whole(edges: Ranges) -> Num:
    return fn.all_of(*(fn.eq(first, 0) for first, _ in edges.values()))


class TileMemory(TileLanes):
    def _run(self, network: Network, sources: Sequence[SSAValue]) -> list[SSAValue]:
        """Each copy of the tile is shuffled within its own part of the vector."""
        vectors, lanes = list(sources), self.tile.lanes
        for shuffle in network.shuffles:
            mask = [
                k if k < 0 else copy * lanes + k + (k >= lanes) * (self.width - lanes)
                for copy in range(self.tile.copies)
                for k in shuffle.mask
            ]
            vectors.append(self.shuffle(vectors[shuffle.first], vectors[shuffle.second], mask))
        return [vectors[result] for result in network.results]

    def _pointers(self, stream: Stream, origin: Sequence[Num], window: Window) -> list[SSAValue]:
        emit, tile = self.emit, self.tile
        start = emit.at(emit.pointer(stream.base), stream.address(origin) - stream.base)
        if self._has_many_rows(stream):
            # LLVM would give each row a counter of its own in each loop. This hides how it moves.
            start = emit.once(
                ("hidden", start), lambda: emit.intrinsic("ptrmask", start, -1, result=start.type)
            )
        row = row_bytes(stream, window.row)
        copies = 1 if tile.is_one_access(stream, window) else tile.copies
        step = stream.strides[tile.lead] * tile.shape[tile.lead] * stream.size if copies > 1 else 0
        # Constants come last, where they are part of the instruction.
        moves = (
            sorted((copy * step, row, window.start * stream.size), key=lambda n: isinstance(n, int))
            for copy in range(copies)
        )
        return [reduce(emit.at, parts, start) for parts in moves]

    def _has_many_rows(self, stream: Stream) -> bool:
        steps = zip(self.tile.steps, stream.strides)
        return prod(n for n, stride in steps if not isinstance(stride, int)) >= _MANY_ROWS

    def _must_stay_a_load(self, stream: Stream) -> bool:
        """LLVM may take memory that was never written for equal to any new value.

        It also makes a masked store of a choice between old and new, which is slow on AMD's AVX2.
        """
        may_blend = self.tile.nest.is_slow_on_scalars and self.width > 1 and not self.tile.masks
        return stream.is_sparing or (may_blend and bool(stream.stores))

    def _load_window(self, stream: Stream, origin: Sequence[Num], window: Window) -> SSAValue:
        pointers, word = self._pointers(stream, origin, window), IntegerType(8 * stream.size)
        if stream.within and self.width == 1:
            address, (first, end) = self.emit.address(pointers[0]), stream.within
            pointers = [
                self.emit.pointer(fn.minimum(fn.maximum(address, first), end - stream.size))
            ]
        each = self.width // len(pointers)
        length = each if window.length == self.tile.lanes else window.length
        loaded = {
            p: self.emit.load(p, self.type_of(word, length), 1) for p in dict.fromkeys(pointers)
        }
        if self._must_stay_a_load(stream):
            for value in loaded.values():
                cast(Operation, value.owner).attributes[VOLATILE] = UnitAttr()
        if self.width == 1:
            return loaded[pointers[0]]
        if len(loaded) == 1:
            mask = [k if k < length else -1 for _ in pointers for k in range(each)]
            return self.shuffle(loaded[pointers[0]], loaded[pointers[0]], mask)
        widening = [k if k < length else -1 for k in range(each)]
        parts = [self.shuffle(part, part, widening) for part in loaded.values()]
        while len(parts) > 1:
            each *= 2
            parts = [self.shuffle(a, b, range(each)) for a, b in zip(parts[::2], parts[1::2])]
        return parts[0]

    def load(
        self, stream: Stream, origin: Sequence[Num], registers: Sequence[Lanes], prefetch: int
    ) -> list[SSAValue]:
        transfer = self.tile.transfer(stream, registers, is_store=False)
        if prefetch:
            self._prefetch(stream, origin, transfer.windows, prefetch)
        if words := self.tile.packed_words(stream, registers):
            return self._load_packed(stream, origin, words)
        sources: dict[Window, SSAValue] = {}
        for group in self.tile.sliding(stream, transfer.windows):
            sources.update(zip(group, self._load_sliding(stream, origin, group)))
        return self._run(transfer.network, [sources[window] for window in transfer.windows])

    def _load_sliding(
        self, stream: Stream, origin: Sequence[Num], windows: Sequence[Window]
    ) -> list[SSAValue]:
        """Those between the first and the last come from shuffles."""
        first, last = windows[0], windows[-1]
        low = self._load_window(stream, origin, first)
        if first == last:
            return [low]
        high, span = self._load_window(stream, origin, last), last.start - first.start
        both = [*range(self.width), *range(2 * self.width - span, 2 * self.width)]
        moves = (window.start - first.start for window in windows[1:-1])
        return [low, *(self.shuffle(low, high, both[k : k + self.width]) for k in moves), high]

    def _load_packed(
        self, stream: Stream, origin: Sequence[Num], words: Sequence[tuple[Window, int]]
    ) -> list[SSAValue]:
        emit, bits = self.emit, 8 * stream.size
        word = IntegerType(bits * words[0][0].length // self.tile.lanes)
        loaded = {
            window: emit.load(self._pointers(stream, origin, window)[0], self.type_of(word), 1)
            for window in dict.fromkeys(window for window, _ in words)
        }
        shifted = (
            emit.binary(
                arith.ShRUIOp, loaded[window], self.numbers(word, [bits * part] * self.width)
            )
            for window, part in words
        )
        return [emit.value(TruncIOp, [one], self.type_of(IntegerType(bits))) for one in shifted]

    def _prefetch(
        self, stream: Stream, origin: Sequence[Num], windows: Sequence[Window], ahead: int
    ) -> None:
        for window in {(w.row, w.start * stream.size // CACHE_LINE): w for w in windows}.values():
            pointers = self._pointers(stream, origin, window)
            lines = range(ahead, ahead + self.width * stream.size // len(pointers), CACHE_LINE)
            for pointer in dict.fromkeys(pointers):
                fetch_lines(self.emit, pointer, lines)

    def sweep(self, sweep: Sweep, progress: Num) -> None:
        emit = self.emit
        start, lines = sweep.targets(emit.computed(progress))
        fetch_lines(emit, emit.pointer(start), lines, _SECOND_CACHE)

    def _pieces(
        self, stream: Stream, origin: Sequence[Num], results: Sequence[Result]
    ) -> Iterator[_Piece]:
        tile = self.tile
        transfer = tile.transfer(stream, [result.lanes for result in results], is_store=True)
        values = self._run(transfer.network, [result.value for result in results])
        for window, value in zip(transfer.windows, values):
            pointers = self._pointers(stream, origin, window)
            for copy, pointer in enumerate(pointers):
                copies = range(tile.copies) if len(pointers) == 1 else [copy]
                lanes = [copy * tile.lanes + k for copy in copies for k in range(window.length)]
                part = value if self.width == 1 else self.shuffle(value, value, lanes)
                yield _Piece(pointer, part, window, copies)

    def _without_holes(self, piece: _Piece) -> SSAValue:
        mask = [int(k not in piece.window.holes) for k in range(piece.window.length)]
        return self.numbers(i1, mask * len(piece.copies))

    def _put(self, piece: _Piece, size: int, streaming: int = 0) -> None:
        emit, (pointer, value, window, copies) = self.emit, piece
        if window.holes:
            emit.intrinsic("masked.store", value, pointer, self._without_holes(piece))
        elif streaming:
            copy_start = self.tile.shape[self.tile.lead] * copies[0]
            unit = size * gcd(window.start, copy_start, window.length * len(copies))
            emit.store(value, pointer, gcd(streaming, unit)).properties["nontemporal"] = UnitAttr()
        else:
            emit.store(value, pointer, 1)

    def store(
        self,
        stream: Stream,
        origin: Sequence[Num],
        results: Sequence[Result],
        edges: Ranges,
        streaming: int,
        prefetch: int,
    ) -> None:
        """Elements outside `edges` are kept. A tile aligned to `streaming` skips the cache."""
        emit, pieces = self.emit, list(self._pieces(stream, origin, results))
        if prefetch:
            self._prefetch(stream, origin, [piece.window for piece in pieces], prefetch)

        def plainly(alignment: int = 0) -> None:
            for piece in pieces:
                self._put(piece, stream.size, alignment)

        def blended() -> None:
            for piece, own in zip(pieces, self._own_parts(pieces, results, edges)):
                old = emit.load(piece.pointer, piece.value.type, 1)
                if not self.tile.masks:
                    # LLVM would make a masked store of it, which AMD's AVX2 is very slow at.
                    cast(Operation, old.owner).attributes[VOLATILE] = UnitAttr()
                self._put(piece._replace(value=emit.select(own, piece.value, old)), stream.size)

        if stream.is_sparing:
            self._store_sparing(stream, origin, results, pieces, edges)
        elif streaming:
            emit.branch(
                fn.eq(fn.mod(stream.address(origin), streaming), 0),
                lambda: plainly(streaming),
                plainly,
            )
        else:
            emit.branch(_is_whole(edges), plainly, blended)

    def _own_parts(
        self, pieces: Sequence[_Piece], results: Sequence[Result], edges: Ranges
    ) -> Iterator[SSAValue]:
        points = dict(pair for result in results for pair in zip(result.lanes, result.points))
        for piece in pieces:
            yield self.own_lanes([points[p] for p in piece.window.places], piece.copies, edges)

    def _store_sparing(
        self,
        stream: Stream,
        origin: Sequence[Num],
        results: Sequence[Result],
        pieces: Sequence[_Piece],
        edges: Ranges,
    ) -> None:
        emit = self.emit
        changes = [r._replace(value=changed_lanes(emit, r.value, r.old)) for r in results]
        marks = [piece.value for piece in self._pieces(stream, origin, changes)]

        def own_marks() -> Values:
            pairs = zip(self._own_parts(pieces, results, edges), marks)
            return [emit.select(own, mark, emit.constant(0, mark.type)) for own, mark in pairs]

        for piece, mark in zip(pieces, emit.branch(_is_whole(edges), lambda: marks, own_marks)):
            if piece.window.holes:
                mark = emit.select(self._without_holes(piece), mark, emit.constant(0, mark.type))
            store_marked(emit, piece.value, mark, piece.pointer, has_masks=self.tile.masks)
