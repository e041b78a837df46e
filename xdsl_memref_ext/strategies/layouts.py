"""Strategies for shapes, layouts and reassociations. All shrink towards small and dense."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided
from xdsl.dialects.builtin import MemRefElementTypeInterface, MemRefType, StridedLayoutAttr

from xdsl_memref_ext.layout.reassociation import groups_of_lengths

Shape = tuple[int, ...]


def shapes(
    min_rank: int = 0, max_rank: int = 4, max_size: int = 5, *, allow_empty: bool = True
) -> st.SearchStrategy[Shape]:
    """Tuples of sizes. Sizes of 0 are rare, because one of them empties the whole view."""
    sizes = [*range(1, max_size + 1)] * 4 + [0] * allow_empty
    return st.lists(st.sampled_from(sizes), min_size=min_rank, max_size=max_rank).map(tuple)


@st.composite
def reshapes(draw: st.DrawFn, count: int, min_rank: int = 0, max_rank: int = 4) -> Shape:
    """Shapes with `count` elements."""
    rank = draw(st.integers(max(min_rank, int(count != 1)), max_rank))
    sizes: list[int] = []
    for _ in range(rank - 1):
        divisors = [n for n in range(1, count + 1) if count % n == 0] or [1, 2, 3, 0]
        sizes.append(draw(st.sampled_from(divisors)))
        count //= sizes[-1] or 1
    return tuple(draw(st.permutations([*sizes, count]))) if rank else ()


@dataclass(frozen=True)
class Layout:
    """A strided view, in elements, that stays inside a buffer of `extent` elements."""

    offset: int
    sizes: Shape
    strides: tuple[int, ...]
    extent: int

    def view(self, buffer: np.ndarray) -> np.ndarray:
        """This view of a flat array that has at least `extent` elements."""
        if buffer.ndim != 1 or len(buffer) < self.extent:
            raise ValueError(f"expected a flat array of at least {self.extent} elements")
        strides = [stride * buffer.strides[0] for stride in self.strides]
        return as_strided(buffer[self.offset :], self.sizes, strides)

    def memref_type(self, element_type: MemRefElementTypeInterface) -> MemRefType:
        return MemRefType(element_type, self.sizes, StridedLayoutAttr(self.strides, self.offset))


@st.composite
def layouts(draw: st.DrawFn, sizes: Sequence[int] | None = None) -> Layout:
    """Dense, permuted, padded, stepped, reversed, broadcast and self-overlapping layouts."""
    sizes = draw(shapes()) if sizes is None else tuple(sizes)
    axes = list(range(len(sizes)))
    strides, stride = [0] * len(sizes), 1
    for axis in reversed(draw(st.permutations(axes)) if draw(st.booleans()) else axes):
        strides[axis] = stride * draw(st.sampled_from([1, 1, 1, 1, 1, -1, 2, -2, 0]))
        gap = draw(st.sampled_from([0, 0, 0, 0, 1, -1]))
        stride = max((abs(strides[axis]) or stride) * sizes[axis] + gap, 1)
    reaches = [stride * max(size - 1, 0) for size, stride in zip(sizes, strides)]
    offset = draw(st.integers(0, 3)) - sum(reach for reach in reaches if reach < 0)
    extent = offset + (sum(reach for reach in reaches if reach > 0) + 1 if prod(sizes) else 0)
    return Layout(offset, sizes, tuple(strides), extent)


@st.composite
def reassociations(draw: st.DrawFn, rank: int) -> list[list[int]]:
    """Valid ways to split `rank` axes into groups of neighbours, such as `[[0, 1], [2]]`."""
    lengths = [1] if rank else []
    for _ in range(rank - 1):
        if draw(st.booleans()):
            lengths.append(0)
        lengths[-1] += 1
    return groups_of_lengths(lengths)


@dataclass(frozen=True)
class Corrupted:
    """Groups that are no reassociation. `index` is the first group that shows it."""

    groups: list[list[int]]
    index: int
    kind: str


@st.composite
def invalid_reassociations(draw: st.DrawFn, rank: int) -> Corrupted:
    """A reassociation of `rank >= 2` axes in which one is missing, repeated or out of order."""
    if rank < 2:
        raise ValueError("a reassociation needs at least 2 axes to be corrupted")
    groups = draw(reassociations(rank))
    kind = draw(st.sampled_from(["repeated", "swapped", "missing", "empty group"]))
    axis = draw(st.integers(0, rank - 1 - (kind == "swapped")))
    index = next(index for index, group in enumerate(groups) if axis in group)
    group = groups[index]
    if kind == "repeated":
        group.insert(group.index(axis), axis)
    elif kind == "swapped":
        other = draw(st.integers(axis + 1, rank - 1))
        groups = [[{axis: other, other: axis}.get(a, a) for a in part] for part in groups]
    elif kind == "missing":
        # A group that ends early is fine in itself: then the next one starts too late.
        index += axis == group[-1] and len(group) > 1 and group is not groups[-1]
        group.remove(axis)
    else:
        groups.insert(index, [])
    return Corrupted(groups, index, kind)
