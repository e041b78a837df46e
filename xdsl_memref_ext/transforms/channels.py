"""How values cross calls, branches and regions.

A channel is a list of values that some ops send, and that block arguments or results receive.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.dialects.structured_maps import integers
from xdsl_memref_ext.dialects.symbols import referenced

SEGMENTS = "operandSegmentSizes"
IN, OUT = "inputs", "outputs"

Channel = tuple[Operation | Block, str]
Slot = tuple[Channel, int]
"""One position of a channel."""
Node = Hashable
"""A value, a slot or a global."""

_LOOPS = ("scf.for", "affine.for")
_YIELDING = (
    *_LOOPS,
    "scf.if",
    "affine.if",
    "scf.index_switch",
    "scf.execute_region",
    "memref.alloca_scope",
)
_YIELDS = ("scf.yield", "affine.yield", "memref.alloca_scope.return")
BRANCHES = ("cf.br", "cf.cond_br")


@dataclass(frozen=True)
class Sent:
    """The operands at `positions` go into `channel`. They may be one `segment` of the operands."""

    channel: Channel
    positions: range
    segment: int | None = None


def sent_by(op: Operation) -> list[Sent]:
    count, parent = len(op.operands), cast(Operation, op.parent_op())
    if op.name == "func.call":
        return [Sent((referenced(op), IN), range(count))]
    if op.name == "func.return" or (op.name in _YIELDS and parent.name in _YIELDING):
        return [Sent((parent, OUT), range(count))]
    if op.name == "scf.for":
        return [Sent((op, OUT), range(3, count))]
    if op.name == "affine.for":
        return [Sent((op, OUT), range(count - integers(op, SEGMENTS)[-1], count), -1)]
    if op.name == "scf.while" or (op.name == "scf.yield" and parent.name == "scf.while"):
        return [Sent((op if op.regions else parent, IN), range(count))]
    if op.name == "scf.condition":
        return [Sent((parent, OUT), range(1, count))]
    if op.name == "cf.br":
        return [Sent((op.successors[0], IN), range(count))]
    if op.name == "cf.cond_br":
        cuts = 1, 1 + integers(op, SEGMENTS)[1], count
        return [Sent((op.successors[k], IN), range(*cuts[k : k + 2]), k + 1) for k in (0, 1)]
    return []


def received_by(op: Operation) -> Iterator[tuple[Channel, Sequence[SSAValue]]]:
    """Each list is the end of the op's results, or of the arguments of one of its blocks."""
    if op.name == "func.call":
        yield (referenced(op), OUT), op.results
    elif op.name in _YIELDING or op.name == "scf.while":
        yield (op, OUT), op.results
    for position, region in enumerate(op.regions):
        for block in region.blocks:
            if block is not region.first_block:
                yield (block, IN), block.args
            elif op.name in ("func.func", "scf.while"):
                yield (op, (IN, OUT)[position]), block.args
            elif op.name in _LOOPS:
                yield (op, OUT), block.args[1:]


def signature_slots(function: Operation) -> Iterator[tuple[Slot, Any]]:
    signature = function.properties["function_type"]
    for side in (IN, OUT):
        for position, declared in enumerate(getattr(signature, side)):
            yield ((function, side), position), declared


def reachable[T](starts: Iterable[T], edges: Mapping[T, Sequence[T]]) -> set[T]:
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - found
        found |= fresh
        pending += fresh
    return found
