"""Constant operands become static offsets, sizes and strides, where the verifier allows them."""

from collections.abc import Sequence
from contextlib import suppress

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.memref_types import static_part
from xdsl_memref_ext.dialects.view_semantics import (
    dropped_axes,
    itself,
    mixed,
    output_shape,
    reassociation,
    result_type,
    slice_operands,
    source_type,
)
from xdsl_memref_ext.dialects.view_types import Index, subview_type
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.transforms.canonicalize.draft import Draft, Rules
from xdsl_memref_ext.transforms.nearby import constant_of


def _folded(indices: Sequence[Index], low: int = 0) -> list[Index]:
    constants = map(constant_of, indices)
    return [
        known if known is not None and low <= known <= MAX_EXTENT else index
        for known, index in zip(constants, indices)
    ]


def _folded_slice(op: Operation) -> list[list[Index]] | None:
    offsets, sizes, strides = before = slice_operands(op, itself)
    after = [_folded(offsets), _folded(sizes), _folded(strides, -MAX_EXTENT)]
    return after if after != before else None


def static_subview(op: Operation, draft: Draft) -> SSAValue | None:
    if (folded := _folded_slice(op)) is None:
        return None
    before = slice_operands(op, itself)
    # MLIR checks no bounds on an axis with a dynamic offset, so that is the first to stay.
    for offsets, sizes, strides in (folded, (before[0], *folded[1:])):
        if [offsets, sizes, strides] != before:
            with suppress(VerifyException):
                subview_type(source_type(op), offsets, sizes, strides)
                dropped = dropped_axes(op) or ()
                return draft.view(ops.SubviewOp(op.operands[0], offsets, sizes, strides, dropped))
    return None


def static_reinterpret_cast(op: Operation, draft: Draft) -> SSAValue | None:
    if (folded := _folded_slice(op)) is None:
        return None
    (offset,), sizes, strides = folded
    return draft.view(ops.ReinterpretCastOp(op.operands[0], offset, sizes, strides))


def static_expand_shape(op: Operation, draft: Draft) -> SSAValue | None:
    sizes = output_shape(op, draft.symbolic.wrapping)
    shape = tuple(DYNAMIC_INDEX if size is None else size for size in static_part(sizes))
    if shape == result_type(op).get_shape():
        return None
    return draft.expand(op.operands[0], reassociation(op), sizes)


def static_view(op: Operation, draft: Draft) -> SSAValue | None:
    source, shift, *dynamic = op.operands
    sizes = mixed(result_type(op).get_shape(), iter(dynamic), itself)
    if (folded := _folded(sizes)) == sizes:
        return None
    return draft.view(ops.ViewOp(source, shift, folded, result_type(op).element_type))


RULES: Rules = {
    "memref.subview": [static_subview],
    "memref.reinterpret_cast": [static_reinterpret_cast],
    "memref.expand_shape": [static_expand_shape],
    "memref.view": [static_view],
}
