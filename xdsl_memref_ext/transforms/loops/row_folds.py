"""Writes a tile that folds each of its rows in a vector of its own, as for an integer sum."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import inf
from typing import Any, NamedTuple, cast

from xdsl.ir import SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Ragged
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Point
from xdsl_memref_ext.transforms.loops.body import Body, Compute, needed_for, new_name
from xdsl_memref_ext.transforms.loops.row_terms import Named, RowTerms, across_rows
from xdsl_memref_ext.transforms.loops.tile_body import TileBody
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter

_NEUTRAL = {"andi": -1, "minui": -1, "maximumf": -inf, "minimumf": inf}
_COUNTS_EACH_TERM = ("arith.addi", "arith.xori")


class _Fold(NamedTuple):
    step: Compute
    term: int
    # The name of a whole row's result.
    total: int

    @property
    def neutral(self) -> float:
        half = 1 << bit_width(self.step.result_types[0]) - 1
        values = {**_NEUTRAL, "maxsi": -half, "minsi": half - 1}
        return values.get(self.step.op_type.name.partition(".")[2], 0)


class RowFolds(TileBody):
    """The body then runs once for each row, with the result of the row as its only term."""

    def __init__(
        self, emit: PointerEmitter, schedule: Schedule, body: Body, uniforms: Named, scratch: Num
    ) -> None:
        sides = dict(schedule.tile.nest.folds)
        self.folds: list[_Fold] = []
        steps = list(body.inner)
        for position, step in enumerate(steps):
            if isinstance(step, Compute) and (side := sides.get(step.results[0])) is not None:
                # Flags that rule out overflow hold only for the written order.
                plain = replace(step, properties={})
                self.folds.append(fold := _Fold(plain, step.operands[1 - side], new_name()))
                steps[position] = replace(plain, operands=(step.operands[side], fold.total))
        updates = needed_for(steps, (name for _, _, name in body.carried), stores=True)
        super().__init__(
            emit, across_rows(schedule), replace(body, inner=updates), uniforms, scratch
        )
        self.terms = RowTerms(emit, schedule, body, [fold.term for fold in self.folds], uniforms)

    def _ordered_loops(
        self, axes: Sequence[int], instances: list[Point], cut: Ragged | None = None
    ) -> None:
        emit, terms, length = self.emit, self.terms, self.nest.extents[-1]
        rows, lanes, origin = self.tile.lanes, terms.tile.lanes, list(self.origin)
        # x86 multiplies such lanes and adds the products in pairs, in one step.
        in_pairs = self.nest.sums_short_products and lanes > rows

        def add(index: Num, *running: SSAValue, own: SSAValue | None = None) -> Values:
            made, results = terms.compute([*origin[:-1], index], self.values[0]), list[SSAValue]()
            for (fold, values), so_far in zip(product(self.folds, made), running):
                term = values[fold.term]
                if own and fold.step.op_type.name in _COUNTS_EACH_TERM:
                    term = emit.select(own, term, emit.constant(0, term.type))
                term = self._halved(fold, [term], 1)[0] if in_pairs else term
                results += self._compute(fold.step, [term, so_far], any_width=True)
            return results

        def add_rows(outer: Sequence[int], running: Values) -> Values:
            if outer:

                def row(index: Num, *now: SSAValue) -> Values:
                    origin[outer[0]] = index
                    return add_rows(outer[1:], now)

                first, end = self.ranges.get(outer[0], (0, self.nest.extents[outer[0]]))
                return emit.loop(first, end, row, running, as_written=True)
            terms.start_row([*origin[:-1], 0])
            whole = emit.loop(0, length - left, add, running, lanes, as_written=True)
            return emit.branch(fn.lt(0, left), lambda: add_rest(whole), lambda: whole)

        def add_rest(whole: Values) -> Values:
            ranges = {self.nest.rank - 1: (lanes - left, lanes)}
            own = terms.memory.own_lanes(terms.tile.registers[0], [0], ranges)
            return add(length - lanes, *whole, own=own)

        left, each = emit.computed(fn.mod(length, lanes)), lanes >> in_pairs
        kinds = (terms.memory.type_of(fold.step.result_types[0], each) for fold in self.folds)
        neutral = [emit.constant(fold.neutral, kind) for fold, kind in zip(self.folds, kinds)]
        running = add_rows(axes[:-1], [value for value in neutral for _ in range(rows)])
        for k, fold in enumerate(self.folds):
            vectors = running[k * rows : (k + 1) * rows]
            for halvings in range(1, each.bit_length()):
                vectors = self._halved(fold, vectors, each >> halvings)
            self.values[0][fold.total] = self.memory.first_lanes(vectors[0])
        self._run(self.body.inner, instances)

    def _halved(self, fold: _Fold, vectors: Values, length: int) -> Values:
        """Combine each two neighbouring runs of `length` lanes. Two vectors then fit into one."""
        pairs = list(zip(vectors[::2], vectors[1::2]))
        count = cast(Any, vectors[0].type).element_count() * (2 if pairs else 1)
        halves = [[k for k in range(count) if k // length % 2 == side] for side in (0, 1)]
        sides = (
            [self.memory.shuffle(*two, half) for half in halves]
            for two in pairs or [(vectors[0], vectors[0])]
        )
        return [self._compute(fold.step, both, any_width=True)[0] for both in sides]
