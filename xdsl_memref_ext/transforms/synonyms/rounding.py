"""Casts that round in a way that the processor does not: in a given direction, or once to bf16."""

from typing import Any

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, bf16, f32, f64
from xdsl.ir import Attribute, Operation
from xdsl.utils.type import get_element_type_or_self

from xdsl_memref_ext.syntax.gaps.arith_casts import ROUNDING_MODES
from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.synonyms.real import Real

_F32_PRECISION, _F64_PRECISION = 24, 53
_BF16_RANGE = 128


def _on_bits(number: Real, op_type: type[Operation]) -> Real:
    """`number` with its bits and 1 combined. Adding gives the next float away from zero."""
    bits = number.cast(arith.BitcastOp, IntegerType(number.element.bitwidth))
    return bits.apply(op_type, 1).cast(arith.BitcastOp, number.element)


def _nearest(exact: Real, element: Attribute) -> Real:
    if (exact.element, element) == (f64, bf16):
        # The way is through f32. An odd last bit there stops the two roundings from adding up.
        single = _rounded(exact, f32, "toward_zero")
        inexact = single.cast(arith.ExtFOp, f64).test("one", exact)
        exact = single.unless(inexact, _on_bits(single, arith.OrIOp))
    return exact.cast(arith.TruncFOp, element)


def _rounded(exact: Real, element: Attribute, mode: str) -> Real:
    nearest = _nearest(exact, element)
    if mode == "to_nearest_even":
        return nearest

    def excess(number: Real) -> Real:
        return abs(number.cast(arith.ExtFOp, exact.element)) - abs(exact)

    error = excess(nearest)
    inner = nearest.unless(error.test("ogt", 0), _on_bits(nearest, arith.SubiOp))
    if mode == "toward_zero":
        return inner
    outer = nearest.unless(error.test("olt", 0), _on_bits(nearest, arith.AddiOp))
    if mode == "to_nearest_away":
        return nearest.unless(excess(outer).test("oeq", -error), outer)
    return inner.unless(exact.test("ogt" if mode == "upward" else "olt", 0), outer)


def _truncate(expander: Expander, op: Any) -> Values | None:
    exact = Real(expander, op.operands[0], {})
    element = get_element_type_or_self(op.results[0].type)
    mode = op.properties.get("roundingmode")
    if mode is None and (exact.element, element) != (f64, bf16):
        return None
    return [_rounded(exact, element, ROUNDING_MODES[0 if mode is None else mode.value.data]).value]


def _as_f64_for_bf16(integer: Real, op_type: type[Operation]) -> Real:
    """An f64 that rounds to the same bf16 as `integer` does."""
    nearest, width = integer.cast(op_type, f64), integer.element.bitwidth
    # Each step serves a range of magnitudes. One odd bit stands for all that f64 has no room for.
    for bits in range(_F64_PRECISION, min(width, _BF16_RANGE), _F32_PRECISION):
        low = 2 ** (bits - _F32_PRECISION) - 1
        carry = integer.apply(arith.AndIOp, low).apply(arith.AddiOp, low)
        odd = integer.apply(arith.OrIOp, carry).apply(arith.AndIOp, ~low)
        nearest = nearest.unless(abs(nearest).test("oge", 2.0**bits), odd.cast(op_type, f64))
    return nearest


def _from_integer(expander: Expander, op: Operation) -> Values | None:
    integer = Real(expander, op.operands[0], {})
    element = get_element_type_or_self(op.results[0].type)
    if element != bf16 or integer.element.bitwidth <= _F32_PRECISION:
        return None
    return [_nearest(_as_f64_for_bf16(integer, type(op)), bf16).value]


RULES: dict[str, Rule] = {
    "arith.sitofp": _from_integer,
    "arith.truncf": _truncate,
    "arith.uitofp": _from_integer,
}
