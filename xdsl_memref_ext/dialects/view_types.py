"""The result types of view ops, spelled exactly as MLIR infers them.

Arguments that describe no view raise `VerifyException`.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType
from xdsl.ir import SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects.memref_types import (
    AnyMemRefType,
    counts_as_identity,
    is_strided,
    spelled_view,
    static_part,
    view_type,
    with_shape,
)
from xdsl_memref_ext.layout import view as algebra
from xdsl_memref_ext.layout.expr import Num, Symbol, fits_int64
from xdsl_memref_ext.layout.reassociation import first_invalid_group
from xdsl_memref_ext.layout.view import Groups, View

Index = int | SSAValue
"""An offset, size or stride: static, or an operand."""


def expect(condition: object, message: str, *values: object) -> None:
    """`message` has one `{}` for each of `values`, which are printed only on failure."""
    if not condition:
        raise VerifyException(message.format(*values))


def differ(a: Num, b: Num) -> bool:
    """Whether both numbers are static, and not the same."""
    return isinstance(a, int) and isinstance(b, int) and a != b


def strided_view(memref: MemRefType, role: str = "source") -> View:
    if not is_strided(memref):
        raise VerifyException(f"expected a strided layout in the {role} type, but got '{memref}'")
    return spelled_view(memref)


def _numbers(indices: Iterable[Index]) -> tuple[Num, ...]:
    return tuple(
        index if isinstance(index, int) and index != DYNAMIC_INDEX else Symbol().expr
        for index in indices
    )


def _expect_count(kind: str, indices: Sequence[Index], count: int) -> None:
    expect(len(indices) == count, "expected {} {} values, but got {}", count, kind, len(indices))


def _expect_nonnegative(kind: str, numbers: Iterable[Num]) -> None:
    for number in numbers:
        negative = isinstance(number, int) and number < 0
        expect(not negative, "expected {}s to be non-negative, but got {}", kind, number)


def _typed(view: View, like: AnyMemRefType, *, identity: bool = False) -> MemRefType:
    static = [field for field in view.fields if isinstance(field, int)]
    fits = all(fits_int64(abs(field)) for field in static)
    expect(fits, "result overflows: a size, stride or offset needs more than 64 bits")
    return view_type(view, like, identity=identity)


def _slice(
    offsets: Sequence[Index], sizes: Sequence[Index], strides: Sequence[Index], rank: int
) -> list[tuple[Num, ...]]:
    _expect_count("size", sizes, rank)
    _expect_count("stride", strides, rank)
    numbers = [_numbers(indices) for indices in (offsets, sizes, strides)]
    _expect_nonnegative("offset", numbers[0])
    _expect_nonnegative("size", numbers[1])
    return numbers


def subview_type(
    source: MemRefType,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index],
    dropped: Collection[int] = (),
) -> MemRefType:
    view = strided_view(source)
    _expect_count("offset", offsets, view.rank)
    starts, counts, steps = _slice(offsets, sizes, strides, view.rank)
    for axis in dropped:
        expect(0 <= axis < view.rank and counts[axis] == 1, "can only drop axes of size 1")
    for axis, (bound, start, count, step) in enumerate(zip(view.sizes, starts, counts, steps)):
        if isinstance(bound, int) and isinstance(start, int):
            last = algebra.View(start, (count,), (step,)).address([count - 1])
            static = isinstance(count, int) and isinstance(step, int)
            furthest = max(start, last) if static and isinstance(last, int) else start
            message = "slice reaches index {}, which is out of bounds for axis {} of size {}"
            expect(furthest < bound, message, furthest, axis, bound)
    return _typed(algebra.drop_axes(algebra.subview(view, starts, counts, steps), dropped), source)


def mlir_can_drop(whole: MemRefType, dropped: Collection[int]) -> bool:
    """Of unit axes with equal strides, MLIR takes the first for those that a `subview` drops."""
    strides = static_part(spelled_view(whole).strides)
    to_drop, kept = [strides[axis] for axis in dropped], []
    for size, stride in zip(whole.get_shape(), strides):
        if size == 1 and stride in to_drop:
            to_drop.remove(stride)
        else:
            kept.append(stride)
    return kept == [stride for axis, stride in enumerate(strides) if axis not in dropped]


def reinterpret_cast_type(
    source: AnyMemRefType,
    offsets: Sequence[Index],
    sizes: Sequence[Index],
    strides: Sequence[Index],
) -> MemRefType:
    _expect_count("offset", offsets, 1)
    (offset,), counts, steps = _slice(offsets, sizes, strides, len(sizes))
    return _typed(View(offset, counts, steps), source)


def transpose_type(source: MemRefType, axes: Sequence[int]) -> MemRefType:
    view = strided_view(source)
    message = "expected a permutation of the source's {} axes, but got {}"
    expect(sorted(axes) == list(range(view.rank)), message, view.rank, list(axes))
    return _typed(algebra.permute(view, axes), source)


def check_groups(groups: Groups, rank: int) -> None:
    invalid = first_invalid_group(groups, rank, allow_empty=True)
    message = (
        "expected reassociation group #{} to be valid and contiguous: "
        "the groups must list all {} axes in order"
    )
    expect(invalid is None, message, invalid, rank)


def collapsed_shape(shape: Sequence[int], groups: Groups) -> list[int]:
    """A group with a dynamic size is dynamic, even if another of its sizes is 0."""
    check_groups(groups, len(shape))
    message = "expected only axes of size 1 to or from rank 0"
    expect(groups or all(size == 1 for size in shape), message)
    counts = algebra.collapse(algebra.dense(_numbers(shape)), groups).sizes
    return [
        count if isinstance(count, int) and DYNAMIC_INDEX not in sizes else DYNAMIC_INDEX
        for count, sizes in zip(counts, ([shape[axis] for axis in group] for group in groups))
    ]


def _spelled_stride(part: View) -> Num:
    """MLIR gives up on the stride of a group whose innermost axis may turn out to be a unit."""
    inner_sizes = [size for size in part.sizes[1:] if size != 1]
    if inner_sizes and not isinstance(inner_sizes[-1], int):
        return Symbol().expr
    return algebra.merged_stride(part)


def check_contiguous(view: View, groups: Groups) -> None:
    """Static strides must agree with one another, unless their axis has the static size 1."""
    for group in groups:
        part = algebra.permute(view, group)
        even = algebra.dense(part.sizes, innermost_stride=_spelled_stride(part))
        for axis, size, stride, wanted in zip(group, part.sizes, part.strides, even.strides):
            message = "axes {} are not contiguous: axis {} has stride {}, but needs {}"
            expect(size == 1 or not differ(stride, wanted), message, group, axis, stride, wanted)


def collapse_type(source: MemRefType, groups: Groups) -> MemRefType:
    shape = collapsed_shape(source.get_shape(), groups)
    view = strided_view(source)
    check_contiguous(view, groups)
    strides = tuple(_spelled_stride(algebra.permute(view, group)) for group in groups)
    collapsed = replace(algebra.collapse(view, groups), strides=strides)
    return with_shape(_typed(collapsed, source, identity=counts_as_identity(source)), shape)


def expand_type(source: MemRefType, groups: Groups, sizes: Sequence[Index]) -> MemRefType:
    view, counts = strided_view(source), _numbers(sizes)
    message = "expected {} reassociation groups, one for each source axis, but got {}"
    expect(len(groups) == view.rank, message, view.rank, len(groups))
    _expect_nonnegative("size", counts)
    check_groups(groups, len(sizes))
    expanded = algebra.expand(view, groups, counts)
    result = _typed(expanded, source, identity=counts_as_identity(source))
    needed = collapsed_shape(result.get_shape(), groups)
    if needed != list(source.get_shape()):
        raise VerifyException(
            f"sizes do not match: '{result}' expands '{with_shape(source, needed)}', "
            f"but the source is '{source}'"
        )
    return result


def dense_type(like: AnyMemRefType, sizes: Sequence[Index]) -> MemRefType:
    counts = _numbers(sizes)
    _expect_nonnegative("size", counts)
    return _typed(algebra.dense(counts), like, identity=True)


def expandable_type(source: MemRefType, groups: Groups, sizes: Sequence[Index]) -> MemRefType:
    """`source`, with each size as static as `expand_shape` needs it to be for `sizes`."""
    return with_shape(source, collapsed_shape(dense_type(source, sizes).get_shape(), groups))
