"""Writes a search along a row: vectors find the best term, and the body runs for that alone."""

from collections.abc import Sequence
from functools import partial
from math import inf
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, i1, i32
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.nest import Ragged, Search
from xdsl_memref_ext.layout.loops.schedule import Schedule
from xdsl_memref_ext.layout.loops.tiles import Point
from xdsl_memref_ext.syntax.gaps.arith_casts import ExtUIOp, TruncIOp
from xdsl_memref_ext.syntax.gaps.defining import shaped_like
from xdsl_memref_ext.transforms.loops.body import Body, Compute, needed_for
from xdsl_memref_ext.transforms.loops.row_terms import Named, RowTerms, across_rows
from xdsl_memref_ext.transforms.loops.tile_body import TileBody
from xdsl_memref_ext.transforms.loops.tile_lanes import vector_type
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter
from xdsl_memref_ext.transforms.synonyms.real import Real

# A row goes in parts of so many turns, so that a byte can count them.
_TURNS = 255


class RowSearch(TileBody):
    """Each lane keeps its best term, and the turn in which it saw that. Turns count from 1."""

    def __init__(
        self, emit: PointerEmitter, schedule: Schedule, body: Body, uniforms: Named, scratch: Num
    ) -> None:
        super().__init__(emit, across_rows(schedule), body, uniforms, scratch)
        self.search = search = cast(Search, self.nest.search)
        (test,) = (s for s in body.inner if isinstance(s, Compute) and search.test in s.results)
        self.term, self.best = test.operands[search.side], test.operands[1 - search.side]
        self.terms = RowTerms(emit, schedule, body, [self.term], uniforms)
        self.lanes = self.terms.tile.lanes

    def _compare(self, predicate: str, left: SSAValue, right: SSAValue) -> SSAValue:
        if self.search.predicate[0] == "o":
            return Real(self.emit, left, {}).test(predicate, Real(self.emit, right, {}))
        return self.emit.compare(predicate, left, right, shaped_like(left.type, i1))

    def _better(self, term: SSAValue, best: SSAValue) -> SSAValue:
        strictly = self.search.predicate[:2] + "t"
        return self.emit.select(self._compare(strictly, term, best), term, best)

    def _worst(self) -> float:
        half = 1 << 8 * self.search.size - 1
        ends = {"o": (-inf, inf), "s": (-half, half - 1), "u": (0, -1)}[self.search.predicate[0]]
        return ends[self.search.predicate[1] == "l"]

    def _best_of_lanes(self, bests: SSAValue) -> SSAValue:
        """In every lane."""
        shuffle, count = self.terms.memory.shuffle, self.lanes
        while (count := count // 2) > 0:
            halves = range(count), range(count, 2 * count)
            bests = self._better(*(shuffle(bests, bests, half) for half in halves))
        return shuffle(bests, bests, [0] * self.lanes)

    def _place(self, is_best: SSAValue, turns: SSAValue, first: Num) -> Num:
        """Of the first best term or the last, whichever the comparison would keep."""
        emit, kind = self.emit, vector_type(i32, self.lanes)
        takes_last = "e" in self.search.predicate
        if turns.type != kind:
            turns = emit.value(TruncIOp if self.search.size > 4 else ExtUIOp, [turns], kind)
        starts = emit.binary(arith.MuliOp, turns, emit.constant(self.lanes, kind))
        keys = emit.binary(arith.AddiOp, starts, self.terms.memory.numbers(i32, range(self.lanes)))
        keys = emit.select(is_best, keys, emit.constant(0 if takes_last else -1, kind))
        reduction = f"vector.reduce.{'umax' if takes_last else 'umin'}"
        key = emit.number(emit.intrinsic(reduction, keys, result=i32), 0, (_TURNS + 1) * self.lanes)
        turn = fn.maximum(fn.floordiv(key, self.lanes) - 1, 0)
        return emit.computed(self._start(first + turn * self.lanes) + fn.mod(key, self.lanes))

    def _start(self, index: Num) -> Num:
        """The last vector moves back. A term that comes twice changes nothing."""
        return self.emit.computed(fn.minimum(index, self.nest.extents[-1] - self.lanes))

    def _turn(
        self, index: Num, bests: SSAValue, turns: SSAValue, now: SSAValue, *odd: SSAValue
    ) -> Values:
        emit, origin = self.emit, [*self.origin[:-1], self._start(index)]
        term = self.terms.compute(origin, self.values[0])[0][self.term]
        turns = emit.select(self._compare(self.search.predicate, term, bests), now, turns)
        now = emit.binary(arith.AddiOp, now, emit.constant(1, now.type))
        seen = (emit.select(self._compare("uno", term, term), term, nans) for nans in odd)
        return [self._better(term, bests), turns, now, *seen]

    def _is_plain(self, total: SSAValue, nans: SSAValue, so_far: SSAValue) -> Num:
        """Whether no NaN is about, and no zero whose sign a maximum would mind."""
        emit = self.emit
        is_zero = self._compare("oeq", total, emit.constant(0, total.type))
        is_odd = emit.binary(arith.OrIOp, self._compare("uno", nans, so_far), is_zero)
        return fn.negation(emit.number(emit.intrinsic("vector.reduce.or", is_odd, result=i1)))

    def _part(self, instances: list[Point], first: Num, *now: SSAValue) -> Values:
        emit, running, search = self.emit, self._running(), self.search
        running.set(now)
        end = emit.computed(fn.minimum(first + _TURNS * self.lanes, self.nest.extents[-1]))
        self._run(needed_for(self.body.inner, [self.best], stores=False), instances)
        so_far = self.terms.memory.spread(self.values[0][self.best])
        kind, counts = so_far.type, vector_type(IntegerType(8 * search.size), self.lanes)
        initial = [emit.constant(self._worst(), kind), *(emit.constant(n, counts) for n in (0, 1))]
        initial += [emit.constant(0, kind)] * search.minds_nan
        bests, turns, _, *nans = emit.loop(
            first, end, self._turn, initial, self.lanes, as_written=True
        )
        total = self._best_of_lanes(bests)
        is_best = self._compare(search.predicate[:2] + "e", bests, total)
        start = self._place(is_best, turns, first)
        stop = start + 1
        if nans:
            is_plain = self._is_plain(total, nans[0], so_far)
            start, stop = fn.select(is_plain, start, first), fn.select(is_plain, stop, end)
        self._loop([self.nest.rank - 1], start, stop, instances)
        return running.get()

    def _ordered_loops(
        self, axes: Sequence[int], instances: list[Point], cut: Ragged | None = None
    ) -> None:
        if len(axes) != 1:
            return super()._ordered_loops(axes, instances, cut)
        self._flush(self._moving)
        running, part = self._running(), partial(self._part, instances)
        length, step = self.nest.extents[-1], _TURNS * self.lanes
        running.set(self.emit.loop(0, length, part, running.get(), step, as_written=True))
