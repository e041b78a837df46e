"""Reads large nests that follow one another on one buffer as the parts of one loop over rows.

Each alone would bring the whole buffer from memory, as the steps of a softmax or of a join do.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce

from xdsl.ir import Block, Operation

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls, holds_checks
from xdsl_memref_ext.transforms.loops.body import LoopNest
from xdsl_memref_ext.transforms.loops.temporaries import is_only_for, is_temporary
from xdsl_memref_ext.transforms.loops.wrapping import may_move_up, wrap
from xdsl_memref_ext.transforms.symbolic import Symbolic

_MAX_MEMBERS = 8
# Less than this stays in the second cache from one nest to the next.
_LEAST_BYTES = 2 << 20


def _has_rows(found: LoopNest) -> bool:
    nest = found.nests[0]
    moves = nest.rank > 0 and all(stream.strides[0] != 0 for stream in nest.written)
    return moves and found.is_one_box


def _seen(run: Sequence[Operation], nests: Mapping[Operation, LoopNest]) -> list[Operation]:
    """Those that must come before a later error. The others only fill temporaries."""
    return [
        op
        for op in run
        if holds_checks(op) or not all(is_temporary(buffer, op) for buffer in nests[op].written)
    ]


def _runs(block: Block, nests: Mapping[Operation, LoopNest]) -> Iterator[list[Operation]]:
    """An allocation may fail, and stays before the run."""
    run: list[Operation] = []
    for op in block.ops:
        if op in nests and _has_rows(nests[op]):
            run.append(op)
            goes_on = len(run) < _MAX_MEMBERS
        elif op.name == "memref.alloc":
            goes_on = not _seen(run, nests)
        else:
            goes_on = may_move_up(op) or calls(op, CHECK)
        if not goes_on:
            yield run
            run = []
    yield run


def _in_turn(first: LoopNest, second: LoopNest) -> LoopNest:
    both = first.beside(second)
    nests = [*first.nests, replace(second.nests[0], body=len(first.bodies))]
    return replace(both, nests=nests, bodies=first.bodies + second.bodies, are_separate=True)


def _share_a_buffer(members: Sequence[LoopNest]) -> bool:
    return sum(len(m.pointers) for m in members) > len({b for m in members for b in m.pointers})


def join_neighbours(
    block: Block, nests: Mapping[Operation, LoopNest], symbolic: Symbolic
) -> dict[Operation, LoopNest]:
    """Wraps each run of nests in one op, and gives that with their sequence."""
    joined: dict[Operation, LoopNest] = {}
    for run in list(_runs(block, nests)):
        if _share_a_buffer(members := [nests[op] for op in run]):
            found = reduce(_in_turn, members)
            private = (
                pointer
                for buffer, pointer in found.pointers.items()
                if is_temporary(buffer, run[0]) and is_only_for(buffer, run, symbolic)
            )
            found.nests[0] = replace(found.nests[0], temporaries=tuple(private))
            size = sum(nest.points * nest.written[0].size for nest in found.nests)
            found.positive.append(is_large := fn.le(_LEAST_BYTES, size))
            if is_large != 0:
                first = (_seen(run, nests) or run[-1:])[0]
                joined[wrap(run, found, symbolic, checked_from=first)] = found
    return joined
