"""The verifiers of the view ops. They work on xDSL's own op classes as well as on ours."""

from collections.abc import Callable
from typing import Any, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    ArrayAttr,
    IntegerAttr,
    MemRefElementTypeInterface,
    MemRefType,
    StridedLayoutAttr,
    UnrankedMemRefType,
)
from xdsl.ir import Attribute, Operation
from xdsl.irdl import IRDLOperation, irdl_to_attr_constraint
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects import view_types as infer
from xdsl_memref_ext.dialects.expectations import (
    check_identity,
    check_operand_counts,
    expect_exactly,
    expect_result,
    map_axes,
)
from xdsl_memref_ext.dialects.memref_types import (
    AnyMemRefType,
    has_identity_layout,
    spelled_view,
    static_part,
    type_view,
)
from xdsl_memref_ext.dialects.reshape_verifiers import (
    verify_collapse_shape,
    verify_expand_shape,
    verify_linalg_reshape,
    verify_reshape,
)
from xdsl_memref_ext.dialects.view_semantics import (
    dropped_axes,
    itself,
    permutation,
    reassociation,
    result_type,
    slice_operands,
    source_type,
)
from xdsl_memref_ext.dialects.view_types import differ, expect, strided_view
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.limits import MAX_RANK


def check_memref_type(memref: Attribute) -> None:
    if not isinstance(memref, MemRefType):
        return
    rank, layout = memref.get_num_dims(), memref.layout
    expect(rank <= MAX_RANK, "uses a memref of rank {}, but the limit is {}", rank, MAX_RANK)
    message = "uses '{}', whose layout has {} axes instead of {}"
    if isinstance(layout, StridedLayoutAttr):
        expect(len(layout.strides) == rank, message, memref, len(layout.strides), rank)
    elif isinstance(layout, AffineMapAttr):
        expect(layout.data.num_dims == rank, message, memref, layout.data.num_dims, rank)
    check_memref_type(memref.element_type)


def _check_kept(op: Operation, element_type: MemRefElementTypeInterface) -> None:
    """The result must have `element_type`, and the memory space of the source."""
    space, result = source_type(op).memory_space, cast(AnyMemRefType, op.results[0].type)
    if (result.element_type, result.memory_space) != (element_type, space):
        expected = (
            MemRefType(element_type, result.shape, result.layout, space)
            if isinstance(result, MemRefType)
            else UnrankedMemRefType.from_type(element_type, space)
        )
        what = "memory space" if result.element_type == element_type else "element type"
        message = f"cannot change the {what}: expected result type '{expected}', but got '{result}'"
        raise VerifyException(message)


def _fields(memref: MemRefType) -> list[int | None]:
    return static_part(strided_view(memref, "result").fields)


def _slice(op: Operation) -> list[list[infer.Index]]:
    check_operand_counts(op, "offsets", "sizes", "strides")
    return slice_operands(op, itself)


def _subview(op: Operation) -> None:
    offsets, sizes, strides = _slice(op)
    expected = infer.subview_type(source_type(op), offsets, sizes, strides)
    if dropped := dropped_axes(op):
        message = "cannot drop axes {} of '{}': of unit axes with equal strides, the first go"
        expect(infer.mlir_can_drop(expected, dropped), message, dropped, expected)
        expected = infer.subview_type(source_type(op), offsets, sizes, strides, dropped)
    expect_result(op, _fields(expected) == _fields(result_type(op)), expected)


def _reinterpret_cast(op: Operation) -> None:
    expected = infer.reinterpret_cast_type(source_type(op), *_slice(op))
    wanted, claimed = _fields(expected), _fields(result_type(op))
    true = all(claim in (None, field) for claim, field in zip(claimed, wanted))
    expect_result(op, true and len(claimed) == len(wanted), expected)


def _transpose(op: Any) -> None:
    affine_map = op.permutation.data
    axes = map_axes(affine_map)
    square = len(axes) == affine_map.num_dims and not affine_map.num_symbols
    expect(square and None not in axes, "expected a permutation map, but got {}", affine_map)
    expected = infer.transpose_type(source_type(op), permutation(op))
    result = result_type(op)
    # MLIR compares simplified affine maps, which match the identity layout only in these cases.
    strides = static_part(spelled_view(expected).strides)
    dynamic, scaled = strides.count(None), any(stride not in (None, 1) for stride in strides)
    may_be_dense = (dynamic == 0 and len(axes) != 1) or (dynamic == 1 and scaled)
    spelled = may_be_dense or not has_identity_layout(result)
    expect_result(op, spelled and _fields(expected) == _fields(result), expected)


def can_cast(source: MemRefType, result: MemRefType) -> bool:
    if source.layout == result.layout:
        a, b = type_view(source).sizes, type_view(result).sizes
    else:
        a, b = strided_view(source).fields, strided_view(result, "result").fields
    return len(a) == len(b) and not any(map(differ, a, b))


def _cast(op: Operation) -> None:
    source, result = op.operands[0].type, op.results[0].type
    if not isinstance(source, MemRefType) or not isinstance(result, MemRefType):
        ranked = isinstance(source, MemRefType) or isinstance(result, MemRefType)
        expect(ranked, "cannot cast an unranked memref to an unranked memref")
        return
    message = "cannot cast '{}' to '{}': the rank or a static size, stride or offset differs"
    expect(can_cast(source, result), message, source, result)


def _view(op: Operation) -> None:
    source, result = source_type(op), result_type(op)
    expect(source.get_num_dims() == 1, "expected a source of rank 1, but got '{}'", source)
    check_identity(source, "source")
    check_identity(result, "result")
    _check_kept(op, result.element_type)
    wanted, given = result.get_shape().count(DYNAMIC_INDEX), len(op.operands) - 2
    expect(wanted == given, "expected {} size operands for '{}', but got {}", wanted, result, given)


def _dim(op: Operation) -> None:
    source = op.operands[0].type
    scalar = isinstance(source, MemRefType) and not source.get_num_dims()
    expect(not scalar, "expected a memref that has an axis, but got '{}'", source)


def _extract_strided_metadata(op: Operation) -> None:
    source = source_type(op)
    count = 1 + len(strided_view(source).fields)
    expect(len(op.results) == count, "expected {} results, but got {}", count, len(op.results))
    expect_exactly(op, infer.dense_type(source, ()))
    _check_kept(op, source.element_type)


_RETYPING: dict[str, Callable[[Operation], None]] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret_cast,
    "memref.transpose": _transpose,
    "memref.cast": _cast,
    "memref.collapse_shape": verify_collapse_shape,
    "memref.expand_shape": verify_expand_shape,
    "memref.reshape": verify_reshape,
    "linalg.reshape": verify_linalg_reshape,
}
VERIFIERS: dict[str, Callable[[Operation], None]] = _RETYPING | {
    "memref.view": _view,
    "memref.dim": _dim,
    "memref.rank": lambda op: None,
    "memref.extract_strided_metadata": _extract_strided_metadata,
}


_LISTS_OF_AXES = irdl_to_attr_constraint(ArrayAttr[ArrayAttr[IntegerAttr]])

# Ops are verified after parsing, before compiling and between passes, and seldom change.
_valid_signatures: set[object] = set()
_MAX_SIGNATURES = 2048


def _check_group_order(op: Operation) -> None:
    """xDSL's constraint on the attribute would refuse these too, without naming the group."""
    listed = op.properties.get("reassociation")
    if listed is not None and _LISTS_OF_AXES.verifies(listed):
        groups = reassociation(op)
        infer.check_groups(groups, sum(map(len, groups)))


def verify_view_op(op: Operation) -> None:
    """Raise `CompileError` unless `op`, whose name is in `VERIFIERS`, is valid."""
    signature = (type(op), op.operand_types, op.result_types, *op.properties.items())
    is_plain = not (op.attributes or op.regions or op.successors)
    if is_plain and signature in _valid_signatures:
        return
    try:
        for value in (*op.operands, *op.results):
            check_memref_type(value.type)
        if op.name in ("memref.collapse_shape", "memref.expand_shape"):
            _check_group_order(op)
        cast(IRDLOperation, op).get_irdl_definition().verify(op)
        VERIFIERS[op.name](op)
        if op.name in _RETYPING:
            _check_kept(op, source_type(op).element_type)
    except VerifyException as error:
        raise error_at(op, str(error)) from None
    if len(_valid_signatures) >= _MAX_SIGNATURES:
        _valid_signatures.clear()
    if is_plain:
        _valid_signatures.add(signature)
