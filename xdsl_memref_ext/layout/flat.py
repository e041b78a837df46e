"""From the indices of a view to addresses in its buffer, and back."""

from collections.abc import Sequence

from xdsl_memref_ext.layout.expr import Num, from_terms, terms_of
from xdsl_memref_ext.layout.functions import args_of, eq, floordiv, mod, select
from xdsl_memref_ext.layout.view import View, dense


def cover(view: View, start: Num | None = None) -> View:
    """The dense view of rank 1 from `start`, or the lowest address of `view`, to its highest."""
    if start in (None, view.offset) and view.is_row_major:
        return dense([view.count], view.offset)
    low, high = view.span()
    start = low if start is None else start
    return dense([select(view.is_empty, 0, high + 1 - start)], start)


def unravel(address: Num, sizes: Sequence[Num]) -> list[Num]:
    """The indices of element `address` in row-major order."""
    inner: list[Num] = []
    for size in reversed(sizes[1:]):
        inner.append(mod(address, size))
        address = floordiv(address, size)
    return [address, *reversed(inner)] if sizes else []


def recombined(number: Num) -> Num:
    """`number`, with each `d * (x floordiv d) + x mod d` in it written as `x`."""
    for atoms, factor in terms_of(number).items():
        remainder = from_terms({atoms: 1})
        if args := args_of(remainder, mod):
            whole, divisor = args
            parts = (divisor * floordiv(whole, divisor) + remainder) * factor
            if terms_of(parts).items() <= terms_of(number).items():
                return recombined(number - parts + whole * factor)
    return number


def size_at(sizes: Sequence[Num], axis: Num) -> Num:
    """`sizes[axis]`, for an axis that may be known only at run time."""
    size: Num = 0
    for position, candidate in enumerate(sizes):
        size = select(eq(axis, position), candidate, size) if position else candidate
    return size
