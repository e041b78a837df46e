"""Values on their way between native code and Python, side by side in memory."""

import ctypes
import numbers
import operator
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, cast

import numpy as np
from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType, i1
from xdsl.ir import Attribute, SSAValue

from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, element_bytes
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.runtime.dtypes import Element, element_of, integer_range
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    ALIGNED,
    ALLOCATED,
    OFFSET,
    Lowered,
    load_value,
    store_value,
)

_WORDS = ctypes.POINTER(ctypes.c_int64)


def words_at(address: int) -> Any:
    return ctypes.cast(address, _WORDS)


def can_cross(kind: Attribute) -> bool:
    return element_of(kind.element_type if isinstance(kind, AnyMemRefType) else kind) is not None


def known_element(kind: Attribute) -> Element:
    element = element_of(kind.element_type if isinstance(kind, AnyMemRefType) else kind)
    assert element is not None
    return element


class _Memory:
    """The base of an array over native memory."""

    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__, self.owner = interface, owner


@dataclass(frozen=True)
class NativeMemRef:
    """A descriptor that was read from memory."""

    type: AnyMemRefType
    allocated: int
    aligned: int
    view: Any

    def items(self, owner: object = None, *, writable: bool = False) -> Any:
        """An array of opaque elements."""
        size = known_element(self.type).dtype.itemsize
        interface = {
            "version": 3,
            "typestr": f"|V{size}",
            "shape": self.view.sizes,
            "strides": tuple(
                stride * size if extent > 1 and 0 not in self.view.sizes else size
                for extent, stride in zip(self.view.sizes, self.view.strides)
            ),
            "data": ((self.aligned + self.view.offset * size) % 2**64 or size, not writable),
        }
        return np.asarray(_Memory(interface, owner))

    def array(self, owner: object = None, *, writable: bool = False) -> Any:
        items, element = self.items(owner, writable=writable), known_element(self.type)
        if element.lanes is None:
            return items.view(element.dtype)
        return items[..., None].view(element.lanes.base).reshape(items.shape + element.lanes.shape)


def scalar_bytes(kind: Attribute, value: Any) -> bytes:
    """Raises TypeError or ValueError, whose text continues the value's name."""
    element = known_element(kind)
    if (allowed := integer_range(kind)) is not None:
        same_bits = isinstance(value, np.generic) and value.dtype.kind in element.kinds
        if same_bits and value.itemsize == element.dtype.itemsize:
            return value.tobytes()
        if not hasattr(value, "__index__") or np.ndim(value) or np.asarray(value).dtype.kind == "f":
            raise TypeError(f"must be an integer, not {type(value).__name__}")
        if (number := operator.index(cast(Any, value))) not in allowed:
            raise ValueError(
                f"is {number}, outside the range {allowed[0]}..{allowed[-1]} of {kind}"
            )
        return number.to_bytes(element.dtype.itemsize, "little", signed=number < 0)
    if element.lanes is not None:
        if np.shape(value) != element.lanes.shape:
            raise ValueError(f"must have the shape {element.lanes.shape} of {kind}")
        lane_type = cast(Any, kind).element_type
        return b"".join(scalar_bytes(lane_type, lane) for lane in np.ravel(value).tolist())
    if element.kinds == "V":
        value = value.tobytes() if isinstance(value, np.void) else value
        if not isinstance(value, bytes) or len(value) != element.dtype.itemsize:
            raise TypeError(f"must be the {element.dtype.itemsize} bytes of a {kind}")
        return value
    is_complex = element.kinds == "c"
    if isinstance(value, np.generic | np.ndarray) and not np.ndim(value):
        value = value.item()
    if not isinstance(value, numbers.Complex if is_complex else numbers.Real):
        raise TypeError(
            f"must be a {'complex' if is_complex else 'real'} number, not {type(value).__name__}"
        )
    if element.dtype.kind == "u":
        raise TypeError("is a bf16, which needs the package ml_dtypes")
    convert = complex if is_complex else float
    try:
        with np.errstate(over="ignore"):
            return np.array(convert(cast(Any, value)), element.dtype).tobytes()
    except OverflowError:
        raise ValueError(f"is outside the range of {kind}") from None


def _read(kind: Attribute, address: int) -> Any:
    if isinstance(kind, AnyMemRefType):
        words = words_at(address)
        if isinstance(kind, MemRefType):
            rank = kind.get_num_dims()
        else:
            rank, words = words[0], words_at(words[1])
        view = View.from_fields(words[OFFSET : OFFSET + 1 + 2 * rank])
        return NativeMemRef(kind, words[ALLOCATED], words[ALIGNED], view)
    element = known_element(kind)
    data = ctypes.string_at(address, element.dtype.itemsize)
    if (allowed := integer_range(kind)) is not None:
        above_lowest = int.from_bytes(data, "little") - allowed.start
        number = allowed.start + above_lowest % (allowed.stop - allowed.start)
        return bool(number) if kind == i1 else number
    (value,) = np.frombuffer(data, element.lanes or element.dtype)
    if element.dtype.kind == "u":  # a bf16 without ml_dtypes, which is the top half of an f32
        value = (np.uint32(value) << 16).view(np.float32)
    return value.copy() if element.lanes else value.item()


class Frame:
    def __init__(self, types: Sequence[Attribute]) -> None:
        self.types = types
        sizes = (
            2 * WORD if isinstance(t, UnrankedMemRefType) else element_bytes(t) or WORD
            for t in types
        )
        *self.offsets, self.size = accumulate(sizes, initial=0)

    def emit_store(self, emit: PointerEmitter, memory: SSAValue, values: Sequence[Lowered]) -> None:
        for offset, value in zip(self.offsets, values):
            store_value(emit, value, emit.at(memory, offset), 1)

    def emit_load(self, emit: PointerEmitter, memory: SSAValue, first: int) -> list[Lowered]:
        places = list(zip(self.types, self.offsets))[first:]
        return [load_value(emit, kind, emit.at(memory, offset), 1) for kind, offset in places]

    def read(self, address: int, count: int | None = None) -> list[Any]:
        return [
            _read(kind, address + offset) for kind, offset in zip(self.types[:count], self.offsets)
        ]
