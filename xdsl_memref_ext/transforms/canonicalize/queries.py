"""`dim`, `rank` and `extract_strided_metadata` are answered from what made their operand."""

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.traits import MemoryEffectKind, get_effects

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS, derive, derive_reinterpret_cast
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.canonicalize.draft import REACH, ApplyRules, Draft, Rules
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.nearby import Nearby, constant_of
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import SIZED_ALLOCATIONS

_WITH_OWN_SIZES = {
    "memref.subview",
    "memref.reinterpret_cast",
    "memref.expand_shape",
    "memref.view",
}
_PASSING_SIZES_ON = VIEW_OPS - _WITH_OWN_SIZES - {"memref.reshape"}

# A `dim` moves up a chain one op at a time, so it starts only if the end is near.
_LONGEST_CHAIN = 16


def _valid_axis(dim: Operation) -> int | None:
    source, axis = dim.operands[0].type, constant_of(dim.operands[1])
    rank = source.get_num_dims() if isinstance(source, MemRefType) else 0
    return axis if axis is not None and 0 <= axis < rank else None


def _is_near_origin(value: SSAValue) -> bool:
    for _ in range(_LONGEST_CHAIN):
        if (maker := producer(value, *_PASSING_SIZES_ON)) is None:
            return True
        value = maker.operands[0]
    return False


def _sizes_from_maker(value: SSAValue, draft: Draft) -> tuple[Num, ...] | None:
    number = draft.symbolic.wrapping
    if maker := producer(value, *SIZED_ALLOCATIONS):
        return draft.symbolic.allocated_sizes(maker)
    if maker := producer(value, *_WITH_OWN_SIZES, *_PASSING_SIZES_ON):
        source = maker.operands[0]
        if maker.name == "memref.reinterpret_cast":
            return derive_reinterpret_cast(maker, number).view.sizes
        if isinstance(source.type, MemRefType) and _is_near_origin(value):
            return derive(maker, draft.symbolic.view(source), number).view.sizes
    return None


def known_dim(op: Operation, draft: Draft) -> SSAValue | None:
    if (axis := _valid_axis(op)) is None:
        return None
    if isinstance(size := draft.sizes(op.operands[0])[axis], int):
        return draft.index(size)
    sizes = _sizes_from_maker(op.operands[0], draft)
    return draft.index(sizes[axis]) if sizes else None


def _straight_line(first: Operation, last: Operation) -> list[Operation] | None:
    """The ops between two of a block, if `last` is sure to run once `first` has."""
    between: list[Operation] = []
    op = first.next_op if first.parent is last.parent else None
    while op is not None and op is not last and len(between) < REACH:
        if op.regions or get_effects(op) is None:
            return None
        between.append(op)
        op = op.next_op
    return between if op is last else None


def _only_reads(op: Operation) -> bool:
    return all(effect.kind == MemoryEffectKind.READ for effect in get_effects(op) or ())


def dim_of_reshape(op: Operation, draft: Draft) -> SSAValue | None:
    """A load of the shape, while it still holds what the reshape read."""
    if (reshape := producer(op.operands[0], "memref.reshape")) is None:
        return None
    shape, axis = reshape.operands[1], op.operands[1]
    draft.anchor = reshape
    if _valid_axis(op) is None:
        # The load may be out of bounds, so it must not run unless the `dim` would have.
        if (between := _straight_line(reshape, op)) is None:
            return None
        if constant_of(axis) is None and axis.owner in between:
            if not all(map(_only_reads, between)):
                return None
            draft.anchor = None
    return draft.convert(draft.load_element(shape, [draft.symbolic.wrapping(axis)]), INDEX)


def known_rank(op: Operation, draft: Draft) -> SSAValue | None:
    source = op.operands[0]
    if cast := producer(source, "memref.cast"):
        source = source if isinstance(source.type, MemRefType) else cast.operands[0]
    if isinstance(source.type, MemRefType):
        return draft.index(source.type.get_num_dims())
    reshape = producer(source, "memref.reshape")
    return reshape and draft.view(ops.DimOp(reshape.operands[1], draft.index(0)))


RULES: Rules = {"memref.dim": [known_dim, dim_of_reshape], "memref.rank": [known_rank]}


class FoldForeignQueries(ApplyRules):
    """xDSL's own `dim` and `rank` classes lack our patterns, so their operand's op runs them."""

    def __init__(self) -> None:
        super().__init__(RULES)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for user in [use.operation for use in op.results[0].uses]:
            if type(user) in (memref.DimOp, memref.RankOp):
                super().match_and_rewrite(user, rewriter)


class FoldStaticMetadata(RewritePattern):
    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.name != "memref.extract_strided_metadata":
            return
        emitter = Emitter(op, Nearby(), rewriter.handle_operation_insertion)
        for result, field in zip(op.results[1:], emitter.symbolic.view(op.operands[0]).fields):
            if isinstance(field, int) and result.first_use is not None:
                rewriter.replace_all_uses_with(result, emitter.index(field))
