"""The view algebra: each view op as one function on (offset, sizes, strides), in elements."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import prod

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.functions import any_of, eq, le, maximum, minimum, select

Groups = Sequence[Sequence[int]]


@dataclass(frozen=True)
class View:
    """Element `i` of a view is element `offset + sum(i[k] * strides[k])` of its buffer."""

    offset: Num
    sizes: tuple[Num, ...]
    strides: tuple[Num, ...]

    @property
    def rank(self) -> int:
        return len(self.sizes)

    @property
    def count(self) -> Num:
        return prod(self.sizes)

    @property
    def is_empty(self) -> Num:
        return any_of(*(le(size, 0) for size in self.sizes))

    @property
    def is_row_major(self) -> bool:
        """Whether the strides are, term for term, those of `dense`."""
        return self.strides == dense(self.sizes).strides

    @property
    def fields(self) -> tuple[Num, ...]:
        return (self.offset, *self.sizes, *self.strides)

    @staticmethod
    def from_fields(fields: Sequence[Num]) -> View:
        rank = len(fields) // 2
        return View(fields[0], tuple(fields[1 : 1 + rank]), tuple(fields[1 + rank :]))

    def address(self, indices: Sequence[Num]) -> Num:
        return self.offset + sum(index * stride for index, stride in zip(indices, self.strides))

    def span(self) -> tuple[Num, Num]:
        """The lowest and the highest address of a view that is not empty."""
        low = high = self.offset
        for size, stride in zip(self.sizes, self.strides):
            low += minimum(stride, 0) * (size - 1)
            high += maximum(stride, 0) * (size - 1)
        return low, high


def dense(sizes: Sequence[Num], offset: Num = 0, innermost_stride: Num = 1) -> View:
    """The row-major view of `sizes`."""
    strides: list[Num] = []
    stride = innermost_stride
    for size in reversed(sizes):
        strides.append(stride)
        stride = stride * size
    return View(offset, tuple(sizes), tuple(reversed(strides)))


def subview(view: View, starts: Sequence[Num], sizes: Sequence[Num], steps: Sequence[Num]) -> View:
    strides = tuple(stride * step for stride, step in zip(view.strides, steps))
    return View(view.address(starts), tuple(sizes), strides)


def permute(view: View, axes: Sequence[int]) -> View:
    """Axis `k` of the result is axis `axes[k]` of `view`."""
    sizes = tuple(view.sizes[axis] for axis in axes)
    return View(view.offset, sizes, tuple(view.strides[axis] for axis in axes))


def drop_axes(view: View, dropped: Collection[int]) -> View:
    return permute(view, [axis for axis in range(view.rank) if axis not in dropped])


def merged_stride(view: View) -> Num:
    """The stride of all axes as one: that of the innermost axis whose size is not 1."""
    axes = [axis for axis in range(view.rank) if view.sizes[axis] != 1]
    if not axes:
        return view.strides[0] if view.strides else 1
    stride = view.strides[axes[0]]
    for axis in axes[1:]:
        size, inner = view.sizes[axis], view.strides[axis]
        stride = inner if stride == inner * size else select(eq(size, 1), stride, inner)
    return stride


def collapse(view: View, groups: Groups) -> View:
    parts = [permute(view, group) for group in groups]
    return View(view.offset, tuple(p.count for p in parts), tuple(map(merged_stride, parts)))


def expand(view: View, groups: Groups, sizes: Sequence[Num]) -> View:
    strides: list[Num] = []
    for group, stride in zip(groups, view.strides):
        strides += dense([sizes[axis] for axis in group], innermost_stride=stride).strides
    return View(view.offset, tuple(sizes), tuple(strides) if groups else (1,) * len(sizes))


def reshape(view: View, sizes: Sequence[Num]) -> View:
    """A dense view with the same start as the dense `view`."""
    return dense(sizes, view.offset)
