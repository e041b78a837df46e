"""Finds the memrefs that must keep their layout, and why."""

from collections import defaultdict
from dataclasses import dataclass
from typing import cast

from xdsl.dialects.builtin import AffineMapAttr, MemRefType, ModuleOp, NoneAttr, SymbolRefAttr
from xdsl.ir import Attribute, Block, Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import has_identity_layout, is_strided
from xdsl_memref_ext.dialects.symbols import lookup_symbol
from xdsl_memref_ext.errors import position_of
from xdsl_memref_ext.transforms.channels import Node, reachable, received_by, sent_by
from xdsl_memref_ext.transforms.module_symbols import has_body, is_public


@dataclass(frozen=True)
class Obstacle:
    """`op` is why a memref keeps its layout."""

    op: Operation
    reason: str

    def __str__(self) -> str:
        return f"{position_of(self.op)}: remark: '{self.op.name}' op {self.reason}"


def is_tiled(kind: Attribute) -> bool:
    """Whether this is a memref with a layout map that is not strided."""
    has_map = isinstance(kind, MemRefType) and isinstance(kind.layout, AffineMapAttr)
    return has_map and not is_strided(cast(MemRefType, kind))


def has_strides(kind: Attribute) -> bool:
    """Whether this is a memref with a strided layout other than the identity."""
    if not isinstance(kind, MemRefType) or isinstance(kind.layout, NoneAttr):
        return False
    return is_strided(kind) and not has_identity_layout(kind)


def is_open(function: Operation | Block) -> bool:
    """Whether this is a function whose callers or body are outside the module."""
    if not isinstance(function, Operation) or function.name != "func.func":
        return False
    return is_public(function) or not has_body(function)


def functions_used_as_values(module: ModuleOp) -> dict[Operation | None, Operation]:
    """The symbols that an op other than a call refers to, each with such an op."""
    return {
        lookup_symbol(op, reference): op
        for op in module.walk()
        if op.name != "func.call"
        for reference in (*op.properties.values(), *op.attributes.values())
        if isinstance(reference, SymbolRefAttr)
    }


class Obstacles:
    """A graph along whose edges an obstacle spreads. If it is `mutual`, edges go both ways."""

    def __init__(self, *, mutual: bool) -> None:
        self._mutual = mutual
        self._edges: dict[Node, list[Node]] = defaultdict(list)
        self.blocked: set[Node] = set()
        self.found: dict[Obstacle, None] = {}

    def link(self, source: Node, target: Node) -> None:
        self._edges[source].append(target)
        if self._mutual:
            self._edges[target].append(source)

    def link_channels(self, op: Operation) -> tuple[set[int], set[SSAValue]]:
        """Returns the positions of the operands that `op` sends, and the values it receives."""
        sent: set[int] = set()
        received: set[SSAValue] = set()
        for sending in sent_by(op):
            sent.update(sending.positions)
            for position, operand in enumerate(sending.positions):
                self.link(op.operands[operand], (sending.channel, position))
        for channel, values in received_by(op):
            received.update(values)
            for position, value in enumerate(values):
                self.link((channel, position), value)
        return sent, received

    def block(self, node: Node, op: Operation, reason: str | None) -> None:
        self.blocked.add(node)
        if reason is not None:
            self.found[Obstacle(op, reason)] = None

    def spread(self) -> None:
        self.blocked = reachable(self.blocked, self._edges)
