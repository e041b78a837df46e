"""Gives a nest with conditions on its indices a version for rows that are too short to split.

That version is planned whole. It selects in each lane, and loads even where a padded index is out
of bounds, as long as the address lies between the ends of the memref.
"""

from itertools import islice
from math import prod
from typing import cast

from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.ir import Block, Operation

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.oracle import SHORT
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import ACCESSES
from xdsl_memref_ext.transforms.loops.body import Load, LoopNest
from xdsl_memref_ext.transforms.loops.finding import is_small, move_here, optimized_ops
from xdsl_memref_ext.transforms.loops.levels import MAX_BODY_OPS, is_nest
from xdsl_memref_ext.transforms.loops.splitting import lowered_copy, read_if_possible
from xdsl_memref_ext.transforms.module_symbols import UNSPLIT
from xdsl_memref_ext.transforms.symbolic import Symbolic

# The tiles at the ends of an array are slow, so it needs many rows.
_LONGEST_ROW_BYTES, _FEWEST_ROWS = 128, 128


def _has_conditional_access(op: Operation) -> bool:
    branches = (inner for inner in optimized_ops(op) if inner.name in ("scf.if", "affine.if"))
    sides = (side.block for branch in branches for side in branch.regions if side.blocks)
    return any(inner.name in ACCESSES for side in sides for inner in side.ops)


def _has_short_rows(found: LoopNest) -> Num:
    """A row starts at the last long loop that moves both the store and a condition."""
    (nest,), (body,) = found.nests, found.bodies
    tests = [nest.streams[s.access] for s in body.steps if isinstance(s, Load) and s.predicate]
    store = nest.written[0]
    moving = [axis for axis, stride in enumerate(store.strides) if stride != 0]
    tested = [axis for axis in moving if any(test.strides[axis] != 0 for test in tests)]
    if not (tested and found.speculated) or nest.limit or is_small(found):
        return 0
    first = max(tested, key=lambda axis: (fn.le(nest.extents[axis], SHORT) != 1, axis))
    if first == 0:
        return 0
    row = store.size * prod(nest.extents[axis] for axis in moving if axis >= first)
    # A loop of few iterations is not split. As written, it copies long pixels well, but no more.
    is_slow = fn.le(row, _LONGEST_ROW_BYTES * 8) if len(moving) == nest.rank else 1
    is_unsplit = fn.all_of(fn.le(nest.extents[first], SHORT), is_slow)
    is_short = fn.any_of(fn.le(row, _LONGEST_ROW_BYTES), is_unsplit)
    return fn.all_of(is_short, fn.le(_FEWEST_ROWS * nest.overreaches, prod(nest.extents[:first])))


def _add_version(op: Operation, symbolic: Symbolic) -> bool:
    with lowered_copy(op, symbolic) as trial:
        *preparing, whole, _ = trial.regions[0].block.ops
        whole.attributes[UNSPLIT] = UnitAttr()
        found = is_nest(whole) and read_if_possible(whole, symbolic)
        if not found or (is_short := _has_short_rows(found)) == 0:
            return False
        emit = Emitter(trial, symbolic)
        for other in preparing:
            move_here(emit, other)
        emit.branch(is_short, lambda: move_here(emit, whole), lambda: move_here(emit, op))
    if is_short == 1:
        cast(Block, op.parent).erase_op(op)
    return True


def version_short_rows(module: ModuleOp) -> None:
    symbolic, done = Symbolic(), set[Operation]()
    for op in [op for op in optimized_ops(module) if is_nest(op) and not op.results]:
        ops = [] if op in done else list(islice(op.walk(), MAX_BODY_OPS))
        if (
            0 < len(ops) < MAX_BODY_OPS
            and _has_conditional_access(op)
            and _add_version(op, symbolic)
        ):
            done.update(ops)
