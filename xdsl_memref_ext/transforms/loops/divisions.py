"""Makes two axes of a loop whose index is divided, as in a tiled layout or a flattened nest."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import prod

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import (
    Call,
    Num,
    Symbol,
    as_atom,
    atoms_of,
    interval,
    substitute,
    symbols_of,
)
from xdsl_memref_ext.layout.loops.nest import Ragged
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.transforms.loops.body import Unplannable

_MAX_AXES = 16


def _divisions(number: Num) -> Iterator[tuple[Num, Num]]:
    for call in (atom for atom in atoms_of(number) if isinstance(atom, Call)):
        if call.function in (fn.floordiv, fn.mod):
            yield call.args[0], call.args[1]
            yield from _divisions(call.args[0])


@dataclass
class DividedAxes:
    """`addresses` are functions of `counters`, which go from zero to `extents`."""

    counters: list[Symbol]
    extents: list[Num]
    addresses: list[Num]
    ragged: list[Ragged] = field(default_factory=list)
    # The new axes are right only where these are positive.
    positive: list[Num] = field(default_factory=list)

    def split_next(self) -> int | None:
        """Gives the axis that has become two, if any. The largest divisor comes first."""
        found = [
            (counter, divisor)
            for address in self.addresses
            for number, divisor in _divisions(address)
            if (counter := as_atom(number)) in self.counters
            and isinstance(counter, Symbol)
            and symbols_of(divisor).isdisjoint(self.counters)
            and (not isinstance(divisor, int) or interval(number)[1] >= divisor > 1)
        ]
        if not found:
            return None
        counter, length = max(found, key=lambda pair: interval(pair[1])[1])
        self._split(axis := self.counters.index(counter), length)
        return axis

    def _still_ragged(self, cut: Ragged, axis: int, length: Num) -> Iterator[Ragged]:
        """`cut` once `axis` is split. Tiles may be ragged, but a flattened nest fills its rows."""
        first, stop = cut.axes.start, cut.axes.stop
        row = prod(self.extents[first + 1 : stop])
        is_even = axis == first or fn.mod(self.extents[axis], length) == 0
        if axis not in cut.axes or (is_even and isinstance(row * length, int)):
            yield Ragged(range(first + (axis < first), stop + (axis < stop)), cut.points)
        elif isinstance(row, int):
            raise Unplannable("an index is divided twice")
        else:
            self.positive.append(fn.eq(fn.mod(cut.points, row), 0))

    def _split(self, axis: int, length: Num) -> None:
        if len(self.counters) > _MAX_AXES:
            raise Unplannable("its indices are divided too often")
        self.ragged = [new for cut in self.ragged for new in self._still_ragged(cut, axis, length)]
        counter, extent = self.counters[axis], self.extents[axis]
        longest = min(max(interval(length)[1], 2), MAX_EXTENT)
        quotient, rest = Symbol(None, 0, MAX_EXTENT), Symbol(None, 0, longest - 1)
        if fn.mod(extent, length) != 0 and all(axis not in cut.axes for cut in self.ragged):
            self.ragged.append(Ragged(range(axis, axis + 2), extent))
        self.counters[axis : axis + 1] = quotient, rest
        self.extents[axis : axis + 1] = fn.ceildiv(extent, length), length
        self.positive.append(fn.in_range(length - 1, longest))
        whole = {counter: quotient.expr * length + rest.expr}
        known = {fn.floordiv(rest.expr, length): 0, fn.mod(rest.expr, length): rest.expr}
        within = {atom: value for call, value in known.items() if (atom := as_atom(call))}
        self.addresses = [substitute(substitute(a, whole), within) for a in self.addresses]
