"""The loops of a nest, the ops round each, and which of those compute data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import cast

from xdsl.ir import Operation, SSAValue
from xdsl.traits import is_side_effect_free

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS
from xdsl_memref_ext.transforms.induction import COUNTED_LOOPS, LOADS, STORES
from xdsl_memref_ext.transforms.loops.body import Unplannable
from xdsl_memref_ext.transforms.loops.counters import NUMBERS
from xdsl_memref_ext.transforms.loops.speculation import branches_round

MAX_BODY_OPS = 512
# The check of a `reinterpret_cast` comes with its lowering, so it has to run.
_WITHOUT_EFFECT = {*VIEW_OPS, *LOADS, *NUMBERS, "memref.extract_strided_metadata"}
_MUST_RUN = ("memref.reshape", "memref.reinterpret_cast")


def is_nest(op: Operation) -> bool:
    return op.name in COUNTED_LOOPS or op.name == "memref.copy" or structured(op) is not None


@dataclass
class Level:
    """A loop, copy or linalg op, with the ops in it that come before and after the next one."""

    op: Operation
    before: list[Operation] = field(default_factory=list)
    after: list[Operation] = field(default_factory=list)

    @property
    def only_prepares(self) -> bool:
        return not self.after and not any(op.name in STORES for op in self.before)

    def carried(self) -> tuple[Sequence[SSAValue], Sequence[SSAValue], Sequence[SSAValue]]:
        """What the loop starts with, what it calls that, and what it yields."""
        if not self.op.name.endswith(".for"):
            raise Unplannable("its loops are not nested perfectly")
        count, block = len(self.op.results), self.op.regions[0].block
        initial = tuple(self.op.operands)[len(self.op.operands) - count :]
        yielded = tuple(cast(Operation, block.last_op).operands)
        return initial, block.args[len(block.args) - count :], yielded


def passes_on(pair: tuple[Level, Level]) -> bool:
    """Whether the outer loop only hands what it carries to the inner one, and back."""
    (_, names, yielded), (initial, _, _) = (level.carried() for level in pair)
    is_through = initial == names and yielded == pair[1].op.results
    return pair[0].only_prepares and is_through and all(name.has_one_use() for name in names)


def straight_ops(ops: Iterable[Operation], *, is_conditional: bool = False) -> Iterator[Operation]:
    """The ops of a block but its terminator. An `scf.if` comes after the ops of both its sides."""
    for op in ops:
        if is_conditional and is_nest(op):
            raise Unplannable("it runs a loop only under a condition")
        if op.name == "scf.if":
            for inner in (inner for region in op.regions for inner in region.blocks):
                yield from straight_ops(inner.ops, is_conditional=True)
        if op.next_op is not None:
            yield op


def levels_of(root: Operation, ops: Iterable[Operation]) -> list[Level]:
    """Only `ops` of the root's own are read."""
    levels, budget = [Level(root)], MAX_BODY_OPS
    for level in levels:
        for op in straight_ops(ops if level.op is root else body_ops(level.op)):
            if (budget := budget - 1) < 0:
                raise Unplannable(f"it has more than {MAX_BODY_OPS} ops")
            if level is not levels[-1]:
                level.after.append(op)
            elif is_nest(op) and level.op.name in COUNTED_LOOPS and op.parent_op() is level.op:
                levels.append(Level(op))
            else:
                level.before.append(op)
    return levels


def body_ops(op: Operation) -> list[Operation]:
    return list(op.regions[0].block.ops) if op.regions else []


def choices(op: Operation) -> list[tuple[SSAValue, ...]]:
    """For each result of an `scf.if`, the values that its two sides yield."""
    ends = [cast(Operation, region.block.last_op) for region in op.regions if op.results]
    return list(zip(*(end.operands for end in ends)))


def data_of(
    ops: Sequence[Operation], wanted: Iterable[SSAValue], as_counter: Callable[[Operation], object]
) -> set[SSAValue]:
    """The values that stores depend on other than through an address."""
    data = set(wanted)
    for op in reversed(ops):
        if op.name in STORES:
            data.update([op.operands[0], *(branch.operands[0] for branch, _ in branches_round(op))])
        elif op.name not in LOADS and not data.isdisjoint(op.results) and not as_counter(op):
            data.update(op.operands, *(choices(op) if op.name == "scf.if" else ()))
    return data


def may_be_skipped(op: Operation) -> bool:
    if op.name in _MUST_RUN or (op.regions and op.name != "scf.if"):
        return False
    is_known = op.name in _WITHOUT_EFFECT or op.name.startswith(("arith.", "math.", "scf.if"))
    return is_known or is_side_effect_free(op)
