"""Views that change nothing are removed, and views of views become one."""

from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.memref_types import is_strided
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import (
    VIEW_OPS,
    derive,
    dropped_axes,
    output_shape,
    permutation,
    reassociation,
    result_type,
    slice_operands,
)
from xdsl_memref_ext.layout import view as algebra
from xdsl_memref_ext.layout.functions import lt
from xdsl_memref_ext.layout.reassociation import coarsening, compose, matching_groups
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.canonicalize.draft import REACH, Draft, Rules
from xdsl_memref_ext.transforms.nearby import Nearby
from xdsl_memref_ext.transforms.symbolic import moves_base

_COLLAPSE, _EXPAND = "memref.collapse_shape", "memref.expand_shape"
_SAME_MEMORY = {*VIEW_OPS, "memref.extract_strided_metadata"} - {
    "memref.memory_space_cast",
    "memref.assume_alignment",
}

# Enough to see through `dim`, a little arithmetic, and the bounds of a loop.
_PROOF_REACH = 3


def same_view(op: Operation, draft: Draft) -> SSAValue | None:
    source, shape = op.operands[0].type, result_type(op).get_shape()
    if not isinstance(source, MemRefType) or source.get_num_dims() != len(shape):
        return None
    resized = any(a != b and DYNAMIC_INDEX not in (a, b) for a, b in zip(source.get_shape(), shape))
    if resized or not is_strided(source):
        return None
    nearby = Nearby(_PROOF_REACH if len(op.operands) > 1 else 0)
    view = nearby.view(op.operands[0])
    return op.operands[0] if derive(op, view, nearby.wrapping).view == view else None


def subview_of_subview(op: Operation, draft: Draft) -> SSAValue | None:
    """Only where `op` provably picks elements of its source: nothing could check that later."""
    if (inner := producer(op.operands[0], op.name)) is None:
        return None
    nearby = Nearby(_PROOF_REACH)
    picked = derive(op, nearby.view(op.operands[0]), nearby.number)
    inside = all(need.condition == 1 for need in picked.requirements())
    if not inside or any(lt(0, size) != 1 for size in picked.view.sizes):
        return None
    starts, sizes, steps = slice_operands(inner, draft.symbolic.wrapping)
    dropped = dropped_axes(inner) or []
    kept = [axis for axis in range(len(sizes)) if axis not in dropped]
    for axis, start, size, step in zip(kept, *slice_operands(op, draft.symbolic.wrapping)):
        indices = View(starts[axis], (sizes[axis],), (steps[axis],))
        composed = algebra.subview(indices, [start], [size], [step])
        starts[axis], sizes[axis], steps[axis] = composed.fields
    dropped += [kept[axis] for axis in dropped_axes(op) or ()]
    return draft.subview(inner.operands[0], starts, sizes, steps, dropped)


def transpose_of_transpose(op: Operation, draft: Draft) -> SSAValue | None:
    if (inner := producer(op.operands[0], op.name)) is None:
        return None
    first = permutation(inner)
    return draft.view(ops.TransposeOp(inner.operands[0], [first[axis] for axis in permutation(op)]))


def _with_same_base(value: SSAValue) -> SSAValue | None:
    op = producer(value, *_SAME_MEMORY)
    return None if op is None or moves_base(op) else op.operands[0]


def reinterpret_cast_of_view(op: Operation, draft: Draft) -> SSAValue | None:
    """The offset counts from the base pointer, so the views in between do not matter."""
    base = op.operands[0]
    for _ in range(REACH):
        if (source := _with_same_base(base)) is None:
            changed = base is not op.operands[0]
            return draft.view(op.clone({op.operands[0]: base})) if changed else None
        base = source
    return None


def collapse_of_collapse(op: Operation, draft: Draft) -> SSAValue | None:
    inner = producer(op.operands[0], _COLLAPSE)
    return inner and draft.collapse(
        inner.operands[0], compose(reassociation(inner), reassociation(op))
    )


def expand_of_expand(op: Operation, draft: Draft) -> SSAValue | None:
    if (inner := producer(op.operands[0], _EXPAND)) is None:
        return None
    groups = compose(reassociation(op), reassociation(inner))
    return draft.expand(inner.operands[0], groups, output_shape(op, draft.symbolic.wrapping))


def collapse_of_expand(op: Operation, draft: Draft) -> SSAValue | None:
    if (inner := producer(op.operands[0], _EXPAND)) is None:
        return None
    source, split, merged = inner.operands[0], reassociation(inner), reassociation(op)
    if not all((*split, *merged)):
        return None
    if (groups := coarsening(split, merged)) is not None and (split or not merged):
        return draft.collapse(source, groups)
    if (groups := coarsening(merged, split)) is None:
        return None
    expanded = algebra.dense(output_shape(inner, draft.symbolic.wrapping))
    return draft.expand(source, groups, algebra.collapse(expanded, merged).sizes)


def expand_of_collapse(op: Operation, draft: Draft) -> SSAValue | None:
    """Where the sizes show that one of the two ops would do."""
    if (inner := producer(op.operands[0], _COLLAPSE)) is None:
        return None
    source, nearby = inner.operands[0], Nearby(_PROOF_REACH)
    old, new = nearby.view(source).sizes, output_shape(op, nearby.wrapping)
    if list(old) == new:
        return source
    if not old or not new or prod(old) != prod(new):
        return None
    merged, split = matching_groups(old, new)
    if len(split) == len(new):
        return draft.collapse(source, merged)
    if len(merged) == len(old):
        return draft.expand(source, split, output_shape(op, draft.symbolic.wrapping))
    return None


RULES: Rules = {
    "memref.subview": [subview_of_subview, same_view],
    "memref.transpose": [transpose_of_transpose, same_view],
    "memref.reinterpret_cast": [reinterpret_cast_of_view, same_view],
    _COLLAPSE: [same_view, collapse_of_collapse, collapse_of_expand],
    _EXPAND: [same_view, expand_of_expand, expand_of_collapse],
}
