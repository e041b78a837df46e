"""The operations on numbers that polynomials lack. Each folds as far as it can.

A condition is a number that is 0 or 1, so `condition == 1` means "proved".
"""

from collections.abc import Callable, Iterable
from math import gcd, prod
from weakref import WeakValueDictionary

from xdsl_memref_ext.layout.expr import (
    INT64_MAX,
    Call,
    Monomial,
    Num,
    as_atom,
    constant_part,
    from_terms,
    interval,
    ordered_terms,
    terms_of,
)

_calls: WeakValueDictionary[object, Call] = WeakValueDictionary()


def _call(function: Callable[..., Num], args: tuple[Num, ...], low: int, high: int) -> Num:
    if low == high:
        return low
    call = _calls.get((function, args))
    if call is None:
        call = _calls[function, args] = Call(function, args, low, high)
    return call.expr


def args_of(number: Num, function: Callable[..., Num]) -> tuple[Num, ...] | None:
    """The arguments, if `number` is just a call of `function`."""
    atom = as_atom(number)
    return atom.args if isinstance(atom, Call) and atom.function is function else None


def _split_multiple(number: Num, divisor: Num) -> tuple[Num, Num]:
    """`(q, r)` such that `number` is `q * divisor + r`, where `q` takes the terms that divide."""
    if len(terms_of(divisor)) != 1:
        return 0, number
    ((divisor_atoms, divisor_factor),) = terms_of(divisor).items()
    quotient: dict[Monomial, int] = {}
    for monomial, factor in terms_of(number).items():
        left = list(monomial)
        for atom in divisor_atoms:
            if atom in left:
                left.remove(atom)
        if len(left) + len(divisor_atoms) == len(monomial) and factor % divisor_factor == 0:
            quotient[tuple(left)] = factor // divisor_factor
    whole = from_terms(quotient)
    return whole, number - whole * divisor


def floordiv(number: Num, divisor: Num) -> Num:
    """Division that rounds down. It means nothing unless `divisor` is positive."""
    if divisor == 0:
        return 0
    whole, rest = _split_multiple(number, divisor)
    low, high = interval(rest)
    if isinstance(divisor, int) and divisor > 0:
        return whole + _call(floordiv, (rest, divisor), low // divisor, high // divisor)
    if isinstance(rest, int) and isinstance(divisor, int):
        return whole + rest // divisor
    return whole + _call(floordiv, (rest, divisor), min(low, 0), max(high, 0))


def ceildiv(number: Num, divisor: Num) -> Num:
    return floordiv(number - 1, divisor) + 1 if divisor != 1 else number


def mod(number: Num, divisor: Num) -> Num:
    """The remainder of `floordiv`."""
    if divisor == 0:
        return 0
    _, rest = _split_multiple(number, divisor)
    if isinstance(quotient := floordiv(rest, divisor), int):
        return rest - quotient * divisor
    return _call(mod, (rest, divisor), 0, max(interval(divisor)[1] - 1, 0))


def minimum(a: Num, b: Num) -> Num:
    low, high = interval(a - b)
    if high <= 0 or low >= 0:
        return a if high <= 0 else b
    return _call(minimum, (a, b), *map(min, interval(a), interval(b)))


def maximum(a: Num, b: Num) -> Num:
    low, high = interval(a - b)
    if high <= 0 or low >= 0:
        return b if high <= 0 else a
    return _call(maximum, (a, b), *map(max, interval(a), interval(b)))


def absolute(number: Num) -> Num:
    return maximum(number, -number)


def select(condition: Num, if_true: Num, if_false: Num) -> Num:
    if isinstance(condition, int) or if_true == if_false:
        return if_false if condition == 0 else if_true
    bounds = interval(if_true) + interval(if_false)
    return _call(select, (condition, if_true, if_false), min(bounds), max(bounds))


def saturating_product(*factors: Num) -> Num:
    """The product of numbers that are not negative, or INT64_MAX if it is larger."""
    known = min(prod(f for f in factors if isinstance(f, int)), INT64_MAX)
    unknown = sorted((f for f in factors if not isinstance(f, int)), key=_sort_key)
    if known == 0 or not unknown:
        return known
    args = tuple(unknown) if known == 1 else (*unknown, known)
    if len(args) == 1:
        return args[0]
    lows, highs = zip(*map(interval, args))
    high = min(prod(highs), INT64_MAX) if min(lows) >= 0 else INT64_MAX
    return _call(saturating_product, args, 0, high)


def _sort_key(number: Num) -> list[tuple[list[int], int]]:
    return [([atom.serial for atom in atoms], factor) for atoms, factor in ordered_terms(number)]


def _common_factor(number: Num) -> int:
    return gcd(*(factor for monomial, factor in terms_of(number).items() if monomial))


def nonnegative(number: Num) -> Num:
    low, high = interval(number)
    if low >= 0 or high < 0:
        return int(low >= 0)
    common = _common_factor(number)
    reduced = from_terms({atoms: factor // common for atoms, factor in terms_of(number).items()})
    return _call(nonnegative, (reduced,), 0, 1)


def is_zero(number: Num) -> Num:
    low, high = interval(number)
    if low > 0 or high < 0 or low == high:
        return int(low == high == 0)
    common = _common_factor(number) * (1 if ordered_terms(number)[0][1] > 0 else -1)
    if constant_part(number) % common:
        return 0
    return _call(is_zero, (floordiv(number, common),), 0, 1)


def eq(a: Num, b: Num) -> Num:
    return is_zero(a - b)


def ne(a: Num, b: Num) -> Num:
    return negation(eq(a, b))


def le(a: Num, b: Num) -> Num:
    return nonnegative(b - a)


def lt(a: Num, b: Num) -> Num:
    return nonnegative(b - a - 1)


def in_range(index: Num, size: Num) -> Num:
    """`0 <= index < size`."""
    return all_of(le(0, index), lt(index, size))


def negation(condition: Num) -> Num:
    if isinstance(condition, int):
        return 1 - condition
    if args := args_of(condition, negation):
        return args[0]
    if args := args_of(condition, nonnegative):
        return lt(args[0], 0)
    return _call(negation, (condition,), 0, 1)


def _join(function: Callable[..., Num], conditions: Iterable[Num], neutral: int) -> Num:
    # Of comparisons that differ only by a constant, one decides.
    kept: dict[object, Num] = {}
    for condition in conditions:
        for part in args_of(condition, function) or (condition,):
            if part == 1 - neutral:
                return part
            if args := args_of(part, nonnegative):
                key = ("bound", args[0] - constant_part(args[0]))
                if key in kept:
                    (other,) = args_of(kept[key], nonnegative) or (0,)
                    if (constant_part(other) < constant_part(args[0])) == bool(neutral):
                        continue
                kept[key] = part
            elif part != neutral:
                kept[part] = part
    parts = tuple(kept.values())
    if len(parts) < 2:
        return parts[0] if parts else neutral
    return _call(function, parts, 0, 1)


def all_of(*conditions: Num) -> Num:
    return _join(all_of, conditions, 1)


def any_of(*conditions: Num) -> Num:
    return _join(any_of, conditions, 0)
