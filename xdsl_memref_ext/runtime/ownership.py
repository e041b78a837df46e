"""Arrays over the buffers of a call, each with the owner that keeps its memory alive."""

import ctypes
import weakref
from collections.abc import Sequence
from typing import Any

from xdsl_memref_ext.runtime.frames import NativeMemRef, words_at
from xdsl_memref_ext.transforms.to_llvm import buffers
from xdsl_memref_ext.transforms.to_llvm.buffers import Kind

_free = ctypes.CDLL(None).free
_free.argtypes, _free.restype = [ctypes.c_void_p], None


class _Allocation:
    def __init__(self, pointer: int) -> None:
        weakref.finalize(self, _free, pointer).atexit = False


def object_at(address: int) -> Any:
    return ctypes.cast(address, ctypes.py_object).value


def record_of(memref: NativeMemRef) -> Any:
    return words_at(memref.allocated % buffers.GENERATION)


def kind_of(memref: NativeMemRef) -> Kind:
    return Kind(record_of(memref)[buffers.KIND]) if memref.allocated < 0 else Kind.FOREIGN


def lasting_array(memref: NativeMemRef, code: object) -> Any:
    """An array over a buffer that outlives the call. `code` keeps globals alive."""
    kind = kind_of(memref)
    if kind != Kind.ARGUMENT:
        return memref.array(code, writable=kind != Kind.CONSTANT)
    argument = object_at(record_of(memref)[buffers.OWNER])
    return memref.array(argument, writable=argument.flags.writeable)


def take_results(values: Sequence[Any], code: object) -> list[Any]:
    """Returned allocations pass to Python, which frees each when its last array goes."""
    owners: dict[int, _Allocation] = {}

    def take(memref: NativeMemRef) -> Any:
        if kind_of(memref) != Kind.HEAP:
            return lasting_array(memref, code)
        if memref.allocated not in owners:
            record = record_of(memref)
            owners[memref.allocated] = _Allocation(record[buffers.POINTER_FOR_C])
            record[buffers.POINTER_FOR_C] = 0
        return memref.array(owners[memref.allocated], writable=True)

    return [take(value) if isinstance(value, NativeMemRef) else value for value in values]
