"""Splits loops that branches, clamps or remainders keep from being planned, as in a padded row.

The loop then goes through its range in pieces. Those at the edges run as written, and the others
in a version whose indices are affine. The iterations keep their order.
"""

from collections.abc import Generator
from contextlib import contextmanager
from typing import cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, substitute, symbols_of
from xdsl_memref_ext.layout.loops.oracle import SHORT
from xdsl_memref_ext.layout.loops.pieces import narrowed
from xdsl_memref_ext.layout.quantify import facts_in
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import ACCESSES, loop_bounds
from xdsl_memref_ext.transforms.loops.body import LoopNest, Unplannable
from xdsl_memref_ext.transforms.loops.finding import move_here
from xdsl_memref_ext.transforms.loops.levels import MAX_BODY_OPS, body_ops
from xdsl_memref_ext.transforms.loops.piecewise import piecewise_loops
from xdsl_memref_ext.transforms.loops.reading import read_nest
from xdsl_memref_ext.transforms.loops.straightening import Straightener, placeholder
from xdsl_memref_ext.transforms.lower_control import lower_control
from xdsl_memref_ext.transforms.lower_structured import lower_structured
from xdsl_memref_ext.transforms.module_symbols import AT_EDGES, IN_PIECES
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values
from xdsl_memref_ext.transforms.symbolic import Symbolic

# After a piece that the fast version cannot take, it is not tried again for this many steps.
_RETRY_STEPS = 4


def read_if_possible(op: Operation, symbolic: Symbolic) -> LoopNest | None:
    try:
        return read_nest(op, symbolic)
    except Unplannable:
        return None


class _Splitter:
    """`loop` is an `scf.for` without results, and with a constant step."""

    def __init__(self, loop: Operation, step: int, symbolic: Symbolic) -> None:
        self.loop, self.step, self.upper = loop, step, loop.operands[1]
        self.emit = emit = Emitter(cast(Operation, loop.next_op), symbolic)
        emit.location = loop.location
        self.ends = placeholder(), placeholder()
        # These give the index of the fast version its known range.
        self.bounds = [
            emit.binary(clamp, bound, end)
            for clamp, bound, end in zip((arith.MaxSIOp, arith.MinSIOp), loop.operands, self.ends)
        ]
        self.fast = emit.insert(loop.clone())
        self.fast.set_operands([*self.bounds, loop.operands[2]])
        self.straight = Straightener(self.fast, loop, symbolic)

    def _on_grid(self, index: Num, start: Num, end: Num) -> Num:
        inside = fn.maximum(fn.minimum(self.emit.computed(index), end), start)
        return self.emit.computed(start + fn.ceildiv(inside - start, self.step) * self.step)

    def _next_piece(self, start: Num, end: Num) -> Values:
        """Its two ends and its quotients. They are guessed first, and then tested exactly."""
        emit, straight, index = self.emit, self.straight, self.straight.index
        symbols = [quotient.symbol for quotient in straight.quotients]
        lasting = (f for f in facts_in(straight.likely) if symbols_of(f).isdisjoint(symbols))
        first, last_end = narrowed(lasting, index, start, end)
        first = self._on_grid(first, start, end)
        for symbol, number, divisor in straight.quotients:
            emit.bind(symbol, emit.index(fn.floordiv(substitute(number, {index: first}), divisor)))
        stop = self._on_grid(narrowed(facts_in(straight.likely), index, start, end)[1], first, end)
        for place, number in zip(self.ends, (first, stop)):
            emit.bind(emit.symbolic.symbol(place), emit.index(number))
        applies = fn.all_of(fn.lt(first, stop), straight.guard)
        retry = fn.maximum(stop, first + _RETRY_STEPS * self.step)
        later = fn.select(fn.le(last_end, first), end, retry)
        ends = (fn.select(applies, number, later) for number in (first, stop))
        return [*map(emit.index, ends), *(emit.index(symbol.expr) for symbol in symbols)]

    def _run_piece(self, now: SSAValue) -> Values:
        emit, quotients = self.emit, [q.symbol.origin for q in self.straight.quotients]
        start, end = (Symbol(v, -MAX_EXTENT, MAX_EXTENT).expr for v in (now, self.upper))
        is_near = fn.all_of(
            *(fn.in_range(emit.number(v) + MAX_EXTENT, 2 * MAX_EXTENT) for v in (now, self.upper))
        )
        found = emit.branch(
            fn.all_of(is_near, fn.lt(start + SHORT, end)),
            lambda: self._next_piece(start, end),
            lambda: [self.upper] * (2 + len(quotients)),
        )
        for place, value in zip((*self.ends, *quotients), found):
            place.replace_all_uses_with(value)
        slow_end = emit.binary(arith.MinSIOp, found[0], self.upper)
        self.loop.set_operands([now, slow_end, self.loop.operands[2]])
        for op in (self.loop, *(bound.owner for bound in self.bounds), self.fast):
            move_here(emit, cast(Operation, op))
        return [found[1]]

    def run(self) -> bool:
        """Whether the fast version has become a nest that the planner can read."""
        emit = self.emit
        try:
            self.straight.run()
        except Unplannable:
            return False
        # Pieces are of no use against conditions on data.
        is_idle = self.straight.likely == 1 and read_if_possible(self.loop, emit.symbolic)
        if is_idle or not read_if_possible(self.fast, emit.symbolic):
            return False
        self.loop.attributes[AT_EDGES] = UnitAttr()
        (end,) = emit.loop_while(
            lambda now: fn.lt(emit.number(now), emit.number(self.upper)),
            self._run_piece,
            self.loop.operands[:1],
        )
        cast(Operation, end.owner).attributes[IN_PIECES] = UnitAttr()
        return True


@contextmanager
def lowered_copy(op: Operation, symbolic: Symbolic) -> Generator[Operation]:
    """For a while, an op before `op` that holds a clone, with `scf` ops round each access."""
    emit = Emitter(op, symbolic)
    trial = emit.create(scf.ExecuteRegionOp, (), (), [emit.region(lambda: ())])
    block = trial.regions[0].block
    block.insert_op_before(clone := op.clone(), cast(Operation, block.last_op))
    for inner in list(clone.walk(region_first=True)):
        if structured(inner) and any(part.name in ACCESSES for part in inner.walk()):
            lower_structured(inner, symbolic)
    lower_control(trial)
    yield trial
    cast(Block, trial.parent).erase_op(trial)


def _split(op: Operation, trial: Operation, symbolic: Symbolic) -> None:
    """It works on the `lowered_copy`, so that `op` stays as it is unless the split is of use."""
    loop = next(iter(piecewise_loops(trial, symbolic)), trial)
    bounds = loop_bounds(loop, symbolic.number)
    step = bounds[0].step if bounds and not loop.results and loop.operands[0].type == INDEX else 0
    if isinstance(step, int) and 0 < step < MAX_EXTENT and _Splitter(loop, step, symbolic).run():
        emit = Emitter(op, symbolic)
        for made in body_ops(trial)[:-1]:
            move_here(emit, made)
        cast(Block, op.parent).erase_op(op)


def split_loops(module: ModuleOp) -> None:
    """Checks must be in place: they stay in the pieces that run as written."""
    symbolic = Symbolic()
    for op in piecewise_loops(module, symbolic):
        is_small = sum(1 for _ in op.walk()) <= MAX_BODY_OPS
        if (
            is_small
            and not op.results
            and (not (found := read_if_possible(op, symbolic)) or found.speculated)
        ):
            with lowered_copy(op, symbolic) as trial:
                _split(op, trial, symbolic)
