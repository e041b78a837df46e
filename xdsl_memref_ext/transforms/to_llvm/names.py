"""Keeps the user's names apart from those of the C library, LLVM and our own."""

import ctypes
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from urllib.parse import quote

from xdsl_memref_ext.transforms.module_symbols import PREFIX

C_INTERFACE = "_mlir_ciface_"
_RESERVED_PREFIXES = ("llvm.", C_INTERFACE, "__", ".L", PREFIX)


@cache
def system_libraries() -> tuple[ctypes.CDLL, ...]:
    """The libraries that LLVM's output may call."""
    return tuple(map(ctypes.CDLL, ("libc.so.6", "libm.so.6", "libgcc_s.so.1")))


def _is_linkable(name: str) -> bool:
    """A linker reads what follows an `@` as a version."""
    return name.isprintable() and "@" not in name


def _escaped(name: str) -> str:
    return quote(name, errors="surrogateescape")


def c_interface_name(name: str) -> str:
    return C_INTERFACE + (name if _is_linkable(name) else _escaped(name))


def is_reserved(name: str) -> bool:
    if not name or not _is_linkable(name) or name.startswith(_RESERVED_PREFIXES):
        return True
    return address_in(system_libraries(), name) is not None


def address_in(libraries: Iterable[ctypes.CDLL], name: str) -> int | None:
    for library in libraries if name.isascii() and "\0" not in name else ():
        with suppress(AttributeError):
            return ctypes.cast(library[name], ctypes.c_void_p).value
    return None


def private_name(name: str) -> str:
    return f"{PREFIX}own.{_escaped(name)}"
