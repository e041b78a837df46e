"""What must be true for each view op to be defined.

A verifier reports a requirement that is false; a run-time check tests one that is not known.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.functions import (
    all_of,
    any_of,
    eq,
    in_range,
    le,
    lt,
    saturating_product,
)
from xdsl_memref_ext.layout.view import Groups, View, dense, merged_stride, permute
from xdsl_memref_ext.limits import MAX_EXTENT


@dataclass(frozen=True)
class Requirement:
    """`condition` must hold. `message` has one `{}` for each of `values`."""

    condition: Num
    message: str
    values: tuple[Num, ...] = ()


Requirements = Iterator[Requirement]


def listing(count: int) -> str:
    """A message part for a list of `count` values."""
    return "[" + ", ".join(["{}"] * count) + "]"


def valid_sizes(sizes: Sequence[Num]) -> Requirements:
    shape, values = listing(len(sizes)), tuple(sizes)
    yield Requirement(all_of(*(le(0, s) for s in sizes)), f"negative size in {shape}", values)
    small = all_of(*(le(number, MAX_EXTENT) for number in (*sizes, saturating_product(*sizes))))
    yield Requirement(small, f"sizes {shape} overflow: too many elements", values)


def same_count(count: Num, sizes: Sequence[Num]) -> Requirements:
    new_count = dense(sizes).count
    yield Requirement(
        eq(count, new_count),
        f"element counts differ: cannot reshape {{}} elements to {listing(len(sizes))}, "
        "which has {}",
        (count, *sizes, new_count),
    )


def in_bounds(indices: Sequence[Num], sizes: Sequence[Num]) -> Requirements:
    for axis, (index, size) in enumerate(zip(indices, sizes)):
        message = f"index {{}} is out of bounds for axis {axis} of size {{}}"
        yield Requirement(in_range(index, size), message, (index, size))


def slice_in_bounds(
    view: View, starts: Sequence[Num], sizes: Sequence[Num], steps: Sequence[Num]
) -> Requirements:
    for axis, (bound, start, size, step) in enumerate(zip(view.sizes, starts, sizes, steps)):
        inside = all_of(in_range(start, bound), in_range(start + (size - 1) * step, bound))
        empty = all_of(eq(size, 0), in_range(start, bound + 1))
        yield Requirement(
            any_of(inside, empty),
            f"slice with offset {{}}, size {{}} and stride {{}} is out of bounds for axis {axis} "
            "of size {}",
            (start, size, step, bound),
        )


def has_strides(view: View, strides: Sequence[Num]) -> Num:
    """Whether `view` reaches the same elements with `strides`. Unit axes do not count."""
    axes = zip(view.sizes, view.strides, strides)
    same = all_of(*(any_of(eq(actual, wanted), eq(size, 1)) for size, actual, wanted in axes))
    return any_of(same, view.is_empty)


def is_dense(view: View) -> Num:
    return has_strides(view, dense(view.sizes).strides)


def collapsible(view: View, groups: Groups) -> Requirements:
    for group in groups:
        part = permute(view, group)
        evenly_spaced = dense(part.sizes, innermost_stride=merged_stride(part))
        yield Requirement(
            any_of(has_strides(part, evenly_spaced.strides), view.is_empty),
            f"axes {list(group)} are not contiguous: sizes {listing(part.rank)}, "
            f"strides {listing(part.rank)}",
            (*part.sizes, *part.strides),
        )


def expandable(view: View, groups: Groups, sizes: Sequence[Num]) -> Requirements:
    for size, group in zip(view.sizes, groups):
        yield from same_count(size, [sizes[axis] for axis in group])
    if not groups:
        yield from same_count(1, sizes)


def has_axis(axis: Num, rank: Num) -> Requirement:
    return Requirement(in_range(axis, rank), "axis {} is out of range for rank {}", (axis, rank))


def same_size(axis: Num, source: Num, target: Num) -> Requirement:
    message = "shapes differ: axis {} has size {} in the source and {} in the target"
    return Requirement(eq(source, target), message, (axis, source, target))


def has_sizes(sizes: Sequence[Num], claimed: Sequence[Num]) -> Requirements:
    for axis, (actual, wanted) in enumerate(zip(sizes, claimed)):
        message = f"axis {axis} has size {{}}, but the type says {{}}"
        yield Requirement(eq(actual, wanted), message, (actual, wanted))


def conforms(view: View, claimed: View) -> Requirements:
    """`claimed`, which has the known fields of a type, must be true of `view`."""
    yield from has_sizes(view.sizes, claimed.sizes)
    yield Requirement(
        has_strides(view, claimed.strides),
        f"strides are {listing(view.rank)}, but the type says {listing(view.rank)}",
        (*view.strides, *claimed.strides),
    )
    message = "offset is {}, but the type says {}"
    yield Requirement(eq(view.offset, claimed.offset), message, (view.offset, claimed.offset))


def inside_buffer(view: View, element_bytes: int, first: Num, end: Num) -> Requirements:
    """`view` must stay in the bytes `first..end`, which count from its base pointer."""
    low, high = view.span()
    inside = all_of(le(first, low * element_bytes), lt((high + 1) * element_bytes - 1, end))
    yield Requirement(
        any_of(inside, view.is_empty),
        f"view with offset {{}}, sizes {listing(view.rank)} and strides {listing(view.rank)} of "
        f"{element_bytes}-byte elements is outside its buffer of {{}} bytes",
        (*view.fields, end - first),
    )
