"""The one number type: an `int` when known, else a polynomial over atoms.

An atom is a `Symbol` (an unknown, or an SSA value) or a `Call` of a function in `functions.py`.
Arithmetic is over the integers, so equal polynomials compare equal and known parts fold.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1

_serials = count()


class Atom:
    """A factor of a polynomial, whose value lies in `low..high`."""

    __slots__ = ("__weakref__", "high", "low", "serial")

    def __init__(self, low: int, high: int) -> None:
        self.low = low
        self.high = high
        self.serial = next(_serials)

    @property
    def expr(self) -> Expr:
        return Expr({(self,): 1})


class Symbol(Atom):
    """An unknown. `origin` says what it stands for, and means nothing to this package."""

    __slots__ = ("origin",)

    def __init__(self, origin: Any = None, low: int = INT64_MIN, high: int = INT64_MAX) -> None:
        super().__init__(low, high)
        self.origin = origin

    def __repr__(self) -> str:
        return self.origin if isinstance(self.origin, str) else f"s{self.serial}"


class Call(Atom):
    """A function of numbers that did not fold. Equal calls are one object."""

    __slots__ = ("args", "function", "symbols")

    def __init__(
        self, function: Callable[..., Num], args: tuple[Num, ...], low: int, high: int
    ) -> None:
        super().__init__(low, high)
        self.function = function
        self.args = args
        self.symbols: frozenset[Symbol] = frozenset().union(*map(symbols_of, args))

    def __repr__(self) -> str:
        return f"{self.function.__name__}({', '.join(map(str, self.args))})"


type Monomial = tuple[Atom, ...]


class Expr:
    """A polynomial that is not constant. `==` compares structure, not values."""

    __slots__ = ("_hash", "terms")

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self._hash: int | None = None

    def __add__(self, other: Num) -> Num:
        terms = dict(self.terms)
        for monomial, factor in terms_of(other).items():
            terms[monomial] = terms.get(monomial, 0) + factor
        return from_terms(terms)

    def __mul__(self, other: Num) -> Num:
        if isinstance(other, int):
            return from_terms({monomial: f * other for monomial, f in self.terms.items()})
        terms: dict[Monomial, int] = {}
        for left, left_factor in self.terms.items():
            for right, right_factor in other.terms.items():
                monomial = tuple(sorted(left + right, key=lambda atom: atom.serial))
                terms[monomial] = terms.get(monomial, 0) + left_factor * right_factor
        return from_terms(terms)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Num:
        return self * -1

    def __sub__(self, other: Num) -> Num:
        return self + -other

    def __rsub__(self, other: Num) -> Num:
        return -self + other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset(self.terms.items()))
        return self._hash

    def __bool__(self) -> bool:
        raise TypeError(f"the truth of {self} is not known until run time")

    def __repr__(self) -> str:
        parts = []
        for monomial, factor in ordered_terms(self):
            factors = [repr(atom) for atom in monomial]
            if abs(factor) != 1 or not monomial:
                factors.insert(0, str(abs(factor)))
            parts.append(("- " if factor < 0 else "+ ") + "*".join(factors))
        text = " ".join(parts)
        return text[2:] if text[0] == "+" else "-" + text[2:]


type Num = int | Expr


def from_terms(terms: Mapping[Monomial, int]) -> Num:
    kept = {monomial: factor for monomial, factor in terms.items() if factor}
    return Expr(kept) if any(kept) else kept.get((), 0)


def terms_of(number: Num) -> Mapping[Monomial, int]:
    return number.terms if isinstance(number, Expr) else {(): number}


def ordered_terms(number: Num) -> list[tuple[Monomial, int]]:
    """The terms in a repeatable order: those of older atoms first, the constant last."""
    return sorted(
        terms_of(number).items(),
        key=lambda term: (not term[0], [atom.serial for atom in reversed(term[0])]),
    )


def constant_part(number: Num) -> int:
    return terms_of(number).get((), 0)


def as_atom(number: Num) -> Atom | None:
    """The atom that `number` consists of, if it is nothing more."""
    if isinstance(number, Expr) and len(number.terms) == 1:
        ((monomial, factor),) = number.terms.items()
        if factor == 1 and len(monomial) == 1:
            return monomial[0]
    return None


def atoms_of(number: Num) -> Iterator[Atom]:
    for monomial in terms_of(number):
        yield from monomial


def symbols_of(number: Num) -> set[Symbol]:
    """Every symbol that `number` depends on, those inside calls too."""
    found: set[Symbol] = set()
    for atom in atoms_of(number):
        if isinstance(atom, Call):
            found |= atom.symbols
        elif isinstance(atom, Symbol):
            found.add(atom)
    return found


def interval(number: Num) -> tuple[int, int]:
    """Bounds on `number` that follow from the bounds of its atoms."""
    if isinstance(number, int):
        return number, number
    low = high = 0
    for monomial, factor in number.terms.items():
        least = most = factor
        for atom in monomial:
            corners = (least * atom.low, least * atom.high, most * atom.low, most * atom.high)
            least, most = min(corners), max(corners)
        low += least
        high += most
    return low, high


def fits_int64(number: Num) -> bool:
    low, high = interval(number)
    return low >= INT64_MIN and high <= INT64_MAX


def wrapped(value: int, bits: int = 64) -> int:
    """The signed integer of this width that has the low bits of `value`."""
    half = 1 << (bits - 1)
    return (value + half) % (2 * half) - half


def substitute(number: Num, values: Mapping[Atom, Num] | Mapping[Symbol, Num]) -> Num:
    """`number` with atoms replaced. It is an `int` when `values` gives every symbol one."""
    done: dict[Any, Num] = {}

    def replace(atom: Any) -> Num:
        if atom in values:
            return values[atom]
        if not isinstance(atom, Call):
            return atom.expr
        if atom not in done:
            done[atom] = atom.function(*map(visit, atom.args))
        return done[atom]

    def visit(part: Num) -> Num:
        total: Num = 0
        for monomial, factor in terms_of(part).items():
            term: Num = factor
            for atom in monomial:
                term = term * replace(atom)
            total = total + term
        return total

    return visit(number)


def split_linear(number: Num, symbol: Symbol) -> tuple[Num, Num] | None:
    """`(a, b)` such that `number` is `a * symbol + b`, if it is linear in `symbol`."""
    slope: dict[Monomial, int] = {}
    rest: dict[Monomial, int] = {}
    for monomial, factor in terms_of(number).items():
        others = tuple(atom for atom in monomial if atom is not symbol)
        if len(monomial) - len(others) > 1:
            return None
        if any(isinstance(atom, Call) and symbol in atom.symbols for atom in others):
            return None
        (rest if len(others) == len(monomial) else slope)[others] = factor
    return from_terms(slope), from_terms(rest)


def complexity(number: Num) -> int:
    """How many operations it takes to write `number` out."""
    return sum(
        1 + sum(map(complexity, atom.args)) if isinstance(atom, Call) else 1
        for atom in atoms_of(number)
    )
