"""Likely inputs of a nest, for code that is built before it runs."""

from collections.abc import Collection, Iterator
from typing import cast

from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Symbol, substitute, symbols_of
from xdsl_memref_ext.layout.view import dense
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.symbolic import Field

# These are odd, so that no plan counts on rows that are aligned.
_LONG, _MEDIUM = 251, 19
_SHORT_EXTENTS = (3, 4, 2)


def _example(found: LoopNest, extent: int, turned: Collection[SSAValue] = ()) -> dict[Symbol, int]:
    """Buffers that lie far apart. They are row-major, but for the `turned` ones."""
    example: dict[Symbol, int] = {}
    for symbol in set(found.symbols()).union(*map(symbols_of, found.positive)):
        field = symbol.origin
        example[symbol] = min(max(extent, symbol.low), symbol.high)
        if isinstance(field, Field):
            view = dense([extent] * field.rank)
            strides = view.strides[::-1] if field.memref in turned else view.strides
            example[symbol] = cast(int, (0, *view.sizes, *strides)[field.position])
    # A loop from one unknown to another would not run.
    for number in found.positive:
        for symbol in sorted(symbols_of(number), key=lambda symbol: symbol.serial):
            lowered = example | {symbol: max(symbol.low, 0)}
            if fn.lt(substitute(number, example), 1) == fn.lt(0, substitute(number, lowered)) == 1:
                example = lowered
    return example | {symbol: k << 56 for k, symbol in enumerate(found.pointers.values(), 1)}


def _innermost_sizes(found: LoopNest) -> list[frozenset[Symbol]]:
    """For each stream with rows, the symbols that stand for the length of its rows."""
    groups: dict[frozenset[Symbol], None] = {}
    for lengths, stream in ((nest.extents, s) for nest in found.nests for s in nest.in_memory):
        walk = [(s, n) for s, n in zip(stream.strides, lengths) if s != 0 and n != 1]
        extents = [symbols_of(extent) for stride, extent in walk if stride == 1]
        if len(walk) > 1 and any(extents):
            fields = [
                s for stride, _ in walk for s in symbols_of(stride) if isinstance(s.origin, Field)
            ]
            last = [symbol for symbol in fields if symbol.origin.position == symbol.origin.rank]
            groups[frozenset(last).union(*extents)] = None
    return list(groups)[::-1]


def examples(found: LoopNest) -> Iterator[dict[Symbol, int]]:
    """The most likely example comes first."""
    yield (likely := _example(found, _LONG))
    fields = [symbol.origin for symbol in found.symbols() if isinstance(symbol.origin, Field)]
    strided = list(dict.fromkeys(f.memref for f in fields if f.position > f.rank > 1))
    for turned in (strided, *([memref] for memref in strided[:2])):
        yield _example(found, _LONG, turned)
    for symbols in _innermost_sizes(found)[:2]:
        for extent in _SHORT_EXTENTS:
            yield likely | dict.fromkeys(symbols, extent)
    yield _example(found, _MEDIUM)
