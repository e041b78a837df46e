"""Likely inputs of a nest, for code that is built before it runs."""

from collections.abc import Iterator
from typing import cast

from xdsl.dialects.builtin import MemRefType

from xdsl_memref_ext.layout.expr import Symbol, symbols_of
from xdsl_memref_ext.layout.view import dense
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.symbolic import Field

_LONG = 256
_SHORT_EXTENTS = (2, 3, 4)


def _rank(field: Field) -> int:
    return cast(MemRefType, field.memref.type).get_num_dims()


def _example(found: LoopNest, turned: object = None) -> dict[Symbol, int]:
    """Long axes, in buffers far apart. All are row-major but `turned`, which is column-major."""
    example: dict[Symbol, int] = {}
    for symbol in set(found.nest.symbols()).union(*map(symbols_of, found.positive)):
        field = symbol.origin
        example[symbol] = min(max(_LONG, symbol.low), symbol.high)
        if isinstance(field, Field):
            view = dense([_LONG] * _rank(field))
            strides = view.strides[::-1] if turned is field.memref else view.strides
            example[symbol] = cast(int, (0, *view.sizes, *strides)[field.position])
    return example | {symbol: k << 56 for k, symbol in enumerate(found.pointers.values(), 1)}


def examples(found: LoopNest) -> Iterator[dict[Symbol, int]]:
    """The most likely example comes first."""
    yield (likely := _example(found))
    fields = {
        symbol: symbol.origin for symbol in found.nest.symbols() if isinstance(symbol.origin, Field)
    }
    for memref in dict.fromkeys(f.memref for f in fields.values() if f.position > _rank(f) > 1):
        yield _example(found, memref)
    last_sizes = [symbol for symbol, field in fields.items() if field.position == _rank(field) > 0]
    if last_sizes and found.nest.rank > 1 + found.nest.is_copy:
        for extent in _SHORT_EXTENTS:
            yield likely | dict.fromkeys(last_sizes, extent)
