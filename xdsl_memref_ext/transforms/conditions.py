"""Reads an `i1` value as a condition of the algebra."""

from collections.abc import Callable
from typing import Any, cast

from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.transforms.op_emitter import predicate_of

Reader = Callable[[SSAValue], Num | None]
"""Gives the exact value of an integer, if it can."""

_MAX_JOINS = 64


def _unsigned_less(a: Num, b: Num) -> Num:
    """A negative number counts as larger than all others."""
    return fn.any_of(fn.in_range(a, b), fn.all_of(fn.lt(b, 0), fn.any_of(fn.le(0, a), fn.lt(a, b))))


_LESS: dict[str, Callable[[Num, Num], Num]] = {"s": fn.lt, "u": _unsigned_less}


def compared(predicate: str, a: Num, b: Num) -> Num:
    if predicate in ("eq", "ne"):
        return fn.eq(a, b) if predicate == "eq" else fn.ne(a, b)
    less = _LESS[predicate[0]](*((a, b) if predicate[1:] in ("lt", "ge") else (b, a)))
    return less if predicate[2] == "t" else fn.negation(less)


def _comparison(op: Operation, read: Reader) -> Num | None:
    left, right = map(read, op.operands)
    if left is None or right is None:
        return None
    return compared(predicate_of(op.name, op.properties), left, right)


def condition_of(value: SSAValue, read: Reader) -> Num:
    """What is no condition on integers becomes a symbol."""
    budget = iter(range(_MAX_JOINS))

    def visit(value: SSAValue) -> Num:
        if op := producer(value, "arith.constant"):
            return int(cast(Any, op.properties["value"]).value.data != 0)
        if (op := producer(value, "arith.cmpi")) and (found := _comparison(op, read)) is not None:
            return found
        op = producer(value, "arith.andi", "arith.ori", "arith.xori")
        if op and next(budget, None) is not None:
            left, right = map(visit, op.operands)
            if op.name != "arith.xori":
                return (fn.all_of if op.name == "arith.andi" else fn.any_of)(left, right)
            if isinstance(right, int):
                return fn.negation(left) if right else left
        return Symbol(value, 0, 1).expr

    return visit(value)
