"""Complex arithmetic on real and imaginary parts."""

from collections.abc import Callable
from functools import partial
from math import inf
from typing import Any

from xdsl.dialects import arith, complex, math
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.synonyms.real import Real

Parts = tuple[Real, Real]


def _magnitude(a: Real, b: Real) -> Real:
    """Scaled, so that the squares cannot overflow."""
    a, b = abs(a), abs(b)
    large = a.apply(arith.MaximumfOp, b)
    ratio = a.apply(arith.MinimumfOp, b) / large
    length = large * (ratio * ratio + 1).apply(math.SqrtOp)
    length = length.unless(large.test("oeq", 0), 0)
    return length.unless(a.apply(arith.MaxnumfOp, b).test("oeq", inf), inf)


def _divide(a: Real, b: Real, c: Real, d: Real) -> Parts:
    """Smith's method, which divides through by the larger part of the divisor."""
    swap = abs(c).test("olt", abs(d))
    large, small = c.unless(swap, d), d.unless(swap, c)
    ratio = small / large
    scale = large + small * ratio
    real = (a + b * ratio).unless(swap, a * ratio + b) / scale
    imaginary = (b - a * ratio).unless(swap, b * ratio - a) / scale
    by_zero = (abs(c) + abs(d)).test("oeq", 0)
    return real.unless(by_zero, a / 0), imaginary.unless(by_zero, b / 0)


def _exp(a: Real, b: Real) -> Parts:
    length = a.apply(math.ExpOp)
    return length * b.apply(math.CosOp), (length * b.apply(math.SinOp)).unless(b.test("oeq", 0), b)


def _log(a: Real, b: Real) -> Parts:
    return _magnitude(a, b).apply(math.LogOp), b.apply(math.Atan2Op, a)


def _sqrt(a: Real, b: Real) -> Parts:
    large = (abs(a) * 0.5 + _magnitude(a, b) * 0.5).apply(math.SqrtOp)
    large = large.unless(abs(b).test("oeq", inf), inf)
    small = (abs(b) / (large * 2)).unless(large.test("oeq", 0), 0)
    small = small.unless(abs(b).test("oeq", inf), inf)
    left = a.test("olt", 0)
    return large.unless(left, small), small.unless(left, large).apply(math.CopySignOp, b)


def _sign(a: Real, b: Real) -> Parts:
    length = _magnitude(a, b)
    length = length.unless(length.test("oeq", 0), 1)
    return a / length, b / length


def _sin(a: Real, b: Real) -> Parts:
    return a.apply(math.SinOp) * b.apply(math.CoshOp), a.apply(math.CosOp) * b.apply(math.SinhOp)


def _cos(a: Real, b: Real) -> Parts:
    return a.apply(math.CosOp) * b.apply(math.CoshOp), -a.apply(math.SinOp) * b.apply(math.SinhOp)


def _compare(predicate: str, join: type[Operation], a: Real, b: Real, c: Real, d: Real) -> SSAValue:
    return a.emit.binary(join, a.test(predicate, c), b.test(predicate, d))


_FORMULAS: dict[str, Callable[..., Parts | SSAValue]] = {
    "complex.abs": lambda a, b: _magnitude(a, b).value,
    "complex.add": lambda a, b, c, d: (a + c, b + d),
    "complex.angle": lambda a, b: b.apply(math.Atan2Op, a).value,
    "complex.conj": lambda a, b: (a, -b),
    "complex.cos": _cos,
    "complex.div": _divide,
    "complex.eq": partial(_compare, "oeq", arith.AndIOp),
    "complex.exp": _exp,
    "complex.log": _log,
    "complex.mul": lambda a, b, c, d: (a * c - b * d, a * d + b * c),
    "complex.neg": lambda a, b: (-a, -b),
    "complex.neq": partial(_compare, "une", arith.OrIOp),
    "complex.sign": _sign,
    "complex.sin": _sin,
    "complex.sqrt": _sqrt,
    "complex.sub": lambda a, b, c, d: (a - c, b - d),
}


def _by_parts(expander: Expander, op: Any) -> Values:
    parts = [
        Real(expander, expander.value(part, [operand], operand.type.element_type), op.properties)
        for operand in op.operands
        for part in (complex.ReOp, complex.ImOp)
    ]
    result = _FORMULAS[op.name](*parts)
    if isinstance(result, SSAValue):
        return [result]
    return [expander.value(complex.CreateOp, [part.value for part in result], op.results[0].type)]


RULES: dict[str, Rule] = dict.fromkeys(_FORMULAS, _by_parts)
