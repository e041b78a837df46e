"""What is known about index values and memrefs, as numbers and views of the algebra."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

from xdsl.dialects.builtin import IndexType, IntegerAttr, MemRefType
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.memref_types import element_bytes, is_strided, ranked_type, type_view
from xdsl_memref_ext.dialects.view_semantics import (
    QUERIES,
    VIEW_OPS,
    Derived,
    as_typed,
    derive,
    derive_reinterpret_cast,
    mixed,
    result_type,
)
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import (
    INT64_MAX,
    INT64_MIN,
    Num,
    Symbol,
    complexity,
    fits_int64,
    interval,
    symbols_of,
    wrapped,
)
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.transforms.induction import loop_bounds

# Longer expressions are cut off, so that the work on a chain of ops stays linear.
_MAX_COMPLEXITY = 48

_WRAPPING: dict[str, Callable[..., Num]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
}
_SIGNED: dict[str, Callable[..., Num]] = {
    "arith.minsi": fn.minimum,
    "arith.maxsi": fn.maximum,
}
# These agree with the algebra where neither operand is negative.
_NONNEGATIVE: dict[str, Callable[..., Num]] = {
    "arith.minui": fn.minimum,
    "arith.maxui": fn.maximum,
    "arith.divsi": fn.floordiv,
    "arith.divui": fn.floordiv,
    "arith.floordivsi": fn.floordiv,
    "arith.ceildivsi": fn.ceildiv,
    "arith.ceildivui": fn.ceildiv,
    "arith.remsi": fn.mod,
    "arith.remui": fn.mod,
}
_AFFINE: dict[str, Callable[..., Num]] = {
    "affine.apply": operator.add,
    "affine.min": fn.minimum,
    "affine.max": fn.maximum,
}
SIZED_ALLOCATIONS = {"memref.alloc", "memref.alloca", "memref.realloc"}
"""The ops for which `Symbolic.allocated_sizes` has an answer."""
_ARITHMETIC = {*_WRAPPING, *_SIGNED, *_NONNEGATIVE, *_AFFINE}
_UNDERSTOOD = {*_ARITHMETIC, *QUERIES, *SIZED_ALLOCATIONS, *VIEW_OPS}


@dataclass(frozen=True)
class Field:
    """The origin of a symbol that is entry `position` of the `View.fields` of `memref`."""

    memref: SSAValue
    position: int

    @property
    def rank(self) -> int:
        return ranked_type(self.memref).get_num_dims()

    @property
    def is_size(self) -> bool:
        return 1 <= self.position <= self.rank


def defining_value(symbol: Symbol) -> SSAValue:
    """The value that must be in scope to compute a symbol of the analysis."""
    origin = symbol.origin
    return origin.memref if isinstance(origin, Field) else origin


def is_defined_in(value: SSAValue, op: Operation) -> bool:
    """Whether `value` comes from inside the regions of `op`."""
    return value.owner is not op and op.is_ancestor(value.owner)


def varies_in(number: Num, op: Operation) -> bool:
    """Whether `number` needs a value from inside the regions of `op`."""
    return any(is_defined_in(defining_value(symbol), op) for symbol in symbols_of(number))


def is_narrow(number: Num) -> bool:
    """Whether `number` is cheap to compare exactly."""
    return max(map(abs, interval(number))).bit_length() < 250


def view_source(memref: SSAValue) -> SSAValue | None:
    """The memref that `memref` is a view of, if an op made it from one."""
    op = memref.owner
    if isinstance(op, Operation) and op.name in (*VIEW_OPS, "memref.extract_strided_metadata"):
        return op.operands[0]
    return None


class Symbolic:
    """Answers on demand and remembers. A symbol's origin is an SSA value or a `Field`."""

    def __init__(self) -> None:
        self._known: dict[SSAValue, Any] = {}
        self._symbols: dict[SSAValue | Field, Symbol] = {}
        self._bases: dict[SSAValue, SSAValue] = {}

    def wrapping(self, value: SSAValue) -> Num:
        """An integer value, up to multiples of 2**64."""
        return self._lookup(value)

    def number(self, value: SSAValue) -> Num:
        """An integer value exactly: a symbol of its own if its arithmetic may overflow."""
        number = self._lookup(value)
        is_field = isinstance(value, OpResult) and value.op.name in QUERIES
        return number if is_field or fits_int64(number) else self.symbol(value).expr

    def view(self, memref: SSAValue) -> View:
        """The view of a ranked memref, counted from the base pointer of `base(memref)`."""
        return self._lookup(memref)

    def byte_span(self, memref: SSAValue) -> tuple[Num, Num]:
        """The first byte and the end of a view that is not empty, from the same pointer."""
        low, high = self.view(memref).span()
        size = element_bytes(ranked_type(memref).element_type) or 0
        return low * size, (high + 1) * size

    def derived(self, op: Operation) -> Derived | None:
        """What a view op makes of its source, where both are ranked and strided."""
        source, result = op.operands[0].type, op.results[0].type
        if op.name == "memref.reshape" or not isinstance(result, MemRefType):
            return None
        if op.name == "memref.reinterpret_cast":
            return as_typed(derive_reinterpret_cast(op, self.wrapping), result)
        if not isinstance(source, MemRefType) or not is_strided(source):
            return None
        return as_typed(derive(op, self.view(op.operands[0]), self.wrapping), result)

    def allocated_sizes(self, op: Operation) -> tuple[Num, ...]:
        """The sizes that an `alloc`, `alloca` or `realloc` asks for."""
        operands = op.operands[1:] if op.name == "memref.realloc" else op.operands
        return tuple(mixed(result_type(op).get_shape(), iter(operands), self.wrapping))

    def base(self, memref: SSAValue) -> SSAValue:
        """The earliest memref that is known to have the same base pointer. It may be unranked."""
        chain: list[SSAValue] = []
        while memref not in self._bases:
            chain.append(memref)
            source = view_source(memref)
            if source is None or moves_base(cast(Operation, memref.owner)):
                self._bases[memref] = memref
            else:
                memref = source
        self._bases.update(dict.fromkeys(chain, self._bases[memref]))
        return self._bases[memref]

    def symbol(
        self, origin: SSAValue | Field, low: int = INT64_MIN, high: int = INT64_MAX
    ) -> Symbol:
        if origin not in self._symbols:
            self._symbols[origin] = Symbol(origin, low, high)
        return self._symbols[origin]

    def own_view(self, memref: SSAValue) -> View:
        """The view of a ranked memref in terms of its type and its own fields alone."""
        memref_type = ranked_type(memref)
        count = 1 + 2 * memref_type.get_num_dims()
        fields = [self._field(Field(memref, position)) for position in range(count)]
        return type_view(memref_type, View.from_fields(fields))

    def _field(self, field: Field) -> Num:
        bounds = (0, MAX_EXTENT) if field.is_size else (INT64_MIN, INT64_MAX)
        return self.symbol(field, *bounds).expr

    def _lookup(self, value: SSAValue) -> Any:
        pending = [value]
        while pending:
            if pending[-1] in self._known:
                pending.pop()
            elif missing := [v for v in _inputs(pending[-1]) if v not in self._known]:
                pending += missing
            else:
                current = pending.pop()
                is_memref = isinstance(current.type, MemRefType)
                self._known[current] = self._view(current) if is_memref else self._number(current)
        return self._known[value]

    def _view(self, memref: SSAValue) -> View:
        op, memref_type = memref.owner, ranked_type(memref)
        own = self.own_view(memref)
        if isinstance(op, Block):
            return own
        if op.name in SIZED_ALLOCATIONS:
            view = type_view(memref_type, View(own.offset, self.allocated_sizes(op), own.strides))
        elif op.name in VIEW_OPS and (derived := self.derived(op)):
            view = derived.view
        else:
            return own
        limit = _MAX_COMPLEXITY + view.rank
        sizes = (n if is_narrow(n) else cut for n, cut in zip(view.sizes, own.sizes))
        fields = (view.offset, *sizes, *view.strides)
        return View.from_fields(
            [n if complexity(n) <= limit else cut for n, cut in zip(fields, own.fields)]
        )

    def _number(self, value: SSAValue) -> Num:
        number = self._computed(value) if isinstance(value, OpResult) else self._induction(value)
        if number is None or complexity(number) > _MAX_COMPLEXITY:
            return self.symbol(value).expr
        return wrapped(number) if isinstance(number, int) else number

    def _induction(self, value: SSAValue) -> Num | None:
        loop = cast(Block, value.owner).parent_op()
        bounds = loop and loop_bounds(loop, self.number)
        position = cast(BlockArgument, value).index
        if not bounds or position >= len(bounds) or value.type != IndexType():
            return None
        low, high = interval(bounds[position].lower)[0], interval(bounds[position].upper)[1] - 1
        low, high = max(low, INT64_MIN), min(high, INT64_MAX)
        return self.symbol(value, low, max(high, low + 1)).expr

    def _computed(self, value: OpResult) -> Num | None:
        op = value.op
        if op.name == "arith.constant":
            constant = op.properties["value"]
            return constant.value.data if isinstance(constant, IntegerAttr) else None
        if value.type != IndexType():
            return None
        if op.name in _WRAPPING:
            return _WRAPPING[op.name](*map(self.wrapping, op.operands))
        if op.name in _SIGNED:
            return _SIGNED[op.name](*map(self.number, op.operands))
        if op.name in _NONNEGATIVE:
            left, right = map(self.number, op.operands)
            # A division by zero has no result, so any number will do for it.
            safe = interval(left)[0] >= 0 and interval(right)[0] >= 0 and right != 0
            return _NONNEGATIVE[op.name](left, right) if safe else None
        if op.name in _AFFINE:
            affine_map = cast(Any, op.properties["map"]).data
            results = apply_map(affine_map, list(map(self.number, op.operands)))
            return reduce(_AFFINE[op.name], results)
        if op.name in QUERIES:
            return self._queried(value)
        if op.name == "linalg.index":
            return self.symbol(value, 0, MAX_EXTENT).expr
        return None

    def _queried(self, value: OpResult) -> Num | None:
        op = value.op
        view = self.view(op.operands[0]) if isinstance(op.operands[0].type, MemRefType) else None
        if op.name == "memref.extract_strided_metadata":
            return view and view.fields[value.index - 1]
        if view and op.name == "memref.rank":
            return view.rank
        if view and isinstance(axis := self.number(op.operands[1]), int) and 0 <= axis < view.rank:
            return view.sizes[axis]
        return self.symbol(value, 0, MAX_EXTENT).expr


def moves_base(op: Operation) -> bool:
    """A result with the identity layout has no offset, so its base pointer moves to its start."""
    unranked_source = not isinstance(op.operands[0].type, MemRefType)
    return op.name == "memref.view" or (op.name == "memref.reshape" and unranked_source)


def _inputs(value: SSAValue) -> Iterator[SSAValue]:
    """The values that the analysis of `value` may ask about."""
    op = value.owner
    if isinstance(op, Operation) and op.name in _UNDERSTOOD:
        yield from (v for v in op.operands if isinstance(v.type, IndexType | MemRefType))
