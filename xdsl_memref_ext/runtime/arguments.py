"""Turns what users pass into what an entry takes, and words its refusals."""

from math import prod
from typing import Any, cast

import numpy as np
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, type_view
from xdsl_memref_ext.layout.requirements import conforms
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.runtime.cpython import Refusal
from xdsl_memref_ext.runtime.entries import Packed
from xdsl_memref_ext.runtime.frames import known_element, scalar_bytes


def _from_dlpack(value: Any) -> Any:
    try:
        return np.from_dlpack(value, copy=False)
    except TypeError:
        return np.from_dlpack(value)  # before version 1.0, DLPack has no such option and no copies


def _shared_array(value: Any) -> Any:
    """An array on the memory of `value`."""
    if isinstance(value, np.ndarray):
        return value
    if hasattr(value, "__dlpack__") and not isinstance(value, np.generic):
        try:
            return _from_dlpack(value)
        except (BufferError, RuntimeError, TypeError, ValueError) as reason:
            raise ValueError(f"cannot share its memory through DLPack: {reason}") from None
    if not isinstance(value, np.generic):
        try:
            return np.asarray(value if hasattr(value, "__array_interface__") else memoryview(value))
        except TypeError:
            pass
    raise TypeError(f"must be an array, not {type(value).__name__}")


def adapted(kind: Attribute, value: Any) -> Any:
    """`value` itself if there is nothing to do. The text of an error continues the value's name."""
    if not isinstance(kind, AnyMemRefType):
        return value if isinstance(value, Packed) else Packed(scalar_bytes(kind, value))
    array, element = _shared_array(value), known_element(kind)
    if element.lanes is None or array.dtype != element.lanes.base:
        return array
    lanes = element.lanes.shape
    outer = array.shape[: array.ndim - len(lanes)]
    if array.shape[len(outer) :] != lanes:
        raise ValueError(f"must end with axes of sizes {lanes}, but has the shape {array.shape}")
    try:
        return np.reshape(array, (*outer, prod(lanes)), copy=False).view(element.dtype)[..., 0]
    except ValueError:
        raise ValueError("must have the lanes of each vector side by side") from None


def _layout_fault(memref: MemRefType, array: Any) -> str:
    strides = tuple(stride // array.itemsize for stride in array.strides)
    claimed = type_view(memref, View(0, array.shape, strides))
    fault = next(
        need
        for need in conforms(View(claimed.offset, array.shape, strides), claimed)
        if need.condition == 0
    )
    return f"does not fit {memref}: {fault.message.format(*fault.values)}"


def refusal(reason: Refusal, memref: Attribute, array: Any) -> Exception:
    element = known_element(memref)
    if reason == Refusal.DTYPE:
        wanted = (element.lanes or element.dtype).base
        return TypeError(f"has the dtype {array.dtype}, but {memref} needs {wanted}")
    if reason == Refusal.BYTE_ORDER:
        return TypeError(f"has the dtype '{array.dtype.str}', which is not in native byte order")
    if reason == Refusal.LAYOUT:
        return ValueError(_layout_fault(cast(MemRefType, memref), array))
    return ValueError(
        {
            Refusal.RANK: f"has rank {array.ndim}, which is not that of {memref}",
            Refusal.READ_ONLY: "is read-only, but the function may write to it",
            Refusal.ALIGNMENT: f"is not aligned for {array.dtype}",
            Refusal.STRIDE: f"has the strides {array.strides}, which are not all multiples of "
            f"its {array.itemsize}-byte elements",
            Refusal.SIZE: f"has a size of more than {MAX_EXTENT} elements",
        }[reason]
    )
