"""Affine and semi-affine expressions, read into one normal form so that equal maps compare equal.

The form is a sum of terms, dimensions before symbols, with the constant last.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import partial, reduce
from math import gcd

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineConstraintExpr,
    AffineConstraintKind,
    AffineDimExpr,
    AffineExpr,
    AffineSymExpr,
)
from xdsl.parser import AffineParser
from xdsl.utils.mlir_lexer import MLIRToken

from xdsl_memref_ext.limits import MAX_AFFINE_OPERATORS
from xdsl_memref_ext.syntax.depth import reserve_frames

Kind = AffineBinaryOpKind
ParseName = Callable[[], AffineExpr | None]

# The coefficient of each term. The constant is the coefficient of _ONE.
Terms = dict[AffineExpr, int]

_ZERO, _ONE = AffineConstantExpr(0), AffineConstantExpr(1)
_KINDS = {kind.get_token(): kind for kind in Kind}
_FRAMES_PER_OPERATOR = 5


def _terms(*scaled: tuple[AffineExpr, int]) -> Terms:
    terms: Terms = defaultdict(int)
    pending = list(scaled)
    while pending:
        match pending.pop():
            case AffineConstantExpr(value), scale:
                terms[_ONE] += value * scale
            case AffineBinaryOpExpr(Kind.Add, left, right), scale:
                pending += [(left, scale), (right, scale)]
            case AffineBinaryOpExpr(Kind.Mul, left, AffineConstantExpr(value)), scale:
                pending.append((left, value * scale))
            case term, scale:
                terms[term] += scale
    return {term: scale for term, scale in terms.items() if scale}


def _first_leaf(expr: AffineExpr) -> AffineExpr:
    while isinstance(expr, AffineBinaryOpExpr):
        expr = expr.lhs
    return expr


def _has_dimension(expr: AffineExpr) -> bool:
    return isinstance(_first_leaf(expr), AffineDimExpr)


def _order(term: AffineExpr) -> tuple[int, int, str]:
    match _first_leaf(term):
        case AffineDimExpr(position):
            return 0, position, str(term)
        case AffineSymExpr(position):
            return 1, position, str(term)
        case _:
            return 2, term == _ONE, str(term)


def _sum(terms: Terms) -> AffineExpr:
    parts = [term * terms[term] for term in sorted(terms, key=_order)]
    return reduce(partial(AffineBinaryOpExpr, Kind.Add), parts) if parts else _ZERO


def _with_remainders(terms: Terms) -> Terms:
    """`x - (x floordiv 4) * 4` is `x mod 4`."""
    for term, scale in terms.items():
        match term:
            case AffineBinaryOpExpr(Kind.FloorDiv, x, AffineConstantExpr(n)) if scale % n == 0:
                times = -scale // n
                if (whole := _terms((x, times))).items() <= terms.items():
                    rest = (item for item in terms.items() if item[0] not in {term, *whole})
                    return _with_remainders(_terms((_division(Kind.Mod, x, n), times), *rest))
    return terms


def _combination(*scaled: tuple[AffineExpr, int]) -> AffineExpr:
    return _sum(_with_remainders(_terms(*scaled)))


def _product(left: AffineExpr, right: AffineExpr) -> AffineExpr:
    """`left * right`, with constant factors outermost."""
    scale, factors = 1, list[AffineExpr]()
    for factor in (left, right):
        terms = _terms((factor, 1)) or {_ONE: 0}
        common = gcd(*terms.values()) * (-1 if terms[min(terms, key=_order)] < 0 else 1)
        factor = _sum({term: n // common for term, n in terms.items()}) if common else _ONE
        scale *= common
        if factor != _ONE:
            factors.append(factor)
    factors.sort(key=_order)
    return _combination((reduce(partial(AffineBinaryOpExpr, Kind.Mul), factors or [_ONE]), scale))


def _congruent(term: AffineExpr, modulus: int) -> AffineExpr:
    """Modulo 4, `x mod 8` is `x`."""
    match term:
        case AffineBinaryOpExpr(Kind.Mod, x, AffineConstantExpr(n)) if n % modulus == 0:
            return x
        case _:
            return term


def _division(kind: Kind, dividend: AffineExpr, divisor: int) -> AffineExpr:
    """A quotient or remainder, with the multiples of `divisor` taken out of it."""
    terms = _terms((dividend, 1))
    if kind == Kind.Mod:
        terms = _terms(*((_congruent(t, divisor), n) for t, n in terms.items() if n % divisor))
    rest = _sum({term: scale for term, scale in terms.items() if scale % divisor})
    divided = AffineExpr.binary(kind, rest, AffineConstantExpr(divisor))
    if kind == Kind.Mod:
        return divided
    exact = [(term, scale // divisor) for term, scale in terms.items() if scale % divisor == 0]
    return _combination((divided, 1), *exact)


class SemiAffineParser(AffineParser):
    _open_primaries = 0
    _operators = 0

    def parse_expression(self, parse_name: ParseName) -> AffineExpr:
        return self._parse_affine_expr(parse_name)

    def _parse_affine_space(self) -> tuple[list[str], list[str]]:
        start, (dims, symbols) = self.pos, super()._parse_affine_space()
        if len({*dims, *symbols}) != len(dims) + len(symbols):
            self.raise_error("the dimensions and symbols must have different names", start)
        return dims, symbols

    def _reserve(self, depth: int) -> None:
        if depth > MAX_AFFINE_OPERATORS:
            self.raise_error(f"the expression has more than {MAX_AFFINE_OPERATORS} operators")
        reserve_frames(_FRAMES_PER_OPERATOR * depth)

    def _parse_affine_expr(self, parse_optional_bare_id: ParseName) -> AffineExpr:
        start = self.pos
        expr = super()._parse_affine_expr(parse_optional_bare_id)
        if not self._open_primaries:
            self._operators = 0
            constants = (e.value for e in expr.dfs() if isinstance(e, AffineConstantExpr))
            if any(abs(value) >= 2**63 for value in constants):
                self.raise_error("a constant of this expression does not fit in 64 bits", start)
        return expr

    def _parse_primary(self, parse_optional_bare_id: ParseName) -> AffineExpr:
        self._open_primaries += 1
        self._reserve(self._open_primaries)
        if self.parse_optional_punctuation("-"):
            expr = _combination((self._parse_primary(parse_optional_bare_id), -1))
        else:
            expr = super()._parse_primary(parse_optional_bare_id)
        self._open_primaries -= 1
        return expr

    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        self._operators += 1
        self._reserve(self._operators)
        if binop.text in ("+", "-"):
            return _combination((lhs, 1), (rhs, 1 if binop.text == "+" else -1))
        kind = _KINDS[binop.text]
        if _has_dimension(rhs) and (kind != Kind.Mul or _has_dimension(lhs)):
            message = f"not affine: the right side of '{binop.text}' depends on a dimension"
            self.raise_error(message, binop.span)
        if kind == Kind.Mul:
            return _product(lhs, rhs)
        if not isinstance(rhs, AffineConstantExpr):
            return AffineBinaryOpExpr(kind, lhs, rhs)
        if rhs.value <= 0:
            self.raise_error(f"the right side of '{binop.text}' must be positive", binop.span)
        return _division(kind, lhs, rhs.value)

    def _parse_affine_constraint(self, parse_optional_bare_id: ParseName) -> AffineConstraintExpr:
        """A constraint, as `expression >= 0` or `expression == 0`."""
        left = self._parse_affine_expr(parse_optional_bare_id)
        relation = self._current_token.text
        if relation not in ("<", ">", "="):
            self.raise_error("expected '>=', '<=' or '=='")
        self._consume_token()
        self.parse_punctuation("=")
        right = self._parse_affine_expr(parse_optional_bare_id)
        sign = -1 if relation == "<" else 1
        kind = AffineConstraintKind.eq if relation == "=" else AffineConstraintKind.ge
        difference = _combination((left, sign), (right, -sign))
        return AffineConstraintExpr(kind, difference, _ZERO, canonicalize=False)
