"""Conditions that hold for every iteration of a loop, without the loop's index in them."""

from collections.abc import Sequence

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import (
    Atom,
    Call,
    Monomial,
    Num,
    Symbol,
    as_atom,
    complexity,
    from_terms,
    interval,
    symbols_of,
    terms_of,
)

_MAX_COMPLEXITY = 400


def for_all(condition: Num, index: Symbol, first: Num, last: Num) -> Num:
    """A condition that implies `condition` for each `index` in `first..last`. At worst it is 0."""
    call = as_atom(condition)
    if not isinstance(call, Call) or index not in call.symbols:
        return 0 if call is index else condition
    if complexity(condition) > _MAX_COMPLEXITY:
        return 0
    if call.function in (fn.all_of, fn.any_of):
        return call.function(*(for_all(part, index, first, last) for part in call.args))
    if call.function is fn.nonnegative:
        if (cases := _by_cases(call.args[0], index)) is not None:
            return for_all(cases, index, first, last)
        least = _extreme(call.args[0], index, first, last, highest=False)
        return 0 if least is None else fn.nonnegative(least)
    if call.function is fn.is_zero:
        return for_all(
            fn.all_of(fn.le(0, call.args[0]), fn.le(call.args[0], 0)), index, first, last
        )
    if call.function is fn.negation and (args := fn.args_of(call.args[0], fn.is_zero)):
        return for_all(fn.any_of(fn.lt(0, args[0]), fn.lt(args[0], 0)), index, first, last)
    return 0


def _by_cases(number: Num, index: Symbol) -> Num | None:
    """`number >= 0`, with one `min` or `max` of the index split into its two sides."""
    for monomial, factor in terms_of(number).items():
        call = monomial[0] if len(monomial) == 1 else None
        if (
            isinstance(call, Call)
            and call.function in (fn.minimum, fn.maximum)
            and index in call.symbols
        ):
            rest = number - call.expr * factor
            join = fn.all_of if (call.function is fn.minimum) == (factor > 0) else fn.any_of
            return join(*(fn.nonnegative(rest + side * factor) for side in call.args))
    return None


def _extreme(number: Num, index: Symbol, first: Num, last: Num, *, highest: bool) -> Num | None:
    """A bound on `number` over the range of `index`."""
    slopes: dict[Atom, dict[Monomial, int]] = {}
    total: Num = 0
    for monomial, factor in terms_of(number).items():
        varying = [atom for atom in monomial if index in symbols_of(atom.expr)]
        others = tuple(atom for atom in monomial if atom not in varying)
        if len(varying) > 1:
            return None
        if varying:
            slopes.setdefault(varying[0], {})[others] = factor
        else:
            total += from_terms({monomial: factor})
    for atom, terms in slopes.items():
        ends = _call_range(atom, index, first, last) if isinstance(atom, Call) else (first, last)
        if ends is None:
            return None
        slope = from_terms(terms)
        low, high = interval(slope)
        if low >= 0 or high <= 0:
            total += slope * ends[highest == (low >= 0)]
        else:
            total += (fn.maximum if highest else fn.minimum)(slope * ends[0], slope * ends[1])
    return total


def _call_range(call: Call, index: Symbol, first: Num, last: Num) -> tuple[Num, Num] | None:
    if call.function not in (fn.floordiv, fn.mod) or index in symbols_of(call.args[1]):
        return None
    number, divisor = call.args
    low, high = (_extreme(number, index, first, last, highest=top) for top in (False, True))
    if call.function is fn.mod:
        positive = high is not None and interval(number)[0] >= 0
        return 0, fn.minimum(divisor - 1, high) if positive and high is not None else divisor - 1
    if low is None or high is None:
        return None
    return fn.floordiv(low, divisor), fn.floordiv(high, divisor)


def given(condition: Num, facts: Sequence[Num]) -> Num:
    """A condition that implies `condition` wherever each of `facts` is not negative."""
    call = as_atom(condition)
    if not facts or not isinstance(call, Call):
        return condition
    if call.function in (fn.all_of, fn.any_of):
        return call.function(*(given(part, facts) for part in call.args))
    if call.function is not fn.nonnegative:
        return condition
    (number,) = call.args
    simpler = [
        number - fact
        for fact in facts
        if symbols_of(number - fact) < call.symbols | symbols_of(fact)
    ]
    return fn.any_of(condition, *map(fn.nonnegative, simpler))


def facts_in(condition: Num) -> list[Num]:
    """Numbers that are not negative wherever `condition` holds."""
    if args := fn.args_of(condition, fn.all_of):
        return [fact for part in args for fact in facts_in(part)]
    if args := fn.args_of(condition, fn.nonnegative):
        return [args[0]]
    if args := fn.args_of(condition, fn.is_zero):
        return [args[0], -args[0]]
    negated = (fn.args_of(condition, fn.negation) or (0,))[0]
    if args := fn.args_of(negated, fn.any_of):
        return facts_in(fn.all_of(*map(fn.negation, args)))
    if args := fn.args_of(negated, fn.is_zero):
        return [side - 1 for side in (args[0], -args[0]) if interval(side)[0] >= 0]
    return []
