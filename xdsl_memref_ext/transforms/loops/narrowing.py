"""Computes in 16 bits what a body computes in 32, where that gives the same: vectors hold more.

Image code widens its bytes to 32 bits as a matter of course. The low bits of a sum or a product
depend only on low bits, so just the operands of the other ops have to fit.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import product, starmap
from math import prod
from operator import add, floordiv, lshift, mul, rshift, sub
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import i16, i32
from xdsl.ir import Attribute, Operation

from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.loops.body import Body, Compute, Step, Store, results_of
from xdsl_memref_ext.transforms.op_emitter import integer_attr

Range = tuple[int, int]

_ANY, _SIGNED, _UNSIGNED = (-(2**31), 2**31 - 1), (-(2**15), 2**15 - 1), (0, 2**16 - 1)
_MAX_TRIPS = 256
_WRAPPING = ("addi", "subi", "muli", "andi", "ori", "xori", "select", "shli")
# Each op for operands that fit as signed numbers, and as unsigned ones.
_ORDERED: dict[str, tuple[type[Operation], type[Operation]]] = {
    "min": (arith.MinSIOp, arith.MinUIOp),
    "max": (arith.MaxSIOp, arith.MaxUIOp),
    "shr": (arith.ShRSIOp, arith.ShRUIOp),
    "div": (arith.DivSIOp, arith.DivUIOp),
}
_MONOTONE: dict[str, Callable[[int, int], int]] = {
    "addi": add,
    "subi": sub,
    "muli": mul,
    "shli": lshift,
    "min": min,
    "max": max,
    "shr": rshift,
    "div": lambda a, b: floordiv(a, b) if a >= 0 else -floordiv(-a, b),
}


def _within(inner: Range, outer: Range) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _hull(*ranges: Range) -> Range:
    return min(low for low, _ in ranges), max(high for _, high in ranges)


def _family(step: Compute) -> str:
    name = step.op_type.name.partition(".")[2]
    return name[:3] if name[:3] in _ORDERED and name[3:] in ("si", "ui") else name


class _Narrower:
    def __init__(self, kinds: Mapping[int, Attribute]) -> None:
        self.kinds = kinds
        self.ranges: dict[int, Range] = {}

    def note(self, name: int, found: Range) -> None:
        found = found if _within(found, _ANY) else _ANY
        self.ranges[name] = _hull(found, self.ranges.get(name, found))

    def _operands(self, step: Compute) -> list[Range]:
        return [self.ranges.get(k, _ANY) for k in step.operands if self.kinds[k] == i32]

    def _is_regular(self, step: Compute) -> bool:
        """Whether it works on plain numbers: no sign bit read as a value, and no wide shift."""
        family, operands = _family(step), self._operands(step)
        limits = {"shli": (0, 15), "shr": (0, 15), "div": (1, _SIGNED[1])}
        if family in limits and not _within(operands[1], limits[family]):
            return False
        return not step.op_type.name.endswith("ui") or all(low >= 0 for low, _ in operands)

    def range_of(self, step: Compute) -> Range:
        family, operands = _family(step), self._operands(step)
        if family == "constant":
            return (cast(Any, step.properties["value"]).value.data,) * 2
        if family in ("extui", "extsi"):
            half = 1 << bit_width(self.kinds[step.operands[0]]) - 1
            return (0, 2 * half - 1) if family == "extui" else (-half, half - 1)
        if family in _MONOTONE and self._is_regular(step):
            corners = list(starmap(_MONOTONE[family], product(*operands)))
            return min(corners), max(corners)
        if family == "andi" and (masks := [high for low, high in operands if low >= 0]):
            return 0, min(masks)
        if family == "absi":
            return 0, max(map(abs, operands[0]))
        return _hull(*operands) if family == "select" else _ANY

    def run(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if isinstance(step, Compute) and step.result_types == (i32,):
                self.note(step.results[0], self.range_of(step))

    def run_body(self, body: Body, extents: Sequence[int] | None) -> None:
        """Ranges only grow, so the last run of a nested body covers the earlier ones."""
        own = [name for step in body.steps for name in results_of(step)]
        for name in (*own, *(name for part in body.layers for _, name, _ in part.carried)):
            self.ranges.pop(name, None)
        self.run(body.before)
        for first, name, _ in body.carried:
            self.note(name, self.ranges.get(first, _ANY) if extents else _ANY)
        count = len(extents or ()) - (body.nested.axes if body.nested else 0)
        for _ in range(prod(extents[:count]) if extents and body.carried else 1):
            if body.nested:
                self.run_body(body.nested, extents and extents[count:])
            self.run(body.inner)
            for _, name, following in body.carried:
                self.note(name, self.ranges.get(following, _ANY))
        self.run(body.after)

    def _narrow_op(self, step: Compute) -> type[Operation] | None:
        family, operands = _family(step), self._operands(step)
        fits = [all(_within(r, limit) for r in operands) for limit in (_SIGNED, _UNSIGNED)]
        if family in ("extui", "extsi", "trunci"):
            other = step.result_types[0] if operands else self.kinds[step.operands[0]]
            return (
                step.op_type if bit_width(other) < 16 else arith.BitcastOp if other == i16 else None
            )
        if family in _ORDERED and any(fits) and self._is_regular(step):
            return _ORDERED[family][not fits[0]]
        is_same = (family in _WRAPPING and self._is_regular(step)) or (
            family in ("absi", "cmpi") and fits[0]
        )
        return step.op_type if is_same else None

    def narrowed(self, step: Step) -> Step | None:
        if not isinstance(step, Compute) or not (i32 in step.result_types or self._operands(step)):
            return step
        kinds = tuple(i16 if kind == i32 else kind for kind in step.result_types)
        if _family(step) == "constant":
            value = integer_attr(self.range_of(step)[0], i16)
            return replace(step, properties={"value": value}, result_types=kinds)
        # Flags that rule out overflow no longer hold.
        kept = {key: value for key, value in step.properties.items() if key == "predicate"}
        op_type = self._narrow_op(step)
        return op_type and Compute(op_type, kept, step.operands, step.results, kinds)


def narrow(
    body: Body, constants: dict[int, Compute], kinds: Mapping[int, Attribute], inner: Sequence[Num]
) -> bool:
    """Rewrites all 32-bit integers, or none. `inner` are the extents of the inner loops.

    `kinds` has the type of each value of the body. None of 32 bits may come from outside.
    """
    moves = (step for step in body.steps if not isinstance(step, Compute))
    if any(kinds[s.value if isinstance(s, Store) else s.result] == i32 for s in moves):
        return False
    own = [step for name, step in constants.items() if name in kinds]
    known = [max(extent, 1) for extent in inner if isinstance(extent, int)]
    narrower = _Narrower(kinds)
    narrower.run(own)
    narrower.run_body(
        body, known if len(known) == len(inner) and prod(known) <= _MAX_TRIPS else None
    )
    parts = [own, *(steps for one in body.layers for steps in (one.before, one.inner, one.after))]
    narrowed = [list(map(narrower.narrowed, steps)) for steps in parts]
    if any(step is None for steps in narrowed for step in steps):
        return False
    for steps, new in zip(parts, narrowed):
        steps[:] = cast(Any, new)
    constants.update((step.results[0], step) for step in own)
    return True
