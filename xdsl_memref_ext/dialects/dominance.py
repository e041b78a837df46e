"""Checks that each value is defined before it is used. xDSL's `DominanceInfo` is quadratic."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.traits import IsolatedFromAbove

from xdsl_memref_ext.errors import error_at


def _successors(block: Block) -> Sequence[Block]:
    return block.last_op.successors if block.last_op else ()


def reverse_postorder(roots: Iterable[Block], seen: set[Block]) -> list[Block]:
    order: list[Block] = []
    path: list[tuple[Block | None, Iterator[Block]]] = [(None, iter(roots))]
    while path:
        block, successors = path[-1]
        if (unseen := next((s for s in successors if s not in seen), None)) is not None:
            seen.add(unseen)
            path.append((unseen, iter(_successors(unseen))))
        else:
            path.pop()
            if block is not None:
                order.append(block)
    return order[::-1]


def _immediate_dominators(order: Sequence[Block]) -> dict[int, int]:
    """The algorithm of Cooper, Harvey and Kennedy, on positions in the reverse postorder."""
    position = {block: index for index, block in enumerate(order)}
    predecessors: dict[int, list[int]] = defaultdict(list)
    # Latest first, so that many edges into one block share one walk up the tree.
    for block in reversed(order):
        for successor in _successors(block):
            predecessors[position[successor]].append(position[block])
    parent: dict[int, int] = {0: 0}
    previous: dict[int, int] = {}
    while parent != previous:
        previous = dict(parent)
        for node in range(1, len(order)):
            common, *others = (p for p in predecessors[node] if p in parent)
            for other in others:
                while common != other:
                    common, other = min(common, other), parent[max(common, other)]
            parent[node] = common
    return parent


def _values(block: Block) -> Iterator[SSAValue]:
    yield from block.args
    for op in block.ops:
        yield from op.results


def _check_block(block: Block, visible: set[SSAValue]) -> None:
    visible.update(block.args)
    for op in block.ops:
        for index, operand in enumerate(op.operands):
            if operand not in visible:
                name = f" (%{operand.name_hint})" if operand.name_hint else ""
                raise error_at(op, f"operand #{index}{name} does not dominate this use")
        if op.regions:
            verify_dominance(op, set() if op.has_trait(IsolatedFromAbove) else visible)
        visible.update(op.results)


def _check_graph(region: Region, visible: set[SSAValue]) -> None:
    seen: set[Block] = set()
    order = reverse_postorder([region.blocks[0]], seen)
    children: dict[int, list[int]] = defaultdict(list)
    for node, parent in _immediate_dominators(order).items():
        if node:
            children[parent].append(node)
    pending = [(0, True)]
    while pending:
        node, entering = pending.pop()
        if entering:
            _check_block(order[node], visible)
            pending += [(node, False), *((child, True) for child in children[node])]
        else:
            visible.difference_update(_values(order[node]))
    # Every block dominates those that cannot be reached.
    for block in order:
        visible.update(_values(block))
    for block in reverse_postorder(reversed(region.blocks), seen):
        _check_block(block, visible)


def verify_dominance(op: Operation, visible: set[SSAValue]) -> None:
    """Check the regions of `op`, given the values from outside that they may use."""
    for region in op.regions:
        if len(region.blocks) > 1:
            _check_graph(region, visible)
        elif region.blocks:
            if isinstance(op, ModuleOp | UnregisteredOp):  # their ops have no order
                visible.update(_values(region.block))
            _check_block(region.block, visible)
        for block in region.blocks:
            visible.difference_update(_values(block))
