"""The views of one function, with names that a reader can find in its text."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from xdsl.ir import BlockArgument, Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import has_view
from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.dialects.values import values_made_by
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS, derive_reshape
from xdsl_memref_ext.layout.expr import Num, Symbol, substitute, symbols_of
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.symbolic import Field, Symbolic, view_source


def printable(text: str) -> str:
    """Users' text, with escapes for what a terminal or XML would not show as it is."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class FunctionViews:
    def __init__(self, function: Operation) -> None:
        self.function, self.symbolic = function, Symbolic()
        self.title = printable(f"@{symbol_name(function)}")
        self.results: list[SSAValue] = [
            op.results[0] for op in function.walk() if op.name in VIEW_OPS
        ]
        self._named: dict[Symbol, Num] = {}

    @cached_property
    def names(self) -> dict[SSAValue, str]:
        """A name that is used twice, or a value that has none, gets a number."""
        names: dict[SSAValue, str] = {}
        uses: Counter[str] = Counter()
        for op in self.function.walk():
            for value in values_made_by(op):
                hint = value.name_hint
                if not hint:
                    hint = "arg" if isinstance(value, BlockArgument) else ""
                    names[value] = f"%{hint}{uses[hint]}"
                else:
                    names[value] = f"%{hint}_{uses[hint]}" if uses[hint] else f"%{hint}"
                uses[hint] += 1
        return names

    def view(self, memref: SSAValue) -> View:
        return self.symbolic.view(memref)

    def conditions(self, memref: SSAValue) -> list[tuple[Num, tuple[Num, ...]]]:
        """What must hold for the view to be defined, each with the numbers that it is about."""
        op, source = memref.owner, view_source(memref)
        if not isinstance(op, Operation) or op.name not in VIEW_OPS or source is None:
            return []
        derived = self.symbolic.derived(op)
        if op.name == "memref.reshape" and has_view(source):
            derived = derive_reshape(self.view(source), self.view(memref).sizes)
        return [(need.condition, need.values) for need in derived.requirements()] if derived else []

    def symbol_name(self, symbol: Symbol) -> str:
        origin: Any = symbol.origin
        if not isinstance(origin, Field):
            return self.names.get(origin, "?")
        name = self.names[origin.memref]
        if origin.position == 0:
            return f"{name}.offset"
        is_stride, axis = divmod(origin.position - 1, origin.rank)
        return f"{name}.{'stride' if is_stride else 'size'}{axis}"

    def spelled(self, number: Num) -> str:
        for symbol in sorted(symbols_of(number) - self._named.keys(), key=lambda s: s.serial):
            self._named[symbol] = Symbol(self.symbol_name(symbol), symbol.low, symbol.high).expr
        return str(substitute(number, self._named))

    def spelled_list(self, numbers: Iterable[Num]) -> str:
        return f"[{', '.join(map(self.spelled, numbers))}]"

    def layout(self, view: View) -> list[str]:
        return [
            f"sizes {self.spelled_list(view.sizes)}",
            f"strides {self.spelled_list(view.strides)}",
            f"offset {self.spelled(view.offset)}",
        ]
