"""Whether a view is contiguous, and whether it reaches an element twice."""

from math import gcd
from typing import Any, cast

import numpy as np

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, interval
from xdsl_memref_ext.layout.requirements import is_dense
from xdsl_memref_ext.layout.view import View, drop_axes, permute
from xdsl_memref_ext.transforms.listing import addresses

MAX_LISTED = 2**20
"""The most elements of a view that are visited one by one."""


def _clears(stride: Num, inner: View) -> bool:
    """Whether a step of `stride` is proved to go past all of `inner`."""
    low, high = inner.span()
    return fn.lt(high - low, fn.absolute(stride)) == 1


def _is_packed(view: View) -> bool:
    """Whether some order and direction of the axes makes the view dense."""
    axes = list(zip(view.sizes, view.strides))
    reach: Num = 1
    while axis := next((axis for axis in axes if axis[1] in (reach, -reach)), None):
        axes.remove(axis)
        reach *= axis[0]
    return not axes


def overlaps(view: View) -> bool | None:
    """None if that depends on values at run time, or is too costly to tell."""
    view = drop_axes(view, [axis for axis, size in enumerate(view.sizes) if size == 1])
    if view.is_empty == 1 or _is_packed(view):
        return False
    view = permute(
        view, sorted(range(view.rank), key=lambda k: interval(fn.absolute(view.strides[k])))
    )
    if all(_clears(view.strides[k], permute(view, range(k))) for k in range(view.rank)):
        return False
    if not all(isinstance(number, int) for number in (*view.sizes, *view.strides)):
        return None
    sizes, strides = cast(Any, view.sizes), [abs(cast(int, stride)) for stride in view.strides]
    low, high = cast(Any, view.span())
    if 0 in strides or cast(int, view.count) > high - low + 1:
        return True
    for outer in range(view.rank):
        for inner in range(outer):
            common = gcd(strides[inner], strides[outer])
            if strides[outer] // common < sizes[inner] and strides[inner] // common < sizes[outer]:
                return True
    if cast(int, view.count) > MAX_LISTED or high - low >= 2**62:
        return None
    listed = addresses(View(0, view.sizes, view.strides), [np.arange(size) for size in sizes])
    return len(np.unique(listed)) < len(listed)


def coverage(view: View) -> str:
    if view.is_empty == 1:
        return "empty"
    if (dense := is_dense(view)) == 1:
        return "contiguous"
    order = "not contiguous" if dense == 0 else "may be contiguous"
    overlap = {True: "overlaps itself", False: "no overlap", None: "may overlap itself"}
    return f"{order}, {overlap[overlaps(view)]}"
