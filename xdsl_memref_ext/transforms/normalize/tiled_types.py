"""The storage of a memref whose layout map is not strided: one axis for each result of the map."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    MemRefType,
    TensorType,
)
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)
lazy import numpy as np  # slow to load, and needed nowhere else in the passes

from xdsl_memref_ext.dialects.memref_types import map_layout, type_view, view_type
from xdsl_memref_ext.dialects.structured import reach
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, symbols_of
from xdsl_memref_ext.layout.view import View, dense


def layout_map(kind: MemRefType) -> AffineMap:
    return cast(AffineMapAttr, kind.layout).data


def storage_ranges(
    kind: MemRefType, sizes: Sequence[Num], symbols: Sequence[Num]
) -> list[tuple[Num, Num]]:
    """The least and the greatest index on each axis of the storage. Tiles are whole."""
    return [reach(index, sizes, symbols, whole_periods=True) for index in layout_map(kind).results]


def storage_sizes(kind: MemRefType, sizes: Sequence[Num], symbols: Sequence[Num]) -> list[Num]:
    return [fn.maximum(high + 1, 0) for _, high in storage_ranges(kind, sizes, symbols)]


def _unknowns(kind: MemRefType) -> tuple[Sequence[Num], Sequence[Num]]:
    return type_view(kind).sizes, [Symbol().expr for _ in range(layout_map(kind).num_symbols)]


@lru_cache(maxsize=256)
def storage_type(kind: MemRefType) -> MemRefType:
    return view_type(dense(storage_sizes(kind, *_unknowns(kind))), kind, identity=True)


@lru_cache(maxsize=256)
def has_negative_indices(kind: MemRefType) -> bool:
    return any(fn.lt(low, 0) == 1 for low, _ in storage_ranges(kind, *_unknowns(kind)))


def index_count(kind: MemRefType) -> int:
    """A tiled memref is its storage, its dynamic sizes, and the symbols of its map."""
    return kind.get_shape().count(DYNAMIC_INDEX) + layout_map(kind).num_symbols


@lru_cache(maxsize=256)
def tiles_of_dynamic_axes(kind: MemRefType) -> list[tuple[int, int]] | None:
    """For each dynamic size: the axis of the storage that counts its tiles, and their length.

    None if the sizes of the storage do not tell the largest memref that fits it.
    """
    sizes, symbols = _unknowns(kind)
    tiles: dict[Num, tuple[int, int]] = {}
    for axis, (_, high) in enumerate(storage_ranges(kind, sizes, symbols)):
        if not isinstance(high, int):
            size = next(iter(symbols_of(high))).expr
            length = (fn.args_of(high, fn.floordiv) or (size, 1))[1]
            if (
                size in tiles
                or not isinstance(length, int)
                or high != fn.floordiv(size - 1, length)
            ):
                return None
            tiles[size] = axis, length
    dynamic = [size for size in sizes if not isinstance(size, int)]
    return [tiles[n] for n in dynamic] if not symbols and len(tiles) == len(dynamic) else None


def as_strided(kind: MemRefType, indices: Sequence[Num]) -> View | None:
    """The view that the memref is of its storage, if the map is linear, as a permutation is."""
    rest, layout = iter(indices), layout_map(kind)
    sizes = [next(rest) if size == DYNAMIC_INDEX else size for size in kind.get_shape()]
    symbols = list(rest)
    strides = dense(storage_sizes(kind, sizes, symbols)).strides
    address: AffineExpr = AffineConstantExpr(0)
    for position, index in enumerate(layout.results, len(symbols)):
        address += AffineBinaryOpExpr(AffineBinaryOpKind.Mul, index, AffineSymExpr(position))
    flat = AffineMap(layout.num_dims, len(symbols) + len(strides), (address,))
    return map_layout(flat, sizes, [*symbols, *strides])


def stored_elements(kind: MemRefType, value: DenseIntOrFPElementsAttr) -> DenseIntOrFPElementsAttr:
    """The initial value of a global, in the order of its storage."""
    shape, element = storage_type(kind).get_shape(), value.get_element_type()
    data, width = value.data.data, element.compile_time_size
    # A large splat holds one element, and must stay so.
    if len(data) > width or value.type.element_count() <= 1:
        logical = np.frombuffer(data, f"V{width}").reshape(kind.get_shape())
        axes: Any = np.indices(logical.shape, sparse=True)
        stored = np.zeros(shape, logical.dtype)
        places = (index.eval(axes, ()) for index in layout_map(kind).results)
        stored[tuple(np.broadcast_to(place, logical.shape) for place in places)] = logical
        data = stored.tobytes()
    return DenseIntOrFPElementsAttr(TensorType(element, shape), BytesAttr(data))
