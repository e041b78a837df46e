"""Reassociations: ways to split the axes `0..rank` into groups of neighbours."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import prod

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.view import Groups


def first_invalid_group(
    groups: Sequence[Sequence[int | None]], rank: int, *, allow_empty: bool = False
) -> int | None:
    """The index of the first group that keeps `groups` from listing `0..rank` in order.

    If axes are only missing at the end, that is the last group. `None` stands for an entry that
    is no axis at all. No groups is valid: it turns unit axes into rank 0.
    """
    start = 0
    for index, group in enumerate(groups):
        end = start + len(group)
        if end > rank or list(group) != list(range(start, end)) or not (group or allow_empty):
            return index
        start = end
    return len(groups) - 1 if groups and start != rank else None


def groups_of_lengths(lengths: Sequence[int]) -> list[list[int]]:
    return [list(range(start, end)) for start, end in pairwise(accumulate(lengths, initial=0))]


def compose(fine: Groups, coarse: Groups) -> list[list[int]]:
    """The groups of axes that come of grouping them by `fine`, and the results by `coarse`."""
    return [[axis for index in group for axis in fine[index]] for group in coarse]


def coarsening(fine: Groups, coarse: Groups) -> list[list[int]] | None:
    """What to `compose` with `fine` to get `coarse`, if each of its groups lies in one of those."""
    groups = [[i for i, part in enumerate(fine) if part[0] in whole] for whole in coarse]
    return groups if compose(fine, groups) == [list(group) for group in coarse] else None


def matching_groups(
    old: Sequence[Num], new: Sequence[Num]
) -> tuple[list[list[int]], list[list[int]]]:
    """The finest groups of two shapes that pair up with provably equal element counts.

    The last pair takes what is left, whatever its counts. Neither shape may have rank 0.
    """
    cuts = [(0, 0)]
    for old_end in range(1, len(old)):
        old_start, new_start = cuts[-1]
        count = prod(old[old_start:old_end])
        for new_end in range(new_start + 1, len(new)):
            if count != 0 and count == prod(new[new_start:new_end]):
                if (old[old_end] == 1) == (new[new_end] == 1) or count != 1:
                    cuts.append((old_end, new_end))
                break
    cuts.append((len(old), len(new)))
    return (
        [list(range(start[0], end[0])) for start, end in pairwise(cuts)],
        [list(range(start[1], end[1])) for start, end in pairwise(cuts)],
    )
