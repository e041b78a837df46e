"""Writes numbers of the algebra, and structured control flow, as `arith` and `scf` ops."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache, reduce
from typing import Any, TypeVar, cast

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    UnitAttr,
    VectorType,
    i1,
    i64,
)
from xdsl.dialects.memref import LoadOp, StoreOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width, ranked_type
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
    wrapped,
)
from xdsl_memref_ext.syntax.gaps.arith import CmpiOp, SelectOp
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.symbolic import Field, Symbolic

INDEX = IndexType()

OpT = TypeVar("OpT", bound=Operation)
Values = Sequence[SSAValue]

PREDICATES = {
    name: IntegerAttr(code, i64) for code, name in enumerate(arith.CMPI_COMPARISON_OPERATIONS)
}


@cache
def _default_properties(op_type: Any) -> dict[str, Attribute]:
    definitions = op_type.get_irdl_definition().properties.items()
    return {name: d.default_value for name, d in definitions if d.default_value is not None}


@lru_cache(maxsize=1024)
def integer_attr(value: int, integer_type: Any) -> IntegerAttr:
    return IntegerAttr(wrapped(value, bit_width(integer_type)), integer_type)


def _type_holding(*numbers: Num) -> Attribute:
    bits = max(max(~low, high, 0).bit_length() for low, high in map(interval, numbers))
    return INDEX if bits < 64 else IntegerType(64 * (bits // 64 + 1))


def _is_wide(*numbers: Num) -> bool:
    return _type_holding(*numbers) != INDEX


class Emitter:
    """Inserts ops before an op or at the end of a block, and computes nothing twice.

    `on_insert` hears of each new op: give it a rewriter's `handle_operation_insertion`.
    """

    def __init__(
        self,
        position: Operation | Block,
        symbolic: Symbolic | None = None,
        on_insert: Callable[[Operation], None] | None = None,
    ) -> None:
        self.position = position
        self.symbolic = symbolic or Symbolic()
        self.location = position.location if isinstance(position, Operation) else None
        self.assume_no_overflow = False
        self._on_insert = on_insert
        self._made: dict[Any, Any] = {}

    def move_before(self, op: Operation) -> None:
        """Continue before `op`, which all that was emitted in this scope must dominate."""
        self.position, self.location = op, op.location

    @contextmanager
    def scope(self, position: Operation | Block | None = None) -> Iterator[None]:
        """Emit at `position` for a while, then forget what was computed there."""
        saved, known = (self.position, self.location), len(self._made)
        self.position = self.position if position is None else position
        yield
        self.position, self.location = saved
        while len(self._made) > known:
            self._made.popitem()

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """`make()`, unless its result for `key` is still in scope."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def bind(self, symbol: Symbol, value: SSAValue) -> None:
        """Let `value` stand for `symbol` in this scope, whatever its origin."""
        self._made[symbol] = value

    def insert(self, op: OpT) -> OpT:
        if self.location is not None:
            op.location = self.location
        if isinstance(self.position, Block):
            self.position.add_op(op)
        else:
            cast(Block, self.position.parent).insert_op_before(op, self.position)
        if self._on_insert:
            self._on_insert(op)
        return op

    def create(
        self,
        op_type: type[OpT],
        operands: Values = (),
        result_types: Sequence[Attribute] = (),
        regions: Sequence[Region] = (),
        **properties: Attribute,
    ) -> OpT:
        """Insert an op. This is several times faster than the constructors of IRDL ops."""
        properties = _default_properties(op_type) | properties
        return self.insert(
            op_type.create(
                operands=operands, result_types=result_types, properties=properties, regions=regions
            )
        )

    def value(
        self, op_type: type[Operation], operands: Values, result: Attribute, **properties: Attribute
    ) -> SSAValue:
        return self.create(op_type, operands, [result], (), **properties).results[0]

    def binary(self, op_type: type[Operation], left: SSAValue, right: SSAValue) -> SSAValue:
        return self.once(
            (op_type, left, right), lambda: self.value(op_type, (left, right), left.type)
        )

    def compare(
        self, predicate: str, left: SSAValue, right: SSAValue, result: Attribute = i1
    ) -> SSAValue:
        return self.value(CmpiOp, (left, right), result, predicate=PREDICATES[predicate])

    def select(self, condition: SSAValue, if_true: SSAValue, if_false: SSAValue) -> SSAValue:
        return self.value(SelectOp, (condition, if_true, if_false), if_true.type)

    def constant(self, number: float, of_type: Attribute) -> SSAValue:
        """An integer or a float, or a vector that is filled with it."""
        element = cast(Any, of_type).element_type if isinstance(of_type, VectorType) else of_type
        is_float = isinstance(element, AnyFloat)
        value: Any = FloatAttr(number, element) if is_float else integer_attr(int(number), element)
        if element is not of_type:
            value = DenseIntOrFPElementsAttr.from_list(cast(Any, of_type), [value.value.data])
        return self.value(arith.ConstantOp, (), of_type, value=value)

    def load_element(self, source: SSAValue, indices: Sequence[Num]) -> SSAValue:
        element = ranked_type(source).element_type
        return self.value(LoadOp, [source, *map(self.index, indices)], element)

    def store_element(self, value: SSAValue, target: SSAValue, indices: Sequence[Num]) -> None:
        self.create(StoreOp, [value, target, *map(self.index, indices)])

    def convert(self, value: SSAValue, wanted: Any) -> SSAValue:
        """An integer in another width. It is signed unless it is an `i1`."""
        have = cast(Any, value.type)
        if have == wanted:
            return value
        if have == i1 and wanted == INDEX:
            return self.convert(self.convert(value, i64), INDEX)
        if INDEX in (have, wanted):
            op_type = arith.IndexCastOp
        elif have.bitwidth > wanted.bitwidth:
            op_type = arith.TruncIOp
        else:
            op_type = arith.ExtUIOp if have == i1 else arith.ExtSIOp
        return self.once((value, wanted), lambda: self.value(op_type, [value], wanted))

    def number(self, value: SSAValue, low: int = INT64_MIN, high: int = INT64_MAX) -> Num:
        """An integer value as an opaque number. An `i1` gives a condition."""
        low, high = (0, 1) if value.type == i1 else (low, high)
        return self.symbolic.symbol(value, low, high).expr

    def computed(self, number: Num) -> Num:
        """`number` as one value, so that the expressions built on it stay short."""
        return number if isinstance(number, int) else self.number(self.index(number))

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

    def region(
        self,
        body: Callable[..., Values | None],
        arg_types: Sequence[Attribute] = (),
        terminator: type[Operation] = scf.YieldOp,
    ) -> Region:
        """A region that gives its terminator what `body(*block_arguments)` returns."""
        block = Block(arg_types=arg_types)
        with self.scope(block):
            self.create(terminator, body(*block.args) or ())
        return Region(block)

    def branch(
        self,
        condition: Num,
        then: Callable[[], Values | None],
        otherwise: Callable[[], Values | None] | None = None,
    ) -> Values:
        """`scf.if`, or just one side if the condition is known."""
        if isinstance(condition, int):
            taken = then if condition else otherwise
            return (taken and taken()) or ()
        test = self.condition(condition)
        regions = [self.region(then), self.region(otherwise) if otherwise else Region()]
        yielded = cast(Operation, regions[0].block.last_op).operand_types
        return self.create(scf.IfOp, [test], yielded, regions).results

    @contextmanager
    def when(self, condition: Num) -> Iterator[None]:
        test = self.condition(condition)
        op = self.create(scf.IfOp, [test], (), [self.region(lambda: ()), Region()])
        with self.scope(op.regions[0].block.last_op):
            yield

    def loop(
        self,
        lower: Num,
        upper: Num,
        body: Callable[..., Values | None],
        carried: Values = (),
        step: Num = 1,
        *,
        as_written: bool = False,
    ) -> Values:
        """`scf.for`. `body(induction_number, *carried)` returns the next carried values."""
        bounds = [self.index(bound) for bound in (lower, upper, step)]
        types = [value.type for value in carried]
        low = max(interval(lower)[0], INT64_MIN)
        high = max(min(interval(upper)[1], INT64_MAX) - 1, low + 1)
        region = self.region(
            lambda i, *rest: body(self.number(i, low, high), *rest), [INDEX, *types]
        )
        op = self.create(scf.ForOp, [*bounds, *carried], types, [region])
        if as_written:
            op.attributes[AS_WRITTEN] = UnitAttr()
        return op.results

    def loop_while(
        self, test: Callable[..., Num], body: Callable[..., Values | None], carried: Values = ()
    ) -> Values:
        """`scf.while`. Both `test` and `body` take the carried values."""
        types = [value.type for value in carried]
        before = self.region(
            lambda *now: [self.condition(test(*now)), *now], types, scf.ConditionOp
        )
        return self.create(scf.WhileOp, carried, types, [before, self.region(body, types)]).results
