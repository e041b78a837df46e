"""Memref types as views, and back."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import prod
from typing import cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerType,
    MemRefType,
    NoneAttr,
    StridedLayoutAttr,
    UnrankedMemRefType,
    VectorType,
)
from xdsl.ir import Attribute, SSAValue
from xdsl.ir.affine import AffineMap

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.layout.expr import Num, Symbol, split_linear
from xdsl_memref_ext.layout.view import View, dense
from xdsl_memref_ext.limits import MAX_EXTENT

AnyMemRefType = MemRefType | UnrankedMemRefType


def ranked_type(value: SSAValue) -> MemRefType:
    return cast(MemRefType, value.type)


def has_identity_layout(memref: MemRefType) -> bool:
    layout = memref.layout
    if isinstance(layout, AffineMapAttr):
        return layout.data.results == AffineMap.identity(memref.get_num_dims()).results
    return isinstance(layout, NoneAttr)


def map_layout(layout: AffineMap, sizes: Sequence[Num], symbols: Sequence[Num]) -> View | None:
    """The view that a layout map describes, or None if the map is not strided."""
    if len(layout.results) != 1:
        return None
    dims = [Symbol() for _ in sizes]
    (rest,) = apply_map(layout, [*(dim.expr for dim in dims), *symbols])
    strides: list[Num] = []
    for dim in dims:
        if (parts := split_linear(rest, dim)) is None:
            return None
        stride, rest = parts
        strides.append(stride)
    return View(rest, tuple(sizes), tuple(strides))


def unknown_view(rank: int) -> View:
    sizes = tuple(Symbol(None, 0, MAX_EXTENT).expr for _ in range(rank))
    return View(Symbol().expr, sizes, tuple(Symbol().expr for _ in range(rank)))


@lru_cache(maxsize=256)
def _known_layout(memref: MemRefType) -> Sequence[int | None] | None:
    """The offset and strides that a type spells out, or None if it is not strided."""
    layout = memref.layout
    if isinstance(layout, StridedLayoutAttr):
        return [layout.get_offset(), *layout.get_strides()]
    if not isinstance(layout, AffineMapAttr):
        return None
    symbols = [Symbol().expr for _ in range(layout.data.num_symbols)]
    view = map_layout(layout.data, memref.get_shape(), symbols)
    return view and static_part((view.offset, *view.strides))


def is_strided(memref: MemRefType) -> bool:
    return has_identity_layout(memref) or _known_layout(memref) is not None


def has_view(value: SSAValue) -> bool:
    """Whether `value` is a ranked memref with a strided layout."""
    return isinstance(value.type, MemRefType) and is_strided(value.type)


def type_view(memref: MemRefType, rest: View | None = None) -> View:
    """The view of a value of this type. What the type leaves open comes from `rest`, or is new.

    Only the sizes mean anything for a type that is not strided.
    """
    rest = rest or unknown_view(memref.get_num_dims())
    sizes = [
        n if known == DYNAMIC_INDEX else known for known, n in zip(memref.get_shape(), rest.sizes)
    ]
    if has_identity_layout(memref):
        return dense(sizes)
    known_layout = _known_layout(memref) or [None] * (len(sizes) + 1)
    offset, *strides = (
        n if known is None else known
        for known, n in zip(known_layout, (rest.offset, *rest.strides))
    )
    return View(offset, tuple(sizes), tuple(strides))


def allocated_view(memref: MemRefType, sizes: Sequence[Num], symbols: Sequence[Num]) -> View:
    """The view that an `alloc` makes. `symbols` fill in the layout: offset first, then strides."""
    if isinstance(memref.layout, AffineMapAttr) and not has_identity_layout(memref):
        view = map_layout(memref.layout.data, sizes, symbols)
        assert view is not None
        return view
    rest = iter(symbols)
    known_layout = _known_layout(memref) or [0] * (len(sizes) + 1)
    offset, *strides = (next(rest) if known is None else known for known in known_layout)
    return type_view(memref, View(offset, tuple(sizes), tuple(strides)))


def counts_as_identity(memref: MemRefType) -> bool:
    """MLIR's verifiers take `strided<[1]>` for the identity layout too: it is the same map."""
    return has_identity_layout(memref) or _known_layout(memref) == [0, 1]


def spelled_view(memref: MemRefType) -> View:
    """`type_view` as MLIR sees it: the dense strides outside an axis of size 0 are unknown."""
    view = type_view(memref)
    if not has_identity_layout(memref) or 0 not in view.sizes:
        return view
    strides = dense([Symbol().expr if size == 0 else size for size in view.sizes]).strides
    return View(0, view.sizes, strides)


def static_part(numbers: Iterable[Num]) -> list[int | None]:
    return [number if isinstance(number, int) else None for number in numbers]


def with_shape(memref: MemRefType, shape: Iterable[int]) -> MemRefType:
    return MemRefType(memref.element_type, shape, memref.layout, memref.memory_space)


def view_type(view: View, like: AnyMemRefType, *, identity: bool = False) -> MemRefType:
    """The type of `view`, with the element type and memory space of `like`."""
    shape = [size if isinstance(size, int) else DYNAMIC_INDEX for size in view.sizes]
    offset, *strides = static_part((view.offset, *view.strides))
    layout = NoneAttr() if identity else StridedLayoutAttr(strides, offset)
    return MemRefType(like.element_type, shape, layout, like.memory_space)


def bit_width(scalar: Attribute) -> int:
    """An index has 64 bits."""
    return scalar.bitwidth if isinstance(scalar, IntegerType | AnyFloat) else 64


def _power_of_two_bytes(bits: int) -> int:
    return 1 << (max(bits - 1, 0) // 8).bit_length()


def element_bytes(element: Attribute) -> int | None:
    """How far apart neighbouring elements of this type are in memory, if we can store it."""
    if isinstance(element, IndexType):
        return 8
    if isinstance(element, IntegerType | AnyFloat):
        return _power_of_two_bytes(element.bitwidth)
    if isinstance(element, ComplexType):
        return 2 * _power_of_two_bytes(element.element_type.bitwidth)
    if isinstance(element, VectorType):
        *outer, lanes = element.get_shape() or (1,)
        return prod(outer) * _power_of_two_bytes(lanes * bit_width(element.element_type))
    if isinstance(element, MemRefType):
        return 8 * (3 + 2 * element.get_num_dims())
    return None
