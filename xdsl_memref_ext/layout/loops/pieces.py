"""Pieces of a loop's range, in which conditions on its index do not change."""

from collections.abc import Callable, Iterable
from functools import reduce

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, split_linear


def reason_for(condition: Num, value_of: Callable[[Num], int]) -> Num:
    """Comparisons that hold in an example, and that give `condition` its value there."""
    truth = value_of(condition)
    if args := fn.args_of(condition, fn.negation):
        return reason_for(args[0], value_of)
    for join, deciding in ((fn.all_of, 0), (fn.any_of, 1)):
        if parts := fn.args_of(condition, join):
            needed = [part for part in parts if value_of(part) == truth]
            needed = needed[:1] if truth == deciding else needed
            return fn.all_of(*(reason_for(part, value_of) for part in needed))
    if not truth and (args := fn.args_of(condition, fn.is_zero)):
        return fn.lt(0, args[0] if value_of(args[0]) > 0 else -args[0])
    return condition if truth else fn.negation(condition)


def narrowed(facts: Iterable[Num], index: Symbol, first: Num, end: Num) -> tuple[Num, Num]:
    """`first` and `end`, moved inwards to where the linear `facts` are not negative."""
    firsts, ends = [first], [end]
    for fact in facts:
        slope, rest = split_linear(fact, index) or (0, 0)
        if isinstance(slope, int) and slope > 0:
            firsts.append(-fn.floordiv(rest, slope))
        elif isinstance(slope, int) and slope < 0:
            ends.append(fn.floordiv(rest, -slope) + 1)
    return reduce(fn.maximum, firsts), reduce(fn.minimum, ends)
