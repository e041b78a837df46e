"""Writes the loads, shuffles and stores of a tile."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, reduce
from math import gcd
from typing import Any

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import (
    DenseIntOrFPElementsAttr,
    IntegerType,
    UnitAttr,
    VectorType,
    i1,
    i32,
    i64,
)
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.shuffles import Network
from xdsl_memref_ext.layout.loops.tiles import Point, Tile, row_indices
from xdsl_memref_ext.layout.loops.transfers import Lanes, Place, Window
from xdsl_memref_ext.transforms.emitter import INDEX
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter, dense_array

Ranges = Mapping[int, tuple[Num, Num]]
"""For some axes, the indices in a tile that are its own. An edge tile shares the rest."""


@lru_cache(maxsize=256)
def vector_type(lane: Any, count: int) -> Attribute:
    return VectorType(lane, [count])


class TileMemory:
    """A tile of one iteration has scalars in place of vectors."""

    def __init__(self, emit: PointerEmitter, tile: Tile) -> None:
        self.emit, self.tile = emit, tile
        self.width = tile.lanes * tile.copies

    def type_of(self, lane: Attribute, count: int | None = None) -> Attribute:
        return lane if self.width == 1 else vector_type(lane, count or self.width)

    def spread(self, scalar: SSAValue, count: int | None = None) -> SSAValue:
        kind = self.type_of(scalar.type, count)
        if kind == scalar.type:
            return scalar
        return self.emit.once(
            (scalar, kind), lambda: self.emit.value(vector.BroadcastOp, [scalar], kind)
        )

    def _constant(self, lane: Any, values: Sequence[int]) -> SSAValue:
        kind: Any = vector_type(lane, len(values))
        return self.emit.once(
            (kind, *values),
            lambda: self.emit.value(
                arith.ConstantOp, (), kind, value=DenseIntOrFPElementsAttr.from_list(kind, values)
            ),
        )

    def _shuffle(self, first: SSAValue, second: SSAValue, mask: Sequence[int]) -> SSAValue:
        have: Any = first.type
        if len(mask) == have.element_count() and all(
            lane in (k, -1) for k, lane in enumerate(mask)
        ):
            return first
        kind = vector_type(have.element_type, len(mask))
        return self.emit.value(
            vector.ShuffleOp, [first, second], kind, mask=dense_array(i64, *mask)
        )

    def _run(self, network: Network, sources: Sequence[SSAValue]) -> list[SSAValue]:
        """Each copy of the tile is shuffled within its own part of the vector."""
        vectors, lanes = list(sources), self.tile.lanes
        for shuffle in network.shuffles:
            mask = [
                k if k < 0 else copy * lanes + k + (k >= lanes) * (self.width - lanes)
                for copy in range(self.tile.copies)
                for k in shuffle.mask
            ]
            vectors.append(self._shuffle(vectors[shuffle.first], vectors[shuffle.second], mask))
        return [vectors[result] for result in network.results]

    def _pointers(self, stream: Stream, origin: Sequence[Num], window: Window) -> list[SSAValue]:
        emit, tile = self.emit, self.tile
        start = emit.at(emit.pointer(stream.base), stream.address(origin) - stream.base)
        offset = (
            stream.address(row_indices(stream, window.row))
            - stream.base
            + window.start * stream.size
        )
        if tile.is_one_access(stream, window):
            return [emit.at(start, offset)]
        step = stream.strides[tile.lead] * tile.shape[tile.lead] * stream.size
        return [emit.at(emit.at(start, copy * step), offset) for copy in range(tile.copies)]

    def _load_window(self, stream: Stream, origin: Sequence[Num], window: Window) -> SSAValue:
        pointers, word = self._pointers(stream, origin, window), IntegerType(8 * stream.size)
        each = self.width // len(pointers)
        length = each if window.length == self.tile.lanes else window.length
        loaded = {
            p: self.emit.load(p, self.type_of(word, length), 1) for p in dict.fromkeys(pointers)
        }
        if self.width == 1:
            return loaded[pointers[0]]
        if len(loaded) == 1:
            mask = [k if k < length else -1 for _ in pointers for k in range(each)]
            return self._shuffle(loaded[pointers[0]], loaded[pointers[0]], mask)
        widening = [k if k < length else -1 for k in range(each)]
        parts = [self._shuffle(part, part, widening) for part in loaded.values()]
        while len(parts) > 1:
            each *= 2
            parts = [self._shuffle(a, b, range(each)) for a, b in zip(parts[::2], parts[1::2])]
        return parts[0]

    def load(
        self, stream: Stream, origin: Sequence[Num], registers: Sequence[Lanes]
    ) -> list[SSAValue]:
        transfer = self.tile.transfer(registers, is_store=False)
        return self._run(
            transfer.network, [self._load_window(stream, origin, w) for w in transfer.windows]
        )

    def count(self, stream: Stream, origin: Sequence[Num], points: Sequence[Point]) -> SSAValue:
        """The addresses of a counter stream."""
        emit = self.emit
        if self.width == 1:
            return emit.index(stream.address([a + b for a, b in zip(origin, points[0])]))
        total = self.spread(emit.index(stream.address(origin)))
        for axis, stride in enumerate(stream.strides):
            indices = self._indices(
                [point[axis] for point in points], axis, range(self.tile.copies)
            )
            if stride != 0 and any(indices):
                steps = emit.binary(
                    arith.MuliOp, self.spread(emit.index(stride)), self._constant(INDEX, indices)
                )
                total = emit.binary(arith.AddiOp, total, steps)
        return total

    def _indices(self, indices: Sequence[int], axis: int, copies: Sequence[int]) -> list[int]:
        step = self.tile.shape[axis] * (axis == self.tile.lead)
        return [index + copy * step for copy in copies for index in indices]

    def _own_lanes(
        self, points: Sequence[Point], copies: Sequence[int], ranges: Ranges
    ) -> SSAValue:
        emit, tests = self.emit, []
        for axis, (first, end) in ranges.items():
            indices = self._constant(
                i32, self._indices([point[axis] for point in points], axis, copies)
            )
            count = len(points) * len(copies)
            low, high = (self.spread(emit.integer(bound, i32), count) for bound in (first, end))
            mask = vector_type(i1, count)
            tests += [
                emit.compare("sge", indices, low, mask),
                emit.compare("slt", indices, high, mask),
            ]
        return reduce(lambda a, b: emit.binary(arith.AndIOp, a, b), tests)

    def store(
        self,
        stream: Stream,
        origin: Sequence[Num],
        values: Mapping[Lanes, SSAValue],
        point_of: Callable[[], Mapping[Place, Point]],
        edges: Ranges,
        *,
        blends: bool,
        streaming: int,
    ) -> None:
        """If it `blends`, a tile keeps the elements outside its `edges` as they are."""
        emit, tile = self.emit, self.tile
        transfer = tile.transfer(list(values), is_store=True)
        parts: list[tuple[SSAValue, SSAValue, Window, Sequence[int]]] = []
        for window, value in zip(
            transfer.windows, self._run(transfer.network, list(values.values()))
        ):
            pointers = self._pointers(stream, origin, window)
            for copy, pointer in enumerate(pointers):
                copies = range(tile.copies) if len(pointers) == 1 else [copy]
                lanes = [copy * tile.lanes + k for copy in copies for k in range(window.length)]
                parts.append(
                    (
                        pointer,
                        value if self.width == 1 else self._shuffle(value, value, lanes),
                        window,
                        copies,
                    )
                )

        def put(
            pointer: SSAValue,
            value: SSAValue,
            window: Window,
            copies: Sequence[int],
            past_cache: int = 0,
        ) -> None:
            if window.holes:
                mask = self._constant(
                    i1, [int(k not in window.holes) for _ in copies for k in range(window.length)]
                )
                emit.intrinsic("masked.store", value, pointer, mask)
            elif past_cache:
                alignment = gcd(
                    past_cache,
                    stream.size * window.start,
                    stream.size * tile.shape[tile.lead] * copies[0],
                    stream.size * window.length * len(copies),
                )
                emit.store(value, pointer, alignment).properties["nontemporal"] = UnitAttr()
            else:
                emit.store(value, pointer, 1)

        def at_edge() -> None:
            points = point_of() if blends else {}
            for pointer, value, window, copies in parts:
                if blends:
                    any_point = tile.registers[0][0]
                    own = self._own_lanes(
                        [points[p] if p else any_point for p in window.places], copies, edges
                    )
                    value = emit.select(own, value, emit.load(pointer, value.type, 1))
                put(pointer, value, window, copies)

        def inside() -> None:
            for part in parts:
                put(*part, streaming)

        whole = [fn.eq(first, 0) for first, _ in edges.values()]
        whole += [fn.eq(end, tile.steps[axis]) for axis, (_, end) in edges.items()]
        is_aligned = fn.eq(fn.mod(stream.address(origin), streaming), 0) if streaming else 1
        emit.branch(fn.all_of(*whole) if blends else is_aligned, inside, at_edge)
