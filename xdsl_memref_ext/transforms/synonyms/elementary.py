"""Exponentials, logarithms, sines and their kin on floats of up to 32 bits, computed in f64.

Unlike a call of the C library, that fits into vectors. The spare bits of f64 hide the errors of
each step, and there is no fused multiply-add, so scalars and vectors get the same bits.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import VectorType, bf16, f16, f32, f64, i64
from xdsl.dialects.math import CopySignOp
from xdsl.ir import Operation

from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.synonyms.real import Real

_LN2 = math.log(2)
_FRACTION_BITS, _BIAS = 52, 1023
# A small number plus this is rounded to an integer, which is then in the lowest bits of the sum.
_ROUNDER = 1.5 * 2**_FRACTION_BITS + _BIAS
# Beyond these, an f32 result no longer changes.
_LARGEST_EXPONENT, _LARGEST_FOR_TANH, _LARGEST_FOR_ERF = 160, 10, 4
_LOWEST_MANTISSA = math.sqrt(0.5)
_PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494459230781640628")
# An f32 times a number of this many bits is exact in f64.
_SPARE_BITS = 29


def _bits(number: float) -> int:
    return int(np.float64(number).view(np.int64))


@cache
def _fit(function: Callable[[float], float], low: float, high: float, degree: int) -> list[float]:
    """The coefficients of a polynomial in the distance from the middle of the range."""
    series = np.polynomial.Chebyshev.interpolate(np.vectorize(function), degree, (low, high))
    half = (high - low) / 2
    return [
        float(c) / half**k for k, c in enumerate(np.polynomial.chebyshev.cheb2poly(series.coef))
    ]


def _horner(x: Real, coefficients: Sequence[float]) -> Real:
    total = x * coefficients[-1] + coefficients[-2]
    for coefficient in reversed(coefficients[:-2]):
        total = total * x + coefficient
    return total


def _polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    """The even and the odd terms do not wait for each other."""
    square = x * x
    return _horner(square, coefficients[::2]) + _horner(square, coefficients[1::2]) * x


def _wide(x: Real) -> Real:
    return x.cast(arith.ExtFOp, f64)


def _at_most(x: Real, limit: float) -> Real:
    """A NaN stays one."""
    return x.unless(x.test("ogt", limit), limit)


def _clamped(x: Real, limit: float) -> Real:
    return _at_most(x.unless(x.test("olt", -limit), -limit), limit)


def _mean_slope_of_exp2(r: float) -> float:
    return math.expm1(r * _LN2) / r if r else _LN2


def _power_of_two(exponent: Real) -> tuple[Real, Real]:
    """It is `scale * (1 + excess)`, where the scale is a whole power."""
    rounded = exponent + _ROUNDER
    rest = exponent - (rounded - _ROUNDER)
    scale = rounded.cast(arith.BitcastOp, i64).apply(arith.ShLIOp, _FRACTION_BITS)
    excess = _polynomial(rest, _fit(_mean_slope_of_exp2, -0.5, 0.5, 6)) * rest
    return scale.cast(arith.BitcastOp, f64), excess


def _exp(x: Real, factor: float = 1 / _LN2) -> Real:
    scale, excess = _power_of_two(_wide(_clamped(x, _LARGEST_EXPONENT)) * factor)
    return (excess + 1) * scale


def _exp_minus_one(exponent: Real) -> Real:
    scale, excess = _power_of_two(exponent)
    return excess * scale + (scale - 1)


def _single(x: Real) -> Real:
    return x.cast(arith.TruncFOp, f32)


def _expm1(x: Real) -> Real:
    result = _exp_minus_one(_wide(_clamped(x, _LARGEST_EXPONENT)) * (1 / _LN2))
    return _single(result).apply(CopySignOp, x)


def _tanh(x: Real) -> Real:
    grown = _exp_minus_one(_wide(_at_most(abs(x), _LARGEST_FOR_TANH)) * (2 / _LN2))
    return _single(grown / (grown + 2)).apply(CopySignOp, x)


def _mean_slope_of_erf(square: float) -> float:
    return math.erf(math.sqrt(square)) / math.sqrt(square)


def _erf(x: Real) -> Real:
    wide, most = _wide(_clamped(x, _LARGEST_FOR_ERF)), _LARGEST_FOR_ERF**2
    slope = _polynomial(wide * wide - most / 2, _fit(_mean_slope_of_erf, 0, most, 19))
    return _single(slope * wide)


def _logarithm(x: Real, factor: float = 1, shift: int = 0) -> Real:
    """Of `x + shift`. It is `k ln 2 + 2 atanh(s)` for a whole `k` and a small `s`."""
    wide = _wide(x)
    bits = (wide + shift if shift else wide).cast(arith.BitcastOp, i64)
    # The exponent of this is that of the number over a mantissa near 1.
    raised = bits.apply(arith.AddiOp, _bits(1) - _bits(_LOWEST_MANTISSA))
    biased = raised.apply(arith.ShRUIOp, _FRACTION_BITS).apply(arith.OrIOp, _bits(2**52))
    k = biased.cast(arith.BitcastOp, f64) - (2**52 + _BIAS)
    fraction = raised.apply(arith.AndIOp, 2**_FRACTION_BITS - 1)
    excess = fraction.apply(arith.AddiOp, _bits(_LOWEST_MANTISSA)).cast(arith.BitcastOp, f64) - 1
    if shift:
        excess = excess.unless(k.test("oeq", 0), wide)
    s = excess / (excess + 2)
    series = _horner(s * s, [2 * factor / n for n in range(1, 13, 2)])
    result = _single(series * s + k * (_LN2 * factor))
    result = result.unless(x.test("oeq", -shift), -math.inf).unless(x.test("olt", -shift), math.nan)
    result = result.unless(x.test("uge", math.inf), x + x)
    return result.unless(x.test("oeq", 0), x) if shift else result


@cache
def _pieces_of_inverse_pi(skipped: int) -> list[float]:
    """Two short pieces and the rest, after the `skipped` first ones."""
    rests = [1 / _PI % Fraction(1, 2 ** (_SPARE_BITS * k)) for k in range(skipped, skipped + 3)]
    return [float(rest - later) for rest, later in zip(rests, [*rests[1:], 0])]


def _mean_slope_of_sine(square: float) -> float:
    return math.sin(math.pi * math.sqrt(square)) / math.sqrt(square)


def _wave(x: Real, *, is_cosine: bool) -> Real:
    """Of `abs(x)`. That is `(n + f) pi` for a whole `n`, less a quarter turn for the cosine."""
    size = _wide(abs(x))
    pieces: Sequence[Real | float] = _pieces_of_inverse_pi(0)
    # In a large number, the first bits of 1 / pi make only whole turns.
    for skipped in (1, 2, 3):
        is_large = size.test("oge", 2.0 ** (_SPARE_BITS * skipped + 24))
        later = _pieces_of_inverse_pi(skipped)
        pieces = [size.like(piece).unless(is_large, other) for piece, other in zip(pieces, later)]
    high, middle, low = (size * piece for piece in pieces)
    high -= (high + 2.0**53) - 2.0**53
    rounded = (high + middle + 0.5 if is_cosine else high + middle) + (_ROUNDER - _BIAS)
    n = rounded - (_ROUNDER - _BIAS)
    f = (high - (n - 0.5 if is_cosine else n)) + middle + low
    most = 0.3
    sine = _polynomial(f * f - most / 2, _fit(_mean_slope_of_sine, 0, most, 5)) * f
    sign = rounded.cast(arith.BitcastOp, i64).apply(arith.ShLIOp, 63)
    return sine.cast(arith.BitcastOp, i64).apply(arith.XOrIOp, sign).cast(arith.BitcastOp, f64)


def _odd(x: Real, of_size: Real) -> Real:
    return _single(of_size) * x.like(1).apply(CopySignOp, x)


def _rule(function: Callable[[Real], Real]) -> Rule:
    def expand(expander: Expander, op: Operation) -> Values | None:
        x = Real(expander, op.operands[0], {})
        # The backend refuses these, and should name the op that the user wrote.
        if isinstance(x.value.type, VectorType) and x.value.type.get_num_dims() > 1:
            return None
        if x.element == f32:
            return [function(x).value]
        if x.element in (f16, bf16):
            return [function(x.cast(arith.ExtFOp, f32)).cast(arith.TruncFOp, x.element).value]
        return None

    return expand


RULES: dict[str, Rule] = {
    "math.cos": _rule(lambda x: _single(_wave(x, is_cosine=True))),
    "math.erf": _rule(_erf),
    "math.exp": _rule(lambda x: _single(_exp(x))),
    "math.exp2": _rule(lambda x: _single(_exp(x, 1))),
    "math.expm1": _rule(_expm1),
    "math.log": _rule(_logarithm),
    "math.log10": _rule(partial(_logarithm, factor=1 / math.log(10))),
    "math.log1p": _rule(partial(_logarithm, shift=1)),
    "math.log2": _rule(partial(_logarithm, factor=1 / _LN2)),
    "math.sin": _rule(lambda x: _odd(x, _wave(x, is_cosine=False))),
    "math.tan": _rule(lambda x: _odd(x, _wave(x, is_cosine=False) / _wave(x, is_cosine=True))),
    "math.tanh": _rule(_tanh),
}
