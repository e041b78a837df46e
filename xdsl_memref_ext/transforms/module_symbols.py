"""Symbols that passes add to a module when they first need them."""

from collections.abc import Callable

from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.ir import Operation

from xdsl_memref_ext.dialects.symbols import symbol_name

PREFIX = "memref_ext."
"""Starts the name of every symbol and attribute that we add."""

IN_PIECES, AT_EDGES = PREFIX + "in_pieces", PREFIX + "at_edges"
"""Mark the loop over the pieces of a split loop, and the version for its edges."""
UNSPLIT = PREFIX + "unsplit"
"""Marks a nest that is planned whole, even if only its conditions keep its loads in bounds."""
AS_WRITTEN = PREFIX + "as_written"
"""Marks a loop nest that neither the planner nor LLVM should vectorize or unroll."""


def referenced_name(op: Operation, key: str = "callee") -> str | None:
    reference = op.get_attr_or_prop(key)
    return reference.root_reference.data if isinstance(reference, SymbolRefAttr) else None


def is_public(op: Operation) -> bool:
    return op.get_attr_or_prop("sym_visibility") in (None, StringAttr("public"))


def has_body(function: Operation) -> bool:
    return function.regions[0].first_block is not None


class ModuleSymbols:
    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.ops = {name: op for op in module.ops if (name := symbol_name(op)) is not None}
        self._numbered: dict[object, str] = {}

    def ensure(self, name: str, make: Callable[[], Operation]) -> Operation:
        if name not in self.ops:
            self.ops[name] = make()
            self.module.body.block.add_op(self.ops[name])
        return self.ops[name]

    def fresh_name(self, stem: str) -> str:
        number = len(self.ops)
        while f"{stem}.{number}" in self.ops:
            number += 1
        return f"{stem}.{number}"

    def ensure_numbered(self, stem: str, key: object, make: Callable[[str], Operation]) -> str:
        """The name of the one symbol that `make(name)` builds for this `stem` and `key`."""
        if (stem, key) not in self._numbered:
            name = self._numbered[stem, key] = self.fresh_name(PREFIX + stem)
            self.ensure(name, lambda: make(name))
        return self._numbered[stem, key]
