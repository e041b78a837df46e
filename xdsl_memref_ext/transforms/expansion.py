"""Replaces ops by rule, in one walk from the inside out."""

from collections.abc import Callable, Sequence
from typing import Any

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.layout.expr import INT64_MAX, INT64_MIN, Num, interval
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import Bounds
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values
from xdsl_memref_ext.transforms.symbolic import Symbolic


class Expander(Emitter):
    def __init__(self, position: Operation) -> None:
        super().__init__(position)
        self._analysis = Symbolic()

    def read(self, value: SSAValue) -> Num:
        """An index with its known range. Emitting it gives `value`, and computes nothing again."""
        known = self._analysis.number(value)
        if isinstance(known, int):
            return known
        low, high = interval(known)
        return self.number(value, max(low, INT64_MIN), min(high, INT64_MAX))

    def inline(self, block: Block, arguments: Values) -> Operation:
        """Move all of `block` here but its terminator, which is returned."""
        for old, new in zip(block.args, arguments, strict=True):
            new.name_hint = new.name_hint or old.name_hint
            old.replace_all_uses_with(new)
        *steps, terminator = block.ops
        for step in steps:
            location = step.location
            self.insert(block.detach_op(step)).location = location
        return terminator

    def nest(
        self,
        model: Operation,
        bounds: Sequence[Bounds],
        initial: Values,
        body: Callable[[Values, Values], Values],
    ) -> Values:
        """`scf.for` loops with the attributes of `model`, round `body(indices, carried)`."""
        limits = [[self.index(n) for n in (b.lower, b.upper, b.step)] for b in bounds]
        types = [value.type for value in initial]

        def level(indices: Values, carried: Values) -> Values:
            if len(indices) == len(limits):
                return body(indices, carried)
            region = self.region(lambda i, *rest: level([*indices, i], rest), [INDEX, *types])
            loop = self.create(scf.ForOp, [*limits[len(indices)], *carried], types, [region])
            loop.attributes.update(model.attributes)
            return loop.results

        return level([], initial)


Rule = Callable[[Expander, Any], Values | None]
"""Emits what replaces an op and gives the new results, or gives None to keep the op."""


def expand_ops(root: Operation, rule_for: Callable[[str], Rule | None]) -> None:
    _expand_inside(Expander(root), root, rule_for)


def _expand_inside(
    expander: Expander, parent: Operation, rule_for: Callable[[str], Rule | None]
) -> None:
    for block in (block for region in parent.regions for block in region.blocks):
        with expander.scope():
            for op in block.ops:
                if op.regions:
                    _expand_inside(expander, op, rule_for)
                if rule := rule_for(op.name):
                    expander.move_before(op)
                    if (results := rule(expander, op)) is not None:
                        for old, new in zip(op.results, results, strict=True):
                            old.replace_all_uses_with(new)
                        block.erase_op(op)
