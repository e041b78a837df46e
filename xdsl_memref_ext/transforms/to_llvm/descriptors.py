"""MLIR's memref descriptors: as separate values, as one struct, and in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType, i64
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, type_view, unknown_view
from xdsl_memref_ext.layout.expr import Num, substitute, symbols_of
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_RANK
from xdsl_memref_ext.transforms.llvm_types import POINTER, llvm_type
from xdsl_memref_ext.transforms.pointer_emitter import WORD, Operand, PointerEmitter

# The words of a ranked descriptor. The strides follow the sizes.
ALLOCATED, ALIGNED, OFFSET, SIZES = range(4)


@dataclass(frozen=True)
class Ranked:
    allocated: SSAValue
    aligned: SSAValue
    view: View


@dataclass(frozen=True)
class Unranked:
    """`pointer` leads to a ranked descriptor in memory."""

    rank: Num
    pointer: SSAValue


Descriptor = Ranked | Unranked
Lowered = Descriptor | SSAValue


def descriptor_bytes(rank: Any) -> Any:
    return WORD * (SIZES + 2 * rank)


def part_types(value_type: Attribute) -> list[Attribute]:
    """The arguments that stand for one value in a call."""
    if isinstance(value_type, MemRefType):
        return [POINTER, POINTER, *[i64] * (1 + 2 * value_type.get_num_dims())]
    return [i64, POINTER] if isinstance(value_type, UnrankedMemRefType) else [llvm_type(value_type)]


def parts(value: Lowered) -> list[Operand]:
    if isinstance(value, Ranked):
        return [value.allocated, value.aligned, *value.view.fields]
    return [value.rank, value.pointer] if isinstance(value, Unranked) else [value]


def from_parts(emit: PointerEmitter, value_type: Attribute, part: Callable[[int], SSAValue]) -> Any:
    """The inverse of `parts`. It does not ask for parts that the type already gives."""
    if isinstance(value_type, UnrankedMemRefType):
        return Unranked(emit.number(part(0), 0, MAX_RANK), part(1))
    if not isinstance(value_type, MemRefType):
        return emit.retyped(part(0), value_type)
    unknown = unknown_view(value_type.get_num_dims())
    fields = type_view(value_type, unknown).fields
    needed = set().union(*map(symbols_of, fields))
    values = {
        symbol: emit.number(part(position), symbol.low, symbol.high)
        for position, field in enumerate(unknown.fields, OFFSET)
        for symbol in symbols_of(field) & needed
    }
    view = View.from_fields([substitute(field, values) for field in fields])
    return Ranked(part(ALLOCATED), part(ALIGNED), view)


def from_arguments(
    emit: PointerEmitter, types: Sequence[Attribute], arguments: Sequence[SSAValue]
) -> list[Lowered]:
    """The values of `types`, from all their parts in a row."""
    values: list[Lowered] = []
    start = 0
    for value_type in types:
        values.append(from_parts(emit, value_type, arguments[start:].__getitem__))
        start += len(part_types(value_type))
    return values


def _positions(memref: AnyMemRefType) -> list[tuple[int, ...]]:
    if isinstance(memref, UnrankedMemRefType):
        return [(0,), (1,)]
    axes = range(memref.get_num_dims())
    return [(0,), (1,), (2,), *((array, axis) for array in (3, 4) for axis in axes)]


def pack(emit: PointerEmitter, value_type: Attribute, value: Lowered) -> SSAValue:
    """One value of `llvm_type(value_type)`."""
    if isinstance(value, SSAValue):
        return emit.operand(value)
    assert isinstance(value_type, AnyMemRefType)
    return emit.aggregate(llvm_type(value_type), parts(value), _positions(value_type))


def unpack(emit: PointerEmitter, value_type: Attribute, packed: SSAValue) -> Any:
    if not isinstance(value_type, AnyMemRefType):
        return emit.retyped(packed, value_type)
    types, positions = part_types(value_type), _positions(value_type)
    return from_parts(emit, value_type, lambda k: emit.extract(packed, types[k], *positions[k]))


def load_value(
    emit: PointerEmitter, value_type: Attribute, pointer: SSAValue, align: int = WORD
) -> Any:
    if not isinstance(value_type, AnyMemRefType):
        return emit.load(pointer, value_type, align)
    types = part_types(value_type)
    return from_parts(emit, value_type, lambda k: emit.load(emit.at(pointer, k * WORD), types[k]))


def store_value(emit: PointerEmitter, value: Lowered, pointer: SSAValue, align: int = WORD) -> None:
    if isinstance(value, SSAValue):
        emit.store(value, pointer, align)
    else:
        emit.set_words(pointer, 0, *parts(value))


def as_unranked(emit: PointerEmitter, value: Descriptor) -> Unranked:
    if isinstance(value, Unranked):
        return value
    return Unranked(value.view.rank, emit.slot_of(*parts(value)))


def copied(emit: PointerEmitter, value: Unranked, target: SSAValue | None = None) -> Unranked:
    """`value` in memory of its own: `target`, or a slot that only this place in the code writes."""
    target = target or emit.slot(descriptor_bytes(MAX_RANK))
    emit.memcpy(target, value.pointer, descriptor_bytes(value.rank))
    return Unranked(value.rank, target)


def allocated_of(emit: PointerEmitter, value: Descriptor) -> SSAValue:
    if isinstance(value, Ranked):
        return value.allocated
    return emit.pointer_word(value.pointer, ALLOCATED)


def aligned_of(emit: PointerEmitter, value: Descriptor) -> SSAValue:
    return value.aligned if isinstance(value, Ranked) else emit.pointer_word(value.pointer, ALIGNED)


def with_allocated(emit: PointerEmitter, value: Descriptor, allocated: SSAValue) -> Descriptor:
    if isinstance(value, Ranked):
        return Ranked(allocated, value.aligned, value.view)
    value = copied(emit, value)
    emit.set_words(value.pointer, ALLOCATED, allocated)
    return value
