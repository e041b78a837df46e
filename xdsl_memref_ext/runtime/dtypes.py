"""The NumPy types that stand for MLIR's."""

from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ComplexType, IndexType, IntegerType, Signedness, VectorType
from xdsl.ir import Attribute

from xdsl_memref_ext.dialects.memref_types import element_bytes

_SIGN_KINDS = {Signedness.SIGNLESS: "iu", Signedness.SIGNED: "i", Signedness.UNSIGNED: "u"}


@dataclass(frozen=True)
class Element:
    """Arrays of `dtype` hold this type. So do those of its size and any of the NumPy `kinds`.

    A vector is an opaque item of `lanes`, which users see as more axes.
    """

    dtype: np.dtype[Any]
    kinds: str
    lanes: np.dtype[Any] | None = None


@lru_cache(maxsize=256)
def element_of(element: Attribute) -> Element | None:
    size = 8 if element.name == "llvm.ptr" else element_bytes(element)
    if size is None or element.name == "memref":
        return None
    kinds = "V"
    if isinstance(element, IntegerType) and size <= 8:
        kinds = "b" if element.bitwidth == 1 else _SIGN_KINDS[element.signedness.data]
    elif isinstance(element, IndexType) or element.name == "llvm.ptr":
        kinds = "iu"
    elif element.name in ("f16", "f32", "f64"):
        kinds = "f"
    elif isinstance(element, ComplexType) and element.element_type.name in ("f32", "f64"):
        kinds = "c"
    elif element.name == "bf16":
        known = find_spec("ml_dtypes")
        return Element(np.dtype(import_module("ml_dtypes").bfloat16 if known else "u2"), "Vu")
    elif isinstance(element, VectorType) and (lane := element_of(element.element_type)):
        lanes = np.dtype((lane.dtype, element.get_shape()))
        if lanes.itemsize == size:
            return Element(np.dtype(f"V{size}"), "V", lanes)
    return Element(np.dtype(f"{kinds[0]}{size}"), kinds)


def integer_range(kind: Attribute) -> range | None:
    """The Python integers that a parameter of this type takes."""
    if isinstance(kind, IndexType):
        return range(-(2**63), 2**63)
    if not isinstance(kind, IntegerType):
        return range(2**64) if kind.name == "llvm.ptr" else None
    if kind.bitwidth == 1 or kind.signedness.data == Signedness.UNSIGNED:
        return range(2**kind.bitwidth)
    return range(-(2 ** (kind.bitwidth - 1)), 2 ** (kind.bitwidth - 1))
