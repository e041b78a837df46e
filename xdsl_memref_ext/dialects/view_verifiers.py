"""The verifiers of the view ops. They work on xDSL's own op classes as well as on ours."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    AffineMapAttr,
    ArrayAttr,
    IndexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    Signedness,
    StridedLayoutAttr,
    UnrankedMemRefType,
)
from xdsl.dialects.utils import verify_dynamic_index_list
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import IRDLOperation, irdl_to_attr_constraint
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects import view_types as infer
from xdsl_memref_ext.dialects.memref_types import (
    AnyMemRefType,
    counts_as_identity,
    has_identity_layout,
    spelled_view,
    static_part,
    type_view,
    view_type,
)
from xdsl_memref_ext.dialects.view_semantics import (
    derive,
    derive_reshape,
    dropped_axes,
    itself,
    output_shape,
    permutation,
    reassociation,
    result_type,
    slice_operands,
    source_type,
)
from xdsl_memref_ext.dialects.view_types import differ, expect, strided_view
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.layout.functions import eq
from xdsl_memref_ext.layout.reassociation import first_invalid_group
from xdsl_memref_ext.layout.requirements import Requirement, valid_sizes
from xdsl_memref_ext.layout.view import View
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


def _expect_result(op: Operation, matches: object, expected: Attribute) -> None:
    message = "expected result type '{}', but got '{}'"
    expect(matches, message, expected, op.results[0].type)


def _check_kept(op: Operation, element_type: Attribute) -> None:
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


def _check_identity(memref: AnyMemRefType, role: str) -> None:
    message = "expected the identity layout in the {} type, but got '{}'"
    expect(not isinstance(memref, MemRefType) or counts_as_identity(memref), message, role, memref)


def _check_possible(requirements: Iterable[Requirement]) -> None:
    for requirement in requirements:
        if requirement.condition == 0:
            values = ("?" if n is None else n for n in static_part(requirement.values))
            raise VerifyException(requirement.message.format(*values))


def _unknown(_: SSAValue) -> Num:
    return Symbol().expr


def _fields(memref: MemRefType) -> list[int | None]:
    return static_part(strided_view(memref, "result").fields)


def _check_operand_counts(op: Any, *names: str) -> None:
    for name in names:
        static = getattr(op, f"static_{name}").get_values()
        verify_dynamic_index_list(static, getattr(op, name), DYNAMIC_INDEX, f" in the {name}")


def _slice(op: Operation) -> list[list[infer.Index]]:
    _check_operand_counts(op, "offsets", "sizes", "strides")
    return slice_operands(op, itself)


def _subview(op: Operation) -> None:
    offsets, sizes, strides = _slice(op)
    expected = infer.subview_type(source_type(op), offsets, sizes, strides)
    if dropped := dropped_axes(op):
        expected = infer.subview_type(source_type(op), offsets, sizes, strides, dropped)
    _expect_result(op, _fields(expected) == _fields(result_type(op)), expected)


def _reinterpret_cast(op: Operation) -> None:
    expected = infer.reinterpret_cast_type(source_type(op), *_slice(op))
    wanted, claimed = _fields(expected), _fields(result_type(op))
    true = all(claim in (None, field) for claim, field in zip(claimed, wanted))
    _expect_result(op, true and len(claimed) == len(wanted), expected)


def _axes(affine_map: AffineMap) -> list[int | None]:
    return [e.position if isinstance(e, AffineDimExpr) else None for e in affine_map.results]


def _transpose(op: Any) -> None:
    affine_map = op.permutation.data
    axes = _axes(affine_map)
    square = len(axes) == affine_map.num_dims and not affine_map.num_symbols
    expect(square and None not in axes, "expected a permutation map, but got {}", affine_map)
    expected = infer.transpose_type(source_type(op), permutation(op))
    result = result_type(op)
    # MLIR compares simplified affine maps, which match the identity layout only in these cases.
    dynamic = static_part(spelled_view(expected).strides).count(None)
    may_be_dense = (dynamic == 0 and len(axes) != 1) or (dynamic == 1 and len(axes) > 2)
    spelled = may_be_dense or not has_identity_layout(result)
    _expect_result(op, spelled and _fields(expected) == _fields(result), expected)


def _conflict(a: View, b: View) -> bool:
    """Whether static fields of two views disagree. Strides of unit axes do not count."""
    axes = zip(a.sizes, b.sizes, a.strides, b.strides)
    return (
        a.rank != b.rank
        or differ(a.offset, b.offset)
        or any(differ(m, n) or (1 not in (m, n) and differ(s, t)) for m, n, s, t in axes)
    )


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


def _expect_exactly(op: Operation, expected: MemRefType) -> None:
    result = result_type(op)
    _check_possible(valid_sizes(type_view(expected).sizes))
    same_layout = result.layout == expected.layout or (
        has_identity_layout(result) and has_identity_layout(expected)
    )
    _expect_result(op, same_layout and result.shape == expected.shape, expected)


def _collapse_shape(op: Operation) -> None:
    groups, rank = reassociation(op), source_type(op).get_num_dims()
    expect(len(groups) <= rank, "cannot collapse rank {} to the higher rank {}", rank, len(groups))
    _check_possible(valid_sizes(type_view(source_type(op)).sizes))
    _expect_exactly(op, infer.collapse_type(source_type(op), groups))


def _expand_shape(op: Operation) -> None:
    _check_operand_counts(op, "output_shape")
    source, groups, shape = source_type(op), reassociation(op), result_type(op).get_shape()
    rank, sizes = source.get_num_dims(), output_shape(op, itself)
    expect(rank <= len(shape), "cannot expand rank {} to the lower rank {}", rank, len(shape))
    message = "expected {} output_shape values, one for each result axis, but got {}"
    expect(len(sizes) == len(shape), message, len(shape), len(sizes))
    if any(claimed not in (DYNAMIC_INDEX, size) for claimed, size in zip(shape, sizes)):
        _expect_result(op, False, infer.expand_type(source, groups, sizes))
    _expect_exactly(op, infer.expand_type(source, groups, shape))


def _check_maps(maps: Sequence[AffineMap], source_rank: int, result_rank: int) -> None:
    expect(source_rank and result_rank, "expected non-zero memref ranks")
    low, high = sorted((source_rank, result_rank))
    collapsed, expanded = ("result", "source") if high == source_rank else ("source", "result")
    message = "expected rank of the {} view({}) to be the number of reassociation maps({})"
    expect(len(maps) == low, message, collapsed, low, len(maps))
    for index, affine_map in enumerate(maps):
        message = "expected reassociation map #{} of same rank as {} memref({}), but got {}"
        expect(affine_map.num_dims == high, message, index, expanded, high, affine_map.num_dims)
    invalid = first_invalid_group([[None] if m.num_symbols else _axes(m) for m in maps], high)
    expect(invalid is None, "expected reassociation map #{} to be valid and contiguous", invalid)


def _linalg_reshape(op: Any) -> None:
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
    _check_possible((*valid_sizes(view.sizes), *derived.requirements()))
    actual, claimed = derived.view, strided_view(result, "result")
    if 1 in (actual.is_empty, claimed.is_empty):
        claimed = View(claimed.offset, claimed.sizes, actual.strides)
    impossible = any(eq(a, b) == 0 for a, b in zip(actual.sizes, claimed.sizes))
    if impossible or _conflict(actual, claimed):
        _expect_result(op, False, view_type(actual, source, identity=has_identity_layout(source)))


def _reshape(op: Operation) -> None:
    source, result = cast(AnyMemRefType, op.operands[0].type), op.results[0].type
    shape = cast(MemRefType, op.operands[1].type)
    entry = shape.element_type
    signless = isinstance(entry, IntegerType) and entry.signedness.data == Signedness.SIGNLESS
    message = "expected a shape of rank 1 with index or signless integer elements, but got '{}'"
    expect(shape.get_num_dims() == 1 and (signless or entry == IndexType()), message, shape)
    _check_identity(source, "source")
    (length,) = shape.get_shape()
    if not isinstance(result, MemRefType):
        message = "expected a result of rank {}, the shape's static length, but got '{}'"
        expect(length == DYNAMIC_INDEX, message, length, result)
        return
    message = "expected an unranked result for a shape of dynamic length, but got '{}'"
    expect(length != DYNAMIC_INDEX, message, result)
    message = "expected a result of rank {}, the shape's length, but got '{}'"
    expect(length == result.get_num_dims(), message, length, result)
    _check_identity(result, "result")
    sizes = type_view(result).sizes
    if isinstance(source, MemRefType):
        _check_possible(derive_reshape(spelled_view(source), sizes).requirements())
    else:
        _check_possible(valid_sizes(sizes))


def _view(op: Operation) -> None:
    source, result = source_type(op), result_type(op)
    expect(source.get_num_dims() == 1, "expected a source of rank 1, but got '{}'", source)
    _check_identity(source, "source")
    _check_identity(result, "result")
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
    _expect_exactly(op, infer.dense_type(source, ()))
    _check_kept(op, source.element_type)


_RETYPING: dict[str, Callable[[Operation], None]] = {
    "memref.subview": _subview,
    "memref.reinterpret_cast": _reinterpret_cast,
    "memref.transpose": _transpose,
    "memref.cast": _cast,
    "memref.collapse_shape": _collapse_shape,
    "memref.expand_shape": _expand_shape,
    "memref.reshape": _reshape,
    "linalg.reshape": _linalg_reshape,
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
    if (listed := op.properties.get("reassociation")) is not None and _LISTS_OF_AXES.verifies(
        listed
    ):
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
