"""Rules write their replacement aside. It enters the IR only if all of it verifies."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.transforms.nearby import Nearby
from xdsl_memref_ext.transforms.view_emitter import ViewEmitter

REACH = 256
"""How many ops a rule may look at, which keeps the pass linear."""


class Draft(ViewEmitter):
    """The ops that are to replace `op`. They go right before it, or right after `anchor`."""

    def __init__(self, op: Operation) -> None:
        self.block = Block()
        super().__init__(self.block, Nearby())
        self.location = op.location
        self.anchor: Operation | None = None

    def take_ops(self) -> list[Operation]:
        return [self.block.detach_op(op) for op in list(self.block.ops)]


Rule = Callable[[Operation, Draft], SSAValue | None]
"""Gives the value that replaces an op's first result, up to a cast, or None."""

Rules = Mapping[str, Iterable[Rule]]


def apply_rule(rule: Rule, op: Operation, rewriter: PatternRewriter) -> bool:
    draft = Draft(op)
    try:
        value = rule(op, draft)
        value = value and draft.cast(value, op.results[0].type)
    except VerifyException:
        value = None
    new_ops = draft.take_ops()
    if value is None:
        for new_op in reversed(new_ops):
            new_op.erase()
        return False
    place = InsertPoint.after(draft.anchor) if draft.anchor else InsertPoint.before(op)
    rewriter.insert(new_ops, place)
    rewriter.replace(op, [], [value])
    return True


class ApplyRules(RewritePattern):
    """Applies the first rule that fits, of those for the op's name."""

    def __init__(self, *families: Rules) -> None:
        self.rules: dict[str, list[Rule]] = defaultdict(list)
        for family in families:
            for name, rules in family.items():
                self.rules[name] += rules

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        any(apply_rule(rule, op, rewriter) for rule in self.rules[op.name])
