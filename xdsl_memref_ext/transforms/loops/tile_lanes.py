"""Writes vectors of a tile's width: constants, shuffles, and the indices of its lanes."""

from collections.abc import Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any, cast

from xdsl.dialects import arith, vector
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, IntegerType, VectorType, i1, i32, i64
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, wrapped
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.tiles import Point, Tile
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter, dense_array

Ranges = Mapping[int, tuple[Num, Num]]
"""For some axes, the indices in a tile that are its own. An edge tile shares the rest."""


@lru_cache(maxsize=256)
def vector_type(lane: Any, count: int) -> Attribute:
    return VectorType(lane, [count])


class TileLanes:
    """A tile of one iteration has scalars in place of vectors."""

    def __init__(self, emit: PointerEmitter, tile: Tile) -> None:
        self.emit, self.tile = emit, tile
        self.width = tile.width

    def type_of(self, lane: Attribute, count: int | None = None) -> Attribute:
        return lane if self.width == 1 else vector_type(lane, count or self.width)

    def spread(self, scalar: SSAValue, count: int | None = None) -> SSAValue:
        kind = self.type_of(scalar.type, count)
        if kind == scalar.type:
            return scalar
        return self.emit.once(
            (scalar, kind), lambda: self.emit.value(vector.BroadcastOp, [scalar], kind)
        )

    def numbers(self, lane: Any, values: Sequence[int]) -> SSAValue:
        if self.width == 1:
            return self.emit.integer(values[0], lane)
        kind: Any = vector_type(lane, len(values))
        values = [wrapped(value, bit_width(lane)) for value in values]
        return self.emit.once(
            (kind, *values),
            lambda: self.emit.value(
                arith.ConstantOp, (), kind, value=DenseIntOrFPElementsAttr.from_list(kind, values)
            ),
        )

    def shuffle(self, first: SSAValue, second: SSAValue, mask: Sequence[int]) -> SSAValue:
        have: Any = first.type
        if len(mask) == have.element_count() and all(
            lane in (k, -1) for k, lane in enumerate(mask)
        ):
            return first
        kind = vector_type(have.element_type, len(mask))
        return self.emit.value(
            vector.ShuffleOp, [first, second], kind, mask=dense_array(i64, *mask)
        )

    def first_lanes(self, wide: SSAValue) -> SSAValue:
        """As many as the tile has."""
        if self.width > 1:
            return self.shuffle(wide, wide, range(self.width))
        lane = cast(Any, wide.type).element_type
        return self.emit.value(vector.ExtractOp, [wide], lane, static_position=dense_array(i64, 0))

    def count(
        self, stream: Stream, origin: Sequence[Num], points: Sequence[Point], kind: Attribute
    ) -> SSAValue:
        """The addresses of a counter stream."""
        emit = self.emit
        if self.width == 1:
            return emit.integer(stream.address([a + b for a, b in zip(origin, points[0])]), kind)
        total = self.spread(emit.integer(stream.address(origin), kind))
        for stride, indices in self._moves(stream, points):
            steps = self.spread(emit.integer(stride, kind)), self.numbers(kind, indices)
            total = emit.binary(arith.AddiOp, total, emit.binary(arith.MuliOp, *steps))
        return total

    def test(
        self, stream: Stream, origin: Sequence[Num], points: Sequence[Point], predicate: str
    ) -> SSAValue:
        """Compares them with 0. Narrow lanes will do, if the addresses are near one another."""
        emit, moves, mask = self.emit, self._moves(stream, points), self.type_of(i1)
        distances = [sum(stride * at[k] for stride, at in moves) for k in range(self.width)]
        known = [distance for distance in distances if isinstance(distance, int)]
        beyond = max(map(abs, known), default=0) + 1
        if not 1 < self.width == len(known) or beyond >= 2**31:
            addresses = self.count(stream, origin, points, INDEX)
            return emit.compare(predicate, addresses, emit.constant(0, addresses.type), mask)
        sizes = (n for n in (1, 2, 4, 8) if n >= self.tile.nest.widest and beyond < 1 << 8 * n - 1)
        kind, start = IntegerType(8 * next(sizes)), emit.computed(stream.address(origin))
        bound = self.spread(emit.integer(-fn.minimum(fn.maximum(start, -beyond), beyond), kind))
        return emit.compare(predicate, self.numbers(kind, known), bound, mask)

    def _moves(self, stream: Stream, points: Sequence[Point]) -> list[tuple[Num, list[int]]]:
        """For each axis along which the lanes differ: the stride, and the index of each lane."""
        copies = range(self.tile.copies)
        moves = (
            (stride, self._indices([point[axis] for point in points], axis, copies))
            for axis, stride in enumerate(stream.strides)
        )
        return [(stride, indices) for stride, indices in moves if stride != 0 and any(indices)]

    def _indices(self, indices: Sequence[int], axis: int, copies: Sequence[int]) -> list[int]:
        step = self.tile.shape[axis] * (axis == self.tile.lead)
        return [index + copy * step for copy in copies for index in indices]

    def own_lanes(self, points: Sequence[Point], copies: Sequence[int], ranges: Ranges) -> SSAValue:
        emit, tests = self.emit, []
        for axis, (first, end) in ranges.items():
            indices = self.numbers(
                i32, self._indices([point[axis] for point in points], axis, copies)
            )
            count = len(points) * len(copies)
            low, high = (self.spread(emit.integer(bound, i32), count) for bound in (first, end))
            mask = self.type_of(i1, count)
            tests += [
                emit.compare("sge", indices, low, mask),
                emit.compare("slt", indices, high, mask),
            ]
        return reduce(lambda a, b: emit.binary(arith.AndIOp, a, b), tests)
