"""Keeps the user's names apart from those of the C library, LLVM and our own."""

import ctypes
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from urllib.parse import quote

from xdsl_memref_ext.transforms.module_symbols import PREFIX

_RESERVED_PREFIXES = ("llvm.", "_mlir_ciface_", "__", ".L", "\x01", PREFIX)


@cache
def system_libraries() -> tuple[ctypes.CDLL, ...]:
    """The libraries that LLVM's output may call."""
    return tuple(map(ctypes.CDLL, ("libc.so.6", "libm.so.6", "libgcc_s.so.1")))


def is_reserved(name: str) -> bool:
    if not name or "\0" in name or name.startswith(_RESERVED_PREFIXES):
        return True
    return address_in(system_libraries(), name) is not None


def address_in(libraries: Iterable[ctypes.CDLL], name: str) -> int | None:
    for library in libraries if name.isascii() and "\0" not in name else ():
        with suppress(AttributeError):
            return ctypes.cast(library[name], ctypes.c_void_p).value
    return None


def private_name(name: str) -> str:
    return f"{PREFIX}own." + quote(name, errors="surrogateescape")
