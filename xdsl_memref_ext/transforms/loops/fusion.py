"""Reads ops that follow one another on one buffer as a single nest.

Each of them alone would go over the whole buffer, often for a part of each cache line. They are
copies and elementwise ops, or a reduction with the fills of its outputs.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import cast

from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap

from xdsl_memref_ext.dialects.memref_types import element_bytes, is_strided, ranked_type
from xdsl_memref_ext.dialects.structured import Structured, structured
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls
from xdsl_memref_ext.transforms.loops.body import LoopNest, Unplannable
from xdsl_memref_ext.transforms.loops.finding import is_small
from xdsl_memref_ext.transforms.loops.neighbours import join_neighbours
from xdsl_memref_ext.transforms.loops.reading import trace_elementwise, trace_reduction
from xdsl_memref_ext.transforms.loops.temporaries import inline_producers
from xdsl_memref_ext.transforms.loops.tracing import Tracer
from xdsl_memref_ext.transforms.loops.wrapping import may_move_up, with_its_checks, wrap
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.symbolic import Symbolic

_MAX_MEMBERS = 6


def _extents(op: Operation, symbolic: Symbolic) -> tuple[Num, ...] | None:
    """Those of its outputs, if it writes each of their elements once."""
    kinds = [kind for kind in op.operand_types if isinstance(kind, MemRefType)]
    if AS_WRITTEN in op.attributes or not all(map(is_strided, kinds)):
        return None
    if op.name == "memref.copy":
        is_plain = len(kinds) == 2 and element_bytes(kinds[0].element_type) in (1, 2, 4, 8)
        return symbolic.view(op.operands[1]).sizes if is_plain else None
    if not (description := structured(op)) or op.results or not description.outputs:
        return None
    maps = description.maps[len(description.inputs) :]
    is_plain = all(one == AffineMap.identity(one.num_dims) for one in maps)
    return symbolic.view(description.outputs[0]).sizes if is_plain else None


def _bases(op: Operation, symbolic: Symbolic) -> set[SSAValue]:
    return {symbolic.base(value) for value in op.operands if isinstance(value.type, MemRefType)}


def _acting_ops(block: Block) -> list[Operation]:
    return [op for op in block.ops if not may_move_up(op) and not calls(op, CHECK)]


def _elementwise_groups(block: Block, symbolic: Symbolic) -> Iterator[list[Operation]]:
    group: list[Operation] = []
    bases: set[SSAValue] = set()
    for op in _acting_ops(block):
        extents = _extents(op, symbolic)
        own = _bases(op, symbolic) if extents else set[SSAValue]()
        if not (
            own & bases and len(group) < _MAX_MEMBERS and extents == _extents(group[0], symbolic)
        ):
            yield group
            group, bases = [], set()
        group, bases = [*group, op], bases | own
    yield group


def _read_elementwise(members: Sequence[Operation], symbolic: Symbolic) -> LoopNest:
    """Each member is the root in turn, since only what is in its own body is inside the nest."""
    tracer = Tracer(members[0], symbolic, found := LoopNest())
    indices = [tracer.new_axis(extent) for extent in _extents(members[0], symbolic) or ()]
    for tracer.root in members:
        trace_elementwise(tracer, tracer.root, indices)
    tracer.finish(len(indices))
    return found


def _kept_loops(description: Structured) -> list[int]:
    """The loops that index all outputs alike, if it also has others."""
    maps = set(description.maps[len(description.inputs) :])
    results = maps.pop().results if len(maps) == 1 else ()
    loops = dict.fromkeys(r.position for r in results if isinstance(r, AffineDimExpr))
    return list(loops) if 0 < len(loops) == len(results) < description.maps[0].num_dims else []


def _filled_reductions(block: Block, _: Symbolic) -> Iterator[list[Operation]]:
    fills: list[Operation] = []
    for op in _acting_ops(block):
        if op.name == "linalg.fill" and not op.results:
            value, output = op.operands
            fills = [*fills, op] if value.type == ranked_type(output).element_type else []
            continue
        if (description := structured(op)) and not op.results and _kept_loops(description):
            fills = fills[-len(description.outputs) :]
            if Counter(fill.operands[1] for fill in fills) == Counter(description.outputs):
                yield [*fills, op]
        fills = []


def _read_filled(members: Sequence[Operation], symbolic: Symbolic) -> LoopNest:
    *fills, op = members
    description = cast(Structured, structured(op))
    firsts = {fill.operands[1]: fill.operands[0] for fill in fills}
    tracer = Tracer(op, symbolic, found := LoopNest())
    trace_reduction(tracer, op, _kept_loops(description), [firsts[o] for o in description.outputs])
    return found


def _blocks(op: Operation, planned: Collection[Operation]) -> Iterator[Block]:
    if op not in planned and AS_WRITTEN not in op.attributes:
        for block in (block for region in op.regions for block in region.blocks):
            yield block
            for inner in block.ops:
                yield from _blocks(inner, planned)


def fuse_nests(
    module: ModuleOp, planned: Mapping[Operation, LoopNest], symbolic: Symbolic
) -> dict[Operation, LoopNest]:
    """Wraps each group outside the `planned` ops in one op, and gives that with its nest."""
    fused: dict[Operation, LoopNest] = {}

    def fuse(
        groups: Callable[[Block, Symbolic], Iterator[list[Operation]]],
        read: Callable[[Sequence[Operation], Symbolic], LoopNest],
    ) -> None:
        blocks = list(_blocks(module, planned))
        for members in [g for block in blocks for g in groups(block, symbolic) if len(g) > 1]:
            with suppress(Unplannable):
                found = read(members, symbolic)
                found.nests = [replace(nest, is_fused=True) for nest in found.nests]
                if not is_small(found):
                    fused[wrap(members, found, symbolic, checked_from=members[0])] = found

    def statements() -> dict[Operation, LoopNest]:
        return dict(with_its_checks(*pair, symbolic) for pair in {**planned, **fused}.items())

    fuse(_filled_reductions, _read_filled)
    fused |= inline_producers(statements(), symbolic)
    fuse(_elementwise_groups, _read_elementwise)
    nests = statements()
    for block in list(_blocks(module, nests)):
        fused |= join_neighbours(block, nests, symbolic)
    return fused
