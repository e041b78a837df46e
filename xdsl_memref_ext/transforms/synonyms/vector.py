"""Transfers, masks and other ways to fill a 1-D vector, as loads, stores and work on lanes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects import arith, memref, vector
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AnyFloat,
    DenseArrayBase,
    DenseIntOrFPElementsAttr,
    MemRefType,
    VectorType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr

from xdsl_memref_ext.dialects.memref_types import is_strided
from xdsl_memref_ext.dialects.reduction_kinds import COMBINERS
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.expansion import Expander, Rule
from xdsl_memref_ext.transforms.induction import access_indices, accessed_memref
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values


def _is_flat(of_type: Attribute) -> bool:
    if not isinstance(of_type, VectorType):
        return False
    return of_type.get_num_dims() == 1 and not of_type.get_num_scalable_dims()


def _at_lane(
    expander: Expander, op_type: type[Operation], operands: Values, lane: Num, result: Attribute
) -> SSAValue:
    known = isinstance(lane, int)
    position = DenseArrayBase.from_list(i64, [lane if known else DYNAMIC_INDEX])
    operands = operands if known else [*operands, expander.index(lane)]
    return expander.value(op_type, operands, result, static_position=position)


@dataclass
class _Transfer:
    """Lane `n` is the element `n` steps along `axis` from `start`. No axis means a broadcast."""

    expander: Expander
    buffer: Any
    start: Sequence[Num]
    vector_type: Any
    axis: int | None
    mask: SSAValue | None = None
    in_bounds: bool = True

    def _place(self, lane: Num) -> list[SSAValue]:
        indices = (i + lane if axis == self.axis else i for axis, i in enumerate(self.start))
        return [self.buffer, *map(self.expander.index, indices)]

    def _inside(self, lane: Num) -> Num:
        if self.in_bounds or self.axis is None:
            return 1
        size = self.expander.symbolic.own_view(self.buffer).sizes[self.axis]
        return fn.lt(self.start[self.axis] + lane, size)

    def _active(self, lane: Num) -> Num:
        if self.mask is None:
            return self._inside(lane)
        bit = _at_lane(self.expander, vector.ExtractOp, [self.mask], lane, i1)
        return fn.all_of(self._inside(lane), self.expander.number(bit))

    def _run(
        self, whole: Callable[[], Values], one_lane: Callable[..., Values], initial: Values
    ) -> Values:
        expander, (lanes,) = self.expander, self.vector_type.get_shape()
        contiguous = (
            self.axis == len(self.start) - 1
            and is_strided(self.buffer.type)
            and expander.symbolic.own_view(self.buffer).strides[-1] == 1
        )

        def step(lane: Num, *carried: SSAValue) -> Values:
            active = self._active(lane)
            return expander.branch(active, lambda: one_lane(lane, *carried), lambda: carried)

        at_once = self._inside(lanes - 1) if contiguous and self.mask is None else 0
        return expander.branch(at_once, whole, lambda: expander.loop(0, lanes, step, initial))

    def read(self, padding: SSAValue | None) -> Values:
        expander, result = self.expander, self.vector_type

        def one_lane(lane: Num, partial: SSAValue) -> Values:
            element = expander.value(memref.LoadOp, self._place(lane), result.element_type)
            return [_at_lane(expander, vector.InsertOp, [element, partial], lane, result)]

        padding = padding or expander.constant(0, result)
        if padding.type != result:
            padding = expander.value(vector.BroadcastOp, [padding], result)
        return self._run(
            lambda: [expander.value(vector.LoadOp, self._place(0), result)], one_lane, [padding]
        )

    def write(self, value: SSAValue) -> Values:
        expander, element_type = self.expander, self.vector_type.element_type

        def one_lane(lane: Num) -> Values:
            element = _at_lane(expander, vector.ExtractOp, [value], lane, element_type)
            return expander.create(memref.StoreOp, [element, *self._place(lane)]).results

        return self._run(
            lambda: expander.create(vector.StoreOp, [value, *self._place(0)]).results, one_lane, ()
        )


def _transfer(
    expander: Expander, buffer: Any, start: Sequence[Num], moved: Any, mask: SSAValue | None = None
) -> _Transfer | None:
    """A transfer along the last axis, if it is one between a memref and a vector of scalars."""
    if not _is_flat(moved.type) or not isinstance(buffer.type, MemRefType):
        return None
    if buffer.type.element_type != moved.type.element_type:
        return None
    return _Transfer(expander, buffer, start, moved.type, len(start) - 1 if start else None, mask)


def _affine_access(expander: Expander, op: Operation) -> Values | None:
    moved = (op.results or op.operands)[0]
    transfer = _transfer(expander, accessed_memref(op), access_indices(op, expander.read), moved)
    return transfer and (transfer.read(None) if op.results else transfer.write(moved))


def _masked_access(expander: Expander, op: Any) -> Values | None:
    value = op.operands[-1]
    transfer = _transfer(expander, op.base, list(map(expander.read, op.indices)), value, op.mask)
    return transfer and (transfer.read(value) if op.results else transfer.write(value))


def _mapped_transfer(expander: Expander, op: Any) -> Values | None:
    reads = op.name == "vector.transfer_read"
    start, moved = list(map(expander.read, op.indices)), op.result if reads else op.vector
    transfer = _transfer(expander, op.source, start, moved, op.mask)
    (along, *_) = op.permutation_map.data.results or (None,)
    if transfer is None or (op.mask and not isinstance(along, AffineDimExpr)):
        return None
    transfer.axis = along.position if isinstance(along, AffineDimExpr) else None
    transfer.in_bounds = all(op.in_bounds)
    return transfer.read(op.padding) if reads else transfer.write(moved)


def _lane_numbers(expander: Expander, lanes: int) -> SSAValue:
    numbers = DenseIntOrFPElementsAttr.from_list(VectorType(INDEX, [lanes]), range(lanes))
    return expander.value(arith.ConstantOp, (), numbers.type, value=numbers)


def _mask(expander: Expander, op: Any) -> Values:
    (count,) = op.operands or map(expander.index, op.mask_dim_sizes.get_values())
    numbers = _lane_numbers(expander, _lane_count(op))
    limit = expander.value(vector.BroadcastOp, [count], numbers.type)
    return [expander.compare("slt", numbers, limit, op.results[0].type)]


def _from_elements(expander: Expander, op: Any) -> Values:
    result = expander.constant(0, op.results[0].type)
    for lane, element in enumerate(op.operands):
        result = _at_lane(expander, vector.InsertOp, [element, result], lane, result.type)
    return [result]


def _reduction(expander: Expander, op: Any) -> Values | None:
    """The lanes are combined in their order, after the accumulator."""
    source, *initial = op.operands
    if not _is_flat(source.type):
        return None
    element, kind = source.type.element_type, op.kind.data.value
    is_float = isinstance(element, AnyFloat)
    kind = kind.removesuffix("i") if kind[:3] in ("min", "max") else kind + "if"[is_float]
    combiner = COMBINERS.get(kind)
    if combiner is None or kind.endswith("f") != is_float:
        raise error_at(op, f"cannot reduce {element} with '{op.kind.data.value}'")
    flags = {"fastmath": op.fastmath} if is_float else {}

    def at(lane: Num) -> SSAValue:
        return _at_lane(expander, vector.ExtractOp, [source], lane, element)

    def step(lane: Num, total: SSAValue) -> Values:
        return [expander.value(combiner, [total, at(lane)], element, **flags)]

    return expander.loop(0 if initial else 1, source.type.get_shape()[0], step, initial or [at(0)])


def _lane_count(op: Any) -> int:
    return op.results[0].type.get_shape()[0]


def _if_flat(rule: Rule) -> Rule:
    return lambda expander, op: rule(expander, op) if _is_flat(op.results[0].type) else None


RULES: dict[str, Rule] = {
    "affine.vector_load": _affine_access,
    "affine.vector_store": _affine_access,
    "vector.constant_mask": _if_flat(_mask),
    "vector.create_mask": _if_flat(_mask),
    "vector.from_elements": _if_flat(_from_elements),
    "vector.maskedload": _masked_access,
    "vector.maskedstore": _masked_access,
    "vector.reduction": _reduction,
    "vector.step": _if_flat(lambda expander, op: [_lane_numbers(expander, _lane_count(op))]),
    "vector.transfer_read": _mapped_transfer,
    "vector.transfer_write": _mapped_transfer,
}
