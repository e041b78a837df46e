"""Casts that only forget what a type knows are folded into their users."""

from functools import lru_cache

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.memref_types import is_strided, type_view
from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.verify import is_valid
from xdsl_memref_ext.dialects.view_semantics import (
    dropped_axes,
    itself,
    output_shape,
    permutation,
    reassociation,
    slice_operands,
)
from xdsl_memref_ext.layout.requirements import conforms
from xdsl_memref_ext.transforms.canonicalize.draft import Draft, Rules
from xdsl_memref_ext.transforms.induction import LOADS, STORES

# The results of these do not depend on the exact type of a memref operand.
_INDIFFERENT = {
    *LOADS,
    *STORES,
    "memref.copy",
    "memref.dealloc",
    "memref.dim",
    "memref.rank",
    "memref.reshape",
    "memref.view",
    "memref.extract_strided_metadata",
}


@lru_cache(maxsize=256)
def implies(known: Attribute, claimed: Attribute) -> bool:
    """Whether every memref of the type `known` can be cast to `claimed`."""
    if not isinstance(known, MemRefType) or not is_strided(known):
        return False
    if not isinstance(claimed, MemRefType):
        return True
    if not is_strided(claimed) or known.get_num_dims() != claimed.get_num_dims():
        return False
    view = type_view(known)
    return all(need.condition == 1 for need in conforms(view, type_view(claimed, view)))


def _uncast(value: SSAValue) -> SSAValue | None:
    """The source of the cast that makes `value`, if that cast cannot fail."""
    cast = producer(value, "memref.cast")
    return cast.operands[0] if cast and implies(cast.operands[0].type, value.type) else None


def cast_of_cast(op: Operation, draft: Draft) -> SSAValue | None:
    middle, wanted = op.operands[0], op.results[0].type
    if middle.type == wanted:
        return middle
    inner = producer(middle, "memref.cast")
    return (
        inner.operands[0] if inner and (_uncast(middle) or implies(wanted, middle.type)) else None
    )


def view_of_cast(op: Operation, draft: Draft) -> SSAValue | None:
    if (source := _uncast(op.operands[0])) is None:
        return None
    if op.name == "memref.subview":
        offsets, sizes, strides = slice_operands(op, itself)
        return draft.view(ops.SubviewOp(source, offsets, sizes, strides, dropped_axes(op) or ()))
    if op.name == "memref.transpose":
        return draft.view(ops.TransposeOp(source, permutation(op)))
    if op.name == "memref.collapse_shape":
        return draft.view(ops.CollapseShapeOp(source, reassociation(op)))
    return draft.view(ops.ExpandShapeOp(source, reassociation(op), output_shape(op, itself)))


class FoldCastIntoAccesses(RewritePattern):
    """Rooted at the cast, because its users are not all our ops."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if op.name != "memref.cast" or (source := _uncast(op.results[0])) is None:
            return
        for use in list(op.results[0].uses):
            user = use.operation
            if user.name in _INDIFFERENT or structured(user):
                user.operands[use.index] = source
                if is_valid(user):
                    rewriter.notify_op_modified(user)
                else:
                    user.operands[use.index] = op.results[0]


RULES: Rules = {
    "memref.cast": [cast_of_cast],
    "memref.subview": [view_of_cast],
    "memref.transpose": [view_of_cast],
    "memref.collapse_shape": [view_of_cast],
    "memref.expand_shape": [view_of_cast],
}
