"""Finds the loop nests of a module that are worth a plan."""

from collections.abc import Iterator
from contextlib import suppress

from xdsl.dialects.builtin import UnitAttr
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.syntax.gaps.memref import ExtractAlignedPointerAsIndexOp
from xdsl_memref_ext.transforms.effects import NOT_KEPT, READ_ONLY
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.loops.body import LoopNest, Unplannable
from xdsl_memref_ext.transforms.loops.levels import is_nest
from xdsl_memref_ext.transforms.loops.reading import read_nest
from xdsl_memref_ext.transforms.loops.sequences import read_sequence
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN, AT_EDGES
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic

# LLVM unrolls a smaller nest of known size well enough.
_MIN_STATIC_POINTS = 256


def _read(op: Operation, symbolic: Symbolic) -> LoopNest | str:
    try:
        found = read_nest(op, symbolic)
        # The edge of a padded row is short, and a test whether it may have a plan costs too much.
        (nest,) = found.nests
        is_padding = found.speculated and nest.rank == 1 and not nest.is_sparing
        return "it is an edge" if is_padding and AT_EDGES in op.attributes else found
    except Unplannable as reason:
        with suppress(Unplannable):
            return read_sequence(op, symbolic)
        return str(reason)


def is_small(found: LoopNest) -> bool:
    return isinstance(found.points, int) and found.points < _MIN_STATIC_POINTS


def optimized_ops(op: Operation) -> Iterator[Operation]:
    """`op` and the ops in it, but not those that run as written."""
    if AS_WRITTEN not in op.attributes:
        yield op
        for inner in (inner for region in op.regions for b in region.blocks for inner in b.ops):
            yield from optimized_ops(inner)


def find_nests(op: Operation, symbolic: Symbolic) -> Iterator[tuple[Operation, LoopNest | str]]:
    """The largest nests inside `op`, and for each other loop the reason why it is not one."""
    for inner in [inner for region in op.regions for block in region.blocks for inner in block.ops]:
        if AS_WRITTEN in inner.attributes:
            continue
        if is_nest(inner):
            found = _read(inner, symbolic)
            if not isinstance(found, str) and is_small(found):
                yield inner, "it is small enough for LLVM to unroll"
                continue
            yield inner, found
            if not isinstance(found, str) and found.is_whole:
                continue
        if inner.regions:
            yield from find_nests(inner, symbolic)


def runs(found: LoopNest) -> Num:
    return fn.all_of(*(fn.lt(0, number) for number in found.positive))


def base_pointer(emit: Emitter, buffer: SSAValue, *, is_written: bool) -> SSAValue:
    op = emit.create(ExtractAlignedPointerAsIndexOp, [buffer], [INDEX])
    marks = [NOT_KEPT] if is_written else [NOT_KEPT, READ_ONLY]
    op.attributes.update(dict.fromkeys(marks, UnitAttr()))
    return op.results[0]


def bind_pointers(emit: Emitter, found: LoopNest) -> None:
    for buffer, symbol in found.pointers.items():
        emit.bind(symbol, base_pointer(emit, buffer, is_written=buffer in found.written))


def move_here(emit: Emitter, op: Operation) -> None:
    """Make `op` the fallback, at the emitter's position."""
    op.detach()
    location = op.location
    emit.insert(op).location = location
