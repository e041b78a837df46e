"""Values for the unknowns of a chain of views, with which every view is defined and not empty."""

from collections.abc import Sequence
from random import Random
from typing import cast

from xdsl.ir import SSAValue

from xdsl_memref_ext.explanation.views import FunctionViews
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, substitute, symbols_of
from xdsl_memref_ext.layout.view import View, dense
from xdsl_memref_ext.transforms.symbolic import Field

Example = dict[Symbol, int]

_REPAIRS = 40
_SMALL = 16


def _is_layout(symbol: Symbol) -> bool:
    field = symbol.origin
    return isinstance(field, Field) and not field.is_size


def _dense_field(views: FunctionViews, field: Field) -> Num:
    return dense(views.symbolic.own_view(field.memref).sizes).fields[field.position]


def _first_guess(symbol: Symbol) -> int:
    field = symbol.origin
    guess = {0: 6, 1: 4}.get(field.rank - field.position, 2) if isinstance(field, Field) else 2
    return min(max(guess, symbol.low), symbol.high)


def _value(number: Num, example: Example) -> int:
    return cast(int, substitute(number, example))


def concrete(view: View, example: Example) -> View:
    return View.from_fields([_value(number, example) for number in view.fields])


def _repaired(needs: Sequence[tuple[Num, tuple[Num, ...]]], example: Example) -> Example | None:
    """Change one unknown of a broken condition at a time, to the value that breaks the fewest."""
    random = Random(0)
    for _ in range(_REPAIRS):
        broken = [need for need in needs if not _value(need[0], example)]
        if not broken:
            return example
        condition, numbers = random.choice(broken)
        if not (unknowns := sorted(symbols_of(condition), key=lambda symbol: symbol.serial)):
            return None
        symbol = random.choice(unknowns)
        related = [need[0] for need in needs if symbol in symbols_of(need[0])]
        nearby = [_value(number, example) for number in numbers]
        values = {*range(-1, _SMALL + 1), *(n // k for n in nearby for k in range(1, _SMALL + 1))}
        values |= {a + b + k for a in nearby for b in (0, *nearby) for k in (0, 1)}
        scores = {
            # An axis of one element would show nothing.
            value: (sum(not _value(c, example | {symbol: value}) for c in related), value < 2)
            for value in values - {example[symbol]}
            if symbol.low <= value <= symbol.high
        }
        if scores:
            best = sorted((v for v in scores if scores[v] == min(scores.values())), key=abs)
            example[symbol] = random.choice(best[:3])
    return None


def find_example(views: FunctionViews, chain: Sequence[SSAValue]) -> Example | None:
    """Strides and offsets that are unknown become those of a dense buffer."""
    shown = [views.view(memref) for memref in chain]
    needs = [need for memref in chain for need in views.conditions(memref)]
    needs += [(fn.lt(0, size), ()) for view in shown for size in view.sizes if size != 0]
    numbers = [n for view in shown for n in view.fields] + [n for c, ns in needs for n in (c, *ns)]
    symbols: set[Symbol] = set().union(*map(symbols_of, numbers))
    layouts = {symbol: _dense_field(views, symbol.origin) for symbol in filter(_is_layout, symbols)}
    free = symbols.union(*map(symbols_of, layouts.values())) - layouts.keys()
    needs = [
        (substitute(condition, layouts), tuple(substitute(n, layouts) for n in about))
        for condition, about in needs
    ]
    example = _repaired(needs, {symbol: _first_guess(symbol) for symbol in free})
    if example is None:
        return None
    return example | {symbol: _value(number, example) for symbol, number in layouts.items()}
