"""Makes the indices of a loop affine, for a piece of its range such as the inside of a padded row.

Each branch, `min` and `max` takes its likely side, and each quotient stays the same.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import (
    Num,
    Symbol,
    as_atom,
    complexity,
    substitute,
    symbols_of,
    wrapped,
)
from xdsl_memref_ext.layout.loops.pieces import reason_for
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls
from xdsl_memref_ext.transforms.checks.hoisting import guards
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS
from xdsl_memref_ext.transforms.conditions import compared, condition_of
from xdsl_memref_ext.transforms.expansion import Expander
from xdsl_memref_ext.transforms.induction import loop_bounds
from xdsl_memref_ext.transforms.loops.body import Unplannable
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values
from xdsl_memref_ext.transforms.symbolic import Symbolic, is_defined_in, varies_in

# When each of these takes its first operand.
CHOICES = {"arith.minsi": "sle", "arith.maxsi": "sge", "arith.minui": "ule", "arith.maxui": "uge"}
REMAINDERS = ("arith.remsi", "arith.remui", "arith.andi")
QUOTIENTS = ("arith.divsi", "arith.divui", "arith.floordivsi", "arith.shrsi", "arith.shrui")
_WIDE: dict[str, Callable[..., Num]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.index_cast": lambda number: number,
}
# A smaller constant divisor would leave short pieces, and the planner makes axes of it.
_LEAST_DIVISOR = 16
_LIKELY_EXTENT = 1000
_MAX_READS = 128


class Quotient(NamedTuple):
    """`symbol` stands for `number floordiv divisor`, which is the same in the whole piece."""

    symbol: Symbol
    number: Num
    divisor: Num


def placeholder() -> SSAValue:
    return Block(arg_types=[INDEX]).args[0]


class Straightener:
    """Rewrites the `scf.for` `loop`. It is then right wherever `guard` holds before it.

    `loop` is a clone of `original`, before which goes all that is the same in each iteration.
    `likely` is what one iteration needs to take the sides that were chosen.
    """

    def __init__(self, loop: Operation, original: Operation, symbolic: Symbolic) -> None:
        self.loop, self.original, self.symbolic = loop, original, symbolic
        self.index = cast(Symbol, as_atom(symbolic.number(loop.regions[0].block.args[0])))
        self._whole = tuple(map(symbolic.number, original.operands[:2]))
        self.guard: Num = 1
        self.likely: Num = 1
        self.quotients: list[Quotient] = []
        self._example: dict[Symbol, int] = {}
        # The integers that the current op depends on. Each is exact if it fits its type.
        self._read: dict[SSAValue, Num] = {}

    def run(self) -> None:
        """Raises `Unplannable`."""
        self._block(self.loop.regions[0].block)
        for op in list(self.loop.walk(reverse=True, region_first=True)):
            if is_pure(op) and all(result.first_use is None for result in op.results):
                cast(Block, op.parent).erase_op(op)

    def _block(self, block: Block) -> None:
        op = block.first_op
        while op is not None:
            previous, following, self._read = op.prev_op, op.next_op, {}
            if is_pure(op) and all(map(self._is_outside, op.operands)):
                op.detach()
                cast(Block, self.original.parent).insert_op_before(op, self.original)
            elif (results := self._replacement(op)) is not None:
                for old, new in zip(op.results, results):
                    old.replace_all_uses_with(new)
                block.erase_op(op)
                following = previous.next_op if previous else block.first_op
            else:
                for inner in (inner for region in op.regions for inner in region.blocks):
                    self._block(inner)
            op = following

    def _is_outside(self, value: SSAValue) -> bool:
        is_quotient = any(value is quotient.symbol.origin for quotient in self.quotients)
        return not is_quotient and not is_defined_in(value, self.loop)

    def _replacement(self, op: Operation) -> Values | None:
        if calls(op, CHECK):
            self._require(op, self._condition(op))
            return ()
        if op.name == "scf.if":
            return self._taken_side(op)
        if not op.results or not _is_address_type(op.results[0]):
            return None
        if op.name in (*REMAINDERS, *QUOTIENTS) and op.results[0].type == INDEX:
            return self._divided(op)
        if op.name == "arith.select":
            condition = self._condition(op)
        elif op.name in CHOICES:
            condition = compared(CHOICES[op.name], *map(self._exact, op.operands))
        else:
            return None
        truth = self._decide(op, condition)
        return None if truth is None else [op.operands[-2 if truth else -1]]

    def _taken_side(self, op: Operation) -> Values | None:
        if all(map(is_pure, _inside(op))) and not any(map(_is_address_type, op.results)):
            return None
        # That is the form of a test that stands in for the checks of an inner loop.
        if any(AS_WRITTEN in inner.attributes for inner in op.regions[1].walk()):
            self._require(op, self._condition(op))
            truth = True
        elif (truth := self._decide(op, self._condition(op))) is None:
            return None
        side = op.regions[0 if truth else 1]
        return Expander(op).inline(side.block, ()).operands if side.blocks else ()

    def _divided(self, op: Operation) -> Values | None:
        number, divisor = map(self._exact, op.operands)
        if op.name == "arith.andi":
            is_mask = isinstance(divisor, int) and (divisor + 1).bit_count() == 1
            divisor = divisor + 1 if is_mask else 0
        elif "shr" in op.name:
            divisor = 1 << divisor if isinstance(divisor, int) and 0 <= divisor < 63 else 0
        if (isinstance(divisor, int) and divisor < _LEAST_DIVISOR) or self._moves(divisor):
            return None
        rounds_down = op.name in ("arith.floordivsi", "arith.shrsi", "arith.andi")
        valid = fn.all_of(fn.lt(0, divisor), 1 if rounds_down else fn.le(0, number))
        if not self._is_known(valid) or not self._is_known(number):
            return None
        quotient = self._quotient(number, divisor).symbol.expr
        rest = number - quotient * divisor
        self._require(op, fn.all_of(valid, fn.in_range(rest, divisor)), is_likely=True)
        return [Expander(op).index(rest if op.name in REMAINDERS else quotient)]

    def _quotient(self, number: Num, divisor: Num) -> Quotient:
        while inner := [s for s in symbols_of(number) - {self.index} if self._moves(s.expr)]:
            number = substitute(number, {inner[0]: self._range(inner[0])[0]})
        for known in self.quotients:
            if known[1:] == (number, divisor):
                return known
        self.quotients.append(Quotient(self.symbolic.symbol(placeholder()), number, divisor))
        self._example[self.quotients[-1].symbol] = self._value(fn.floordiv(number, divisor))
        return self.quotients[-1]

    def _condition(self, op: Operation) -> Num:
        def read(value: SSAValue) -> Num | None:
            return self._exact(value) if _is_address_type(value) else None

        return condition_of(op.operands[0], read)

    def _exact(self, value: SSAValue) -> Num:
        """Checks compute in wider integers where an index might overflow."""
        if value not in self._read:
            half, op = _half(value), producer(value, *_WIDE)
            number = Symbol(value, -half, half - 1).expr
            if value.type == INDEX:
                number = self.symbolic.wrapping(value)
            elif constant := producer(value, "arith.constant"):
                written = cast(Any, constant.properties["value"]).value.data
                number = wrapped(written, bit_width(value.type))
            elif op and all(map(_is_address_type, op.operands)) and len(self._read) < _MAX_READS:
                self._read[value] = number
                parts = list(map(self._exact, op.operands))
                number = (
                    _WIDE[op.name](*parts) if max(map(complexity, parts)) < _MAX_READS else number
                )
            self._read[value] = number
        return self._read[value]

    def _moves(self, number: Num) -> bool:
        return varies_in(number, self.loop)

    def _is_known(self, number: Num) -> bool:
        """Whether it depends only on the indices of loops, and on values from outside."""
        ranges = (self._range(s) for s in symbols_of(number) if self._moves(s.expr))
        return all(bounds and all(map(self._is_known, bounds)) for bounds in ranges)

    def _range(self, symbol: Symbol) -> tuple[Num, ...]:
        """The bounds of the loop of which `symbol` is the index, if it is one."""
        index = symbol.origin
        if isinstance(index, BlockArgument) and (loop := index.block.parent_op()):
            for bounds in (loop_bounds(loop, self.symbolic.number) or [])[index.index :]:
                return bounds.lower, bounds.upper
        return ()

    def _value(self, number: Num) -> int:
        """In a likely iteration: in the midst of long loops, and off their diagonal."""
        for symbol in symbols_of(number).difference(self._example):
            if bounds := self._whole if symbol is self.index else self._range(symbol):
                lower, upper = map(self._value, bounds)
                eighths = 3 if symbol is self.index else 0 if self._moves(symbol.expr) else 4
                guess = lower + (upper - lower) * eighths // 8
            else:
                is_extent = symbol.low == 0 or symbol in symbols_of(self._whole[1])
                guess = _LIKELY_EXTENT if is_extent else 1
            self._example[symbol] = min(max(guess, symbol.low), symbol.high)
        return cast(int, substitute(number, self._example))

    def _decide(self, op: Operation, condition: Num) -> bool | None:
        if not self._is_known(condition):
            return None
        self._require(op, reason_for(condition, self._value), is_likely=True)
        return bool(self._value(condition))

    def _over_inner_loops(self, op: Operation, condition: Num) -> tuple[Num, Num]:
        """Conditions for `condition` at `op`: in one iteration, and in all."""
        for outer, guard in guards(op, condition, self.symbolic):
            if outer is self.loop:
                return condition, guard
            condition = guard
        raise Unplannable("a condition cannot be tested before the loop")

    def _require(self, op: Operation, condition: Num, *, is_likely: bool = False) -> None:
        each, whole = self._over_inner_loops(op, condition)
        fits = (fn.in_range(n + _half(v), 2 * _half(v)) for v, n in self._read.items())
        self.guard = fn.all_of(self.guard, whole, self._over_inner_loops(op, fn.all_of(*fits))[1])
        if is_likely:
            self.likely = fn.all_of(self.likely, each)


def _is_address_type(value: SSAValue) -> bool:
    return value.type == INDEX or (isinstance(value.type, IntegerType) and value.type.bitwidth > 64)


def _half(value: SSAValue) -> int:
    return 1 << bit_width(value.type) - 1


def _inside(op: Operation) -> list[Operation]:
    return [inner for inner in op.walk() if inner.next_op and inner is not op and not inner.regions]


def is_pure(op: Operation) -> bool:
    return op.name.startswith(("arith.", "math.")) and op.name not in DIVISIONS
