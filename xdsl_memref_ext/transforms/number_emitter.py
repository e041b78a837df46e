"""Writes numbers of the algebra as `arith` ops."""

from collections.abc import Sequence
from functools import reduce
from typing import cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import IntegerType, i1, i64
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_memref_ext.dialects.view_ops import DimOp, ExtractStridedMetadataOp
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import (
    INT64_MAX,
    INT64_MIN,
    Atom,
    Call,
    Num,
    Symbol,
    as_atom,
    constant_part,
    from_terms,
    interval,
    ordered_terms,
    terms_of,
)
from xdsl_memref_ext.transforms.op_emitter import INDEX, OpEmitter, integer_attr
from xdsl_memref_ext.transforms.symbolic import Field


def _type_holding(*numbers: Num) -> Attribute:
    bits = max(max(~low, high, 0).bit_length() for low, high in map(interval, numbers))
    return INDEX if bits < 64 else IntegerType(64 * (bits // 64 + 1))


def _is_wide(*numbers: Num) -> bool:
    return _type_holding(*numbers) != INDEX


def _index_and_size(conditions: Sequence[Num]) -> tuple[Num, Num] | None:
    """If they say no more than that a value is in a range, which takes one unsigned comparison."""
    sides = [side for part in conditions for side in fn.args_of(part, fn.nonnegative) or ()]
    if len(sides) != 2 or len(conditions) != 2:
        return None
    size, values = sum(sides) + 1, [side for side in sides if isinstance(as_atom(side), Symbol)]
    fits = values and interval(size)[0] >= 0 and not _is_wide(size, values[0])
    return (values[0], size) if fits else None


class NumberEmitter(OpEmitter):
    def number(self, value: SSAValue, low: int = INT64_MIN, high: int = INT64_MAX) -> Num:
        """An integer value as an opaque number. An `i1` gives a condition."""
        low, high = (0, 1) if value.type == i1 else (low, high)
        return self.symbolic.symbol(value, low, high).expr

    def computed(self, number: Num) -> Num:
        """`number` as one value, so that the expressions built on it stay short."""
        return number if isinstance(number, int) else self.number(self.index(number))

    def decided(self, condition: Num) -> Num:
        """`condition` as one value, tested here and now."""
        return condition if isinstance(condition, int) else self.number(self.condition(condition))

    def index(self, number: Num) -> SSAValue:
        return self.integer(number, INDEX)

    def integer(self, number: Num, integer_type: Attribute = i64) -> SSAValue:
        """`number`, wrapped to the width of `integer_type`."""
        if integer_type != INDEX and not isinstance(number, int):
            atom = as_atom(number)
            value = self._atom(atom, False) if atom else self._polynomial(number, INDEX, False)
            return self.convert(value, integer_type)
        return self._polynomial(number, integer_type, False)

    def condition(self, condition: Num) -> SSAValue:
        """A condition as an `i1`. Comparisons are made in as many bits as it takes to be exact."""
        atom = as_atom(condition)
        if atom is None:
            return self.integer(cast(int, condition), i1)
        return self._atom(atom, not self.assume_no_overflow)

    def _polynomial(self, number: Num, kind: Attribute, exact: bool) -> SSAValue:
        return self.once(
            (number, kind, exact and not isinstance(number, int)),
            lambda: self._sum(number, kind, exact),
        )

    def _sum(self, number: Num, kind: Attribute, exact: bool) -> SSAValue:
        if isinstance(number, int):
            return self.value(arith.ConstantOp, (), kind, value=integer_attr(number, kind))
        total: SSAValue | None = None
        for atoms, factor in ordered_terms(number):
            subtract = total is not None and factor < 0
            factor = -factor if subtract else factor
            parts = [self.convert(self._atom(atom, exact), kind) for atom in atoms]
            if factor != 1 or not parts:
                parts.append(self._polynomial(factor, kind, exact))
            term = reduce(lambda left, right: self.binary(arith.MuliOp, left, right), parts)
            combine = arith.SubiOp if subtract else arith.AddiOp
            total = term if total is None else self.binary(combine, total, term)
        return cast(SSAValue, total)

    def _atom(self, atom: Atom, exact: bool) -> SSAValue:
        if isinstance(atom, Call):
            return self.once((atom, exact), lambda: self._call(atom, exact))
        if atom in self._made:
            return self._made[atom]
        origin = cast(Symbol, atom).origin
        return self._field(origin) if isinstance(origin, Field) else origin

    def _field(self, field: Field) -> SSAValue:
        source = field.memref
        if field.is_size:
            axis = field.position - 1
            return self.once(field, lambda: self.value(DimOp, (source, self.index(axis)), INDEX))
        return self.metadata(source).results[1 + field.position]

    def metadata(self, source: SSAValue) -> Operation:
        return self.once(
            ("metadata", source), lambda: self.insert(ExtractStridedMetadataOp(source))
        )

    def _together(self, numbers: Sequence[Num], exact: bool) -> list[SSAValue]:
        kind = _type_holding(*numbers) if exact else INDEX
        return [self._polynomial(number, kind, exact) for number in numbers]

    def _call(self, call: Call, exact: bool) -> SSAValue:
        function, args = call.function, call.args
        if function in (fn.nonnegative, fn.is_zero):
            return self._comparison(args[0], "sge" if function is fn.nonnegative else "eq", exact)
        if function is fn.negation:
            return self.binary(arith.XOrIOp, self.condition(args[0]), self.condition(1))
        if function is fn.all_of and (bounded := _index_and_size(args)):
            return self.compare("ult", self.index(bounded[0]), self.index(bounded[1]))
        if function in (fn.all_of, fn.any_of):
            join = arith.AndIOp if function is fn.all_of else arith.OrIOp
            return reduce(lambda a, b: self.binary(join, a, b), map(self.condition, args))
        if function in (fn.minimum, fn.maximum):
            pick = arith.MinSIOp if function is fn.minimum else arith.MaxSIOp
            return self.binary(pick, *self._together(args, exact))
        if function is fn.select:
            return self.select(self.condition(args[0]), *self._together(args[1:], exact))
        if function is fn.saturating_product:
            wide = IntegerType(128)
            product, *factors = (self.integer(arg, wide) for arg in args)
            for factor in factors:
                product = self.binary(arith.MuliOp, product, factor)
                product = self.binary(arith.MinUIOp, product, self.integer(INT64_MAX, wide))
            return self.convert(product, INDEX)
        return self._division(function is fn.mod, *args)

    def _comparison(self, difference: Num, predicate: str, exact: bool) -> SSAValue:
        """`difference` against zero, with terms moved across so that few of them can overflow."""
        constant = constant_part(difference)
        left = from_terms({m: f for m, f in terms_of(difference).items() if m and f > 0})
        right = left + constant - difference
        if predicate == "sge" and constant < 0:
            predicate, constant = "sgt", constant + 1
        options = [(left, right - constant), (left + constant, right)]
        if isinstance(left, int) or (_is_wide(*options[0]) and not _is_wide(*options[1])):
            options.reverse()
        # Values that are equal up to wrapping name one element, so equality needs no more bits.
        first, second = self._together(options[0], exact and predicate != "eq")
        return self.compare(predicate, first, second)

    def _division(self, remainder: bool, number: Num, divisor: Num) -> SSAValue:
        value = self.index(number)
        if isinstance(divisor, int) and divisor.bit_count() == 1 and divisor > 0:
            if remainder:
                return self.binary(arith.AndIOp, value, self.index(divisor - 1))
            return self.binary(arith.ShRSIOp, value, self.index(divisor.bit_length() - 1))
        by = self.index(fn.maximum(divisor, 1))  # so that it is safe to compute early
        if interval(number)[0] >= 0:
            return self.binary(arith.RemUIOp if remainder else arith.DivUIOp, value, by)
        if remainder:
            return self.index(number - fn.floordiv(number, divisor) * divisor)
        return self.binary(arith.FloorDivSIOp, value, by)
