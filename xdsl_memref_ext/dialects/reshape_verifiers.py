"""The verifiers of the ops that regroup axes."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, IntegerType, MemRefType, Signedness
from xdsl.ir import Operation, SSAValue
from xdsl.ir.affine import AffineMap

from xdsl_memref_ext.dialects import view_types as infer
from xdsl_memref_ext.dialects.expectations import (
    check_identity,
    check_operand_counts,
    check_possible,
    expect_exactly,
    expect_result,
    map_axes,
)
from xdsl_memref_ext.dialects.memref_types import (
    AnyMemRefType,
    has_identity_layout,
    ranked_type,
    spelled_view,
    type_view,
    view_type,
)
from xdsl_memref_ext.dialects.view_semantics import (
    derive,
    derive_reshape,
    itself,
    output_shape,
    reassociation,
    result_type,
    source_type,
)
from xdsl_memref_ext.dialects.view_types import differ, expect, strided_view
from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.layout.functions import eq
from xdsl_memref_ext.layout.reassociation import first_invalid_group
from xdsl_memref_ext.layout.requirements import valid_sizes
from xdsl_memref_ext.layout.view import View


def _unknown(_: SSAValue) -> Num:
    return Symbol().expr


def _conflict(a: View, b: View) -> bool:
    """Whether static fields of two views disagree. Strides of unit axes do not count."""
    axes = zip(a.sizes, b.sizes, a.strides, b.strides)
    return (
        a.rank != b.rank
        or differ(a.offset, b.offset)
        or any(differ(m, n) or (1 not in (m, n) and differ(s, t)) for m, n, s, t in axes)
    )


def verify_collapse_shape(op: Operation) -> None:
    groups, rank = reassociation(op), source_type(op).get_num_dims()
    expect(len(groups) <= rank, "cannot collapse rank {} to the higher rank {}", rank, len(groups))
    check_possible(valid_sizes(type_view(source_type(op)).sizes))
    expect_exactly(op, infer.collapse_type(source_type(op), groups))


def verify_expand_shape(op: Operation) -> None:
    check_operand_counts(op, "output_shape")
    source, groups, shape = source_type(op), reassociation(op), result_type(op).get_shape()
    rank, sizes = source.get_num_dims(), output_shape(op, itself)
    expect(rank <= len(shape), "cannot expand rank {} to the lower rank {}", rank, len(shape))
    message = "expected {} output_shape values, one for each result axis, but got {}"
    expect(len(sizes) == len(shape), message, len(shape), len(sizes))
    if any(claimed not in (DYNAMIC_INDEX, size) for claimed, size in zip(shape, sizes)):
        expect_result(op, False, infer.expand_type(source, groups, sizes))
    expect_exactly(op, infer.expand_type(source, groups, shape))


def _check_maps(maps: Sequence[AffineMap], source_rank: int, result_rank: int) -> None:
    expect(source_rank and result_rank, "expected non-zero memref ranks")
    low, high = sorted((source_rank, result_rank))
    collapsed, expanded = ("result", "source") if high == source_rank else ("source", "result")
    message = "expected rank of the {} view({}) to be the number of reassociation maps({})"
    expect(len(maps) == low, message, collapsed, low, len(maps))
    for index, affine_map in enumerate(maps):
        message = "expected reassociation map #{} of same rank as {} memref({}), but got {}"
        expect(affine_map.num_dims == high, message, index, expanded, high, affine_map.num_dims)
    invalid = first_invalid_group([[None] if m.num_symbols else map_axes(m) for m in maps], high)
    expect(invalid is None, "expected reassociation map #{} to be valid and contiguous", invalid)


def verify_linalg_reshape(op: Any) -> None:
    source, result = source_type(op), result_type(op)
    shape = result.get_shape()
    _check_maps([m.data for m in op.reassociation], source.get_num_dims(), len(shape))
    view, groups = strided_view(source), reassociation(op)
    if len(shape) > view.rank:
        for index, group in enumerate(groups):
            dynamic = sum(shape[axis] == DYNAMIC_INDEX for axis in group)
            message = "expected at most one dynamic size in reassociation map #{}, but got {}"
            expect(dynamic <= 1, message, index, dynamic)
    elif view.is_empty != 1:
        infer.check_contiguous(view, groups)
    derived = derive(op, view, _unknown)
    check_possible((*valid_sizes(view.sizes), *derived.requirements()))
    actual, claimed = derived.view, strided_view(result, "result")
    if 1 in (actual.is_empty, claimed.is_empty):
        claimed = View(claimed.offset, claimed.sizes, actual.strides)
    impossible = any(eq(a, b) == 0 for a, b in zip(actual.sizes, claimed.sizes))
    if impossible or _conflict(actual, claimed):
        expect_result(op, False, view_type(actual, source, identity=has_identity_layout(source)))


def verify_reshape(op: Operation) -> None:
    source, result = cast(AnyMemRefType, op.operands[0].type), op.results[0].type
    shape = ranked_type(op.operands[1])
    entry = shape.element_type
    signless = isinstance(entry, IntegerType) and entry.signedness.data == Signedness.SIGNLESS
    message = "expected a shape of rank 1 with index or signless integer elements, but got '{}'"
    expect(shape.get_num_dims() == 1 and (signless or entry == IndexType()), message, shape)
    check_identity(source, "source")
    (length,) = shape.get_shape()
    if not isinstance(result, MemRefType):
        message = "expected a result of rank {}, the shape's static length, but got '{}'"
        expect(length == DYNAMIC_INDEX, message, length, result)
        return
    message = "expected an unranked result for a shape of dynamic length, but got '{}'"
    expect(length != DYNAMIC_INDEX, message, result)
    message = "expected a result of rank {}, the shape's length, but got '{}'"
    expect(length == result.get_num_dims(), message, length, result)
    check_identity(result, "result")
    sizes = type_view(result).sizes
    if isinstance(source, MemRefType):
        check_possible(derive_reshape(spelled_view(source), sizes).requirements())
    else:
        check_possible(valid_sizes(sizes))
