"""Writes the running sums of integers along a row, a vector at a time."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.dialects import arith
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Ragged
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Point
from xdsl_memref_ext.transforms.loops.body import Body, Compute
from xdsl_memref_ext.transforms.loops.row_terms import Named, RowTerms, across_rows
from xdsl_memref_ext.transforms.loops.tile_body import TileBody
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter


class _Vectors(RowTerms):
    """`sums` has each sum so far in all lanes, under the name of its next value."""

    def __init__(
        self, emit: PointerEmitter, schedule: Schedule, body: Body, uniforms: Named
    ) -> None:
        super().__init__(emit, schedule, body, [], uniforms, stores=True)
        self.sides, self.sums = dict(self.nest.scans), Named()

    def _compute(self, step: Compute, operands: Values, *, any_width: bool = False) -> Values:
        if (name := step.results[0]) not in self.sums:
            return super()._compute(step, operands)
        emit, shuffle, lanes = self.emit, self.memory.shuffle, self.tile.lanes
        partial = operands[1 - self.sides[name]]
        zeros = emit.constant(0, partial.type)
        # Lanes follow the output, which may go backwards.
        lane_of = {point[-1]: lane for lane, point in enumerate(self.tile.registers[0])}
        for distance in (1 << k for k in range(lanes.bit_length() - 1)):
            moved = [lanes + lane_of.get(step - distance, -1) for step in lane_of]
            partial = emit.binary(arith.AddiOp, partial, shuffle(zeros, partial, moved))
        before, total = self.sums[name], shuffle(partial, partial, [lane_of[lanes - 1]] * lanes)
        self.sums[name] = emit.binary(arith.AddiOp, before, total)
        return [emit.binary(arith.AddiOp, before, partial)]


class RowScans(TileBody):
    """What is left of a row after its whole vectors runs as written."""

    def __init__(
        self, emit: PointerEmitter, schedule: Schedule, body: Body, uniforms: Named, scratch: Num
    ) -> None:
        super().__init__(emit, across_rows(schedule), body, uniforms, scratch)
        self.vectors = _Vectors(emit, replace(schedule, in_order=False), body, uniforms)

    def _ordered_loops(
        self, axes: Sequence[int], instances: list[Point], cut: Ragged | None = None
    ) -> None:
        if len(axes) != 1:
            return super()._ordered_loops(axes, instances, cut)
        emit, vectors, (values,) = self.emit, self.vectors, self.values
        names = {following: name for _, name, following in self.body.carried}
        length, lanes = self.nest.extents[-1], vectors.tile.lanes

        def turn(index: Num, *sums: SSAValue) -> Values:
            vectors.sums = dict(zip(names, sums))
            vectors.compute([*self.origin[:-1], index], values)
            return list(vectors.sums.values())

        whole = emit.computed(length - fn.mod(length, lanes))
        firsts = [vectors.memory.spread(values[name]) for name in names.values()]
        lasts = emit.loop(0, whole, turn, firsts, lanes, as_written=True)
        for name, last in zip(names.values(), lasts):
            values[name] = self.memory.first_lanes(last)
        self._loop(axes, whole, length, instances)
