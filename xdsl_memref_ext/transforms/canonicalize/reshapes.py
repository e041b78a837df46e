"""`linalg.reshape`, and `memref.reshape` with a constant shape, become the plain view ops."""

from itertools import islice
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseIntOrFPElementsAttr, MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.memref_types import has_identity_layout, ranked_type
from xdsl_memref_ext.dialects.symbols import lookup_symbol
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import derive, reassociation, result_type, source_type
from xdsl_memref_ext.dialects.view_types import dense_type
from xdsl_memref_ext.dialects.view_verifiers import can_cast
from xdsl_memref_ext.limits import MAX_RANK
from xdsl_memref_ext.transforms.canonicalize.draft import REACH, Draft, Rules
from xdsl_memref_ext.transforms.nearby import constant_of


def lower_linalg_reshape(op: Operation, draft: Draft) -> SSAValue | None:
    source, groups, wanted = op.operands[0], reassociation(op), result_type(op)
    if wanted.get_num_dims() <= source_type(op).get_num_dims():
        view = draft.collapse(source, groups)
    else:
        sizes = derive(op, draft.symbolic.view(source), draft.symbolic.wrapping).view.sizes
        view = draft.expand(source, groups, sizes)
    # Any strides are true of an empty view, but a cast cannot go from static ones to others.
    return view if can_cast(ranked_type(view), wanted) else draft.forget_layout(view)


def _global_entries(get_global: Operation, length: int) -> list[int | None] | None:
    found = lookup_symbol(get_global, cast(Any, get_global.get_attr_or_prop("name")))
    if found is None or "constant" not in found.properties:
        return None
    initial = found.properties.get("initial_value")
    if not isinstance(initial, DenseIntOrFPElementsAttr):
        return None
    values: list[Any] = list(initial.get_values())
    return values * length if len(values) == 1 else values


def _only_stores(buffer: SSAValue) -> dict[Operation, tuple[int, int | None]] | None:
    """Each store's position and constant, if nothing but these stores can write to `buffer`."""
    stores: dict[Operation, tuple[int, int | None]] = {}
    uses = list(islice(buffer.uses, REACH + 1))
    for use in uses:
        user, role = use.operation, (use.operation.name, use.index)
        if len(uses) > REACH:
            return None
        if role == ("memref.store", 1) and (position := constant_of(user.operands[2])) is not None:
            stores[user] = position, constant_of(user.operands[0])
        elif user.name == "memref.cast" and isinstance(user.results[0].type, MemRefType):
            uses += islice(user.results[0].uses, REACH)
        elif role not in (("memref.reshape", 1), ("memref.load", 0), ("memref.dealloc", 0)):
            return None
    return stores


def _stored_entries(buffer: SSAValue, length: int, reader: Operation) -> list[int | None] | None:
    if (stores := _only_stores(buffer)) is None:
        return None
    candidates: list[set[int | None]] = [set() for _ in range(length)]
    for position, value in stores.values():
        if 0 <= position < length:
            candidates[position].add(value)
    # Where stores disagree, the last one counts, if straight-line code leads from it to `reader`.
    disputed = {position for position, values in enumerate(candidates) if len(values) > 1}
    earlier: Operation | None = reader
    for _ in range(REACH):
        earlier = earlier.prev_op
        if not disputed or earlier is None or earlier.regions:
            break
        if earlier in stores and (position := stores[earlier][0]) in disputed:
            disputed.remove(position)
            candidates[position] = {stores[earlier][1]}
    return [values.pop() if len(values) == 1 else None for values in candidates]


def _constant_shape(op: Operation) -> list[int] | None:
    shape = op.operands[1]
    if cast_op := producer(shape, "memref.cast"):
        shape = cast_op.operands[0]
    maker = producer(shape, "memref.get_global", "memref.alloca", "memref.alloc")
    if maker is None or not has_identity_layout(ranked_type(shape)):
        return None
    (length,) = ranked_type(shape).get_shape()
    if not 0 <= length <= MAX_RANK:
        return None
    is_global = maker.name == "memref.get_global"
    entries = _global_entries(maker, length) if is_global else _stored_entries(shape, length, op)
    sizes = [size for size in entries or () if size is not None and size != DYNAMIC_INDEX]
    return sizes if entries is not None and len(sizes) == length else None


def static_reshape(op: Operation, draft: Draft) -> SSAValue | None:
    if (sizes := _constant_shape(op)) is None:
        return None
    source, shape = op.operands
    static = dense_type(source_type(op), sizes)
    if isinstance(source.type, MemRefType):
        return draft.cast(draft.reshape(source, sizes), static)
    # A ranked result would move the base pointer, which an unranked one keeps.
    if static == op.results[0].type or not isinstance(op.results[0].type, MemRefType):
        return None
    return draft.view(ops.ReshapeOp(source, shape, static))


RULES: Rules = {"linalg.reshape": [lower_linalg_reshape], "memref.reshape": [static_reshape]}
