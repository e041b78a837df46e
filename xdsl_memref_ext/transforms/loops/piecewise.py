"""Finds the loops whose indices or branches are affine only piece by piece."""

from collections import defaultdict
from collections.abc import Iterator

from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.affine_numbers import divisors_in
from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.oracle import SHORT
from xdsl_memref_ext.transforms.induction import COUNTED_LOOPS, STORES, loop_bounds
from xdsl_memref_ext.transforms.loops.finding import optimized_ops
from xdsl_memref_ext.transforms.loops.levels import is_nest
from xdsl_memref_ext.transforms.loops.straightening import CHOICES, QUOTIENTS, REMAINDERS
from xdsl_memref_ext.transforms.module_symbols import UNSPLIT
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic

_PIECEWISE = {*CHOICES, *QUOTIENTS, *REMAINDERS, "arith.select", "affine.min", "affine.max"}


def _is_piecewise(op: Operation) -> bool:
    if op.name in ("scf.if", "affine.if") or (
        op.name in _PIECEWISE and op.result_types[0] == INDEX
    ):
        return True
    maps = [m.data for m in op.properties.values() if isinstance(m, AffineMapAttr)]
    has_several_bounds = op.name == "affine.for" and any(len(one.results) > 1 for one in maps)
    return has_several_bounds or any(map(divisors_in, maps))


def _is_short(loop: Operation, symbolic: Symbolic) -> bool:
    bounds = loop_bounds(loop, symbolic.number)
    return bool(bounds) and all(fn.le(b.upper - b.lower, SHORT) == 1 for b in bounds or ())


def piecewise_loops(root: Operation, symbolic: Symbolic) -> list[Operation]:
    """For each piecewise op, the innermost long loop that moves both it and a store."""
    if not any(map(_is_piecewise, optimized_ops(root))):
        return []
    loops_of: dict[SSAValue, set[Operation]] = defaultdict(set)
    needs: list[tuple[Operation, set[Operation]]] = []
    moves_stores: set[Operation] = set()
    for op in optimized_ops(root):
        operands = op.operands[1:] if op.name in STORES else op.operands
        loops = set[Operation]().union(*(loops_of[value] for value in operands))
        if op.name == "linalg.index":
            loops = {next(outer for outer in _outwards(op) if structured(outer))}
        if op.name in COUNTED_LOOPS:
            loops_of.update((index, loops | {op}) for index in op.regions[0].block.args)
        loops_of.update((result, loops) for result in op.results)
        if op.name in STORES or (is_nest(op) and op.name not in COUNTED_LOOPS):
            moves_stores |= loops | {op}
        if _is_piecewise(op):
            needs.append((op, loops))
    chosen = dict.fromkeys(
        next(
            (o for o in _outwards(op) if o in loops & moves_stores and not _is_short(o, symbolic)),
            None,
        )
        for op, loops in needs
    )
    holders = {outer for loop in chosen if loop for outer in _outwards(loop)}
    return [loop for loop in chosen if loop and loop not in holders and not _is_unsplit(loop)]


def _is_unsplit(loop: Operation) -> bool:
    return any(UNSPLIT in op.attributes for op in (loop, *_outwards(loop)))


def _outwards(op: Operation) -> Iterator[Operation]:
    outer: Operation | None = op
    while outer := outer.parent_op():
        yield outer
