"""Inserts ops quickly, and remembers what has been computed."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    AnyFloat,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    VectorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.layout.expr import Symbol, wrapped
from xdsl_memref_ext.syntax.gaps.arith import CmpiOp, SelectOp
from xdsl_memref_ext.transforms.symbolic import Symbolic

INDEX = IndexType()

Values = Sequence[SSAValue]

PREDICATE_NAMES = {
    "arith.cmpi": arith.CMPI_COMPARISON_OPERATIONS,
    "arith.cmpf": arith.CMPF_COMPARISON_OPERATIONS,
}
PREDICATES = {
    name: IntegerAttr(code, i64) for code, name in enumerate(arith.CMPI_COMPARISON_OPERATIONS)
}


def predicate_of(name: str, properties: Mapping[str, Attribute]) -> str:
    """Of the comparison with this name."""
    return PREDICATE_NAMES[name][cast(Any, properties["predicate"]).value.data]


@cache
def _default_properties(op_type: Any) -> dict[str, Attribute]:
    definitions = op_type.get_irdl_definition().properties.items()
    return {name: d.default_value for name, d in definitions if d.default_value is not None}


@lru_cache(maxsize=1024)
def integer_attr(value: int, integer_type: Any) -> IntegerAttr:
    return IntegerAttr(wrapped(value, bit_width(integer_type)), integer_type)


class OpEmitter:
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
    def scope(self, position: Operation | Block | None = None) -> Generator[None]:
        """Emit at `position` for a while, then forget what was computed there."""
        saved, known = (self.position, self.location), len(self._made)
        self.position = self.position if position is None else position
        yield
        self.position, self.location = saved
        while len(self._made) > known:
            self._made.popitem()

    @contextmanager
    def recording(self) -> Generator[list[Operation]]:
        """Gives a list that hears of new ops for a while, in place of `on_insert`."""
        ops, listener = list[Operation](), self._on_insert
        self._on_insert = ops.append
        yield ops
        self._on_insert = listener

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """`make()`, unless its result for `key` is still in scope."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def bind(self, symbol: Symbol, value: SSAValue) -> None:
        """Let `value` stand for `symbol` in this scope, whatever its origin."""
        self._made[symbol] = value

    def insert[OpT: Operation](self, op: OpT) -> OpT:
        if self.location is not None:
            op.location = self.location
        if isinstance(self.position, Block):
            self.position.add_op(op)
        else:
            cast(Block, self.position.parent).insert_op_before(op, self.position)
        if self._on_insert:
            self._on_insert(op)
        return op

    def create[OpT: Operation](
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
