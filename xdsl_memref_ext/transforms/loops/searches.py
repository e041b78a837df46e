"""Finds bodies that search for the best term, as an argmax does.

One comparison of a term with the best so far decides whether all running values are replaced.
Then only the iteration with the best term matters.
"""

from collections.abc import Mapping
from dataclasses import replace

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute

from xdsl_memref_ext.dialects.memref_types import element_bytes
from xdsl_memref_ext.layout.loops.nest import Nest, Search
from xdsl_memref_ext.transforms.loops.body import Body, Compute, Load, Store, needed_for
from xdsl_memref_ext.transforms.loops.folds import computes_of, updates_in_memory
from xdsl_memref_ext.transforms.op_emitter import PREDICATE_NAMES

_MIRRORED = {"gt": "lt", "ge": "le", "lt": "gt", "le": "ge"}
_NEGATED = {"gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}


def _extreme(test: Compute, predicate: str) -> str:
    """The op that gives the better of two terms."""
    which = "max" if predicate[1] == "g" else "min"
    is_float = test.op_type.name == "arith.cmpf"
    return f"arith.{which}imumf" if is_float else f"arith.{which}{predicate[0]}i"


class _Finder:
    def __init__(self, nest: Nest, body: Body) -> None:
        self.body, self.steps = body, computes_of(body)
        in_memory = updates_in_memory(body, nest, range(0))
        pairs = [*((name, following) for _, name, following in body.carried), *in_memory]
        self.updates = {name: self.steps.get(self._plain(following)) for name, following in pairs}
        self.is_all = len(in_memory) == sum(isinstance(step, Store) for step in body.inner)

    def _plain(self, name: int) -> int:
        while (step := self.steps.get(name)) and step.op_type.name == "arith.bitcast":
            name = step.operands[0]
        return name

    def _is_new(self, name: int) -> bool:
        """Whether it depends on no running value."""
        steps = needed_for(self.body.inner, [name], stores=False)
        used = (k for step in steps if isinstance(step, Compute) for k in step.operands)
        return self.updates.keys().isdisjoint([name, *used])

    def _takes(self, name: int, test: int, side: int) -> int | None:
        """What the running value takes, if a `select` has that on `side`."""
        step = self.updates[name]
        if not step or step.op_type.name != "arith.select" or step.operands[0] != test:
            return None
        taken, kept = step.operands[1 + side], step.operands[2 - side]
        return self._plain(taken) if self._plain(kept) == name and self._is_new(taken) else None

    def search(
        self, test: Compute, term_side: int, taken_side: int, kinds: Mapping[int, Attribute]
    ) -> Search | None:
        term, best = test.operands[term_side], self._plain(test.operands[1 - term_side])
        sign, order = test.predicate[0], test.predicate[1:]
        if best not in self.updates or order not in _MIRRORED or not self._is_new(term):
            return None
        order = _MIRRORED[order] if term_side else order
        order = _NEGATED[order] if taken_side else order
        taken = {name: self._takes(name, test.results[0], taken_side) for name in self.updates}
        step, is_float = self.updates[best], test.op_type.name == "arith.cmpf"
        is_extreme = bool(
            step
            and step.op_type.name == _extreme(test, sign + order)
            and set(step.operands) == set(test.operands)
        )
        if not (is_extreme or taken[best] == self._plain(term)) or kinds[term] == i1:
            return None
        if any(value is None for name, value in taken.items() if name != best):
            return None
        skips_nan = not is_extreme and (sign == "o") != bool(taken_side)
        predicate = ("o" if is_float else sign) + order
        size = element_bytes(kinds[term]) or 1
        return Search(test.results[0], term_side, predicate, size, is_float and not skips_nan)


def with_search(nest: Nest, body: Body, kinds: Mapping[int, Attribute]) -> Nest:
    if nest.folds or not (finder := _Finder(nest, body)).is_all:
        return nest
    for test in (step for step in finder.steps.values() if step.op_type.name in PREDICATE_NAMES):
        for sides in ((0, 0), (1, 0), (0, 1), (1, 1)):
            if search := finder.search(test, *sides, kinds):
                loads = (step for step in body.inner if isinstance(step, Load))
                terms = (load.access for load in loads if load.result not in finder.updates)
                return replace(nest, search=search, term_loads=tuple(terms))
    return nest
