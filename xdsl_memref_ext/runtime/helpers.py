"""The helpers of MLIR's runner libraries. They write to `sys.stdout`, in MLIR's formats."""

import ctypes
import math
import re
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects.builtin import MemRefType

from xdsl_memref_ext.runtime.frames import NativeMemRef

_ELEMENT = r"(F16|BF16|F32|F64|I8|I16|I32|I64|Ind|C32|C64|Vector4x4xf32)"
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-6, 1e-12


def _write(text: str) -> None:
    sys.stdout.write(text)


def _real(number: float) -> str:
    return "-nan" if math.isnan(number) and math.copysign(1, number) < 0 else f"{number:g}"


def _half(bits: int | float, name: str) -> str:
    if isinstance(bits, float):
        return _real(bits)
    word = np.uint32(bits % 2**16)
    return _real(
        float(np.uint16(word).view(np.float16) if name == "f16" else (word << 16).view(np.float32))
    )


def _item(value: Any, element: str) -> str:
    if isinstance(value, list):
        return "(" + ", ".join(_item(lane, element) for lane in value) + ")"
    if isinstance(value, complex):
        return f"({_real(value.real)},{_real(value.imag)})"
    if isinstance(value, float) or element == "bf16":
        return _half(value, element)
    # C++ prints an 8-bit integer as a character.
    return chr(value % 256) if element == "i8" else str(int(value))


def _nested(items: Any, depth: int, rank: int, element: str) -> str:
    if depth == rank:
        return _item(items, element)
    separator = ", " + "\n" * (depth + 1 < rank) + " " * (depth + 1)
    return "[" + separator.join(_nested(item, depth + 1, rank, element) for item in items) + "]"


def _header(memref: NativeMemRef) -> str:
    view, kind = memref.view, "Memref" if isinstance(memref.type, MemRefType) else "Unranked Memref"
    layout = f"offset = {view.offset} sizes = {list(view.sizes)} strides = {list(view.strides)}"
    return f"{kind} base@ = {memref.aligned:#x} rank = {view.rank} {layout}"


def _print_memref(memref: NativeMemRef) -> None:
    rank = memref.view.rank
    data = _nested(memref.array().tolist(), 0, rank, str(memref.type.element_type))
    _write(f"{_header(memref)} data = \n{data if rank else f'[{data}]'}\n")


def _count_differences(actual: NativeMemRef, expected: NativeMemRef) -> int:
    left, right = actual.array(), expected.array()
    if left.shape != right.shape:
        return -1
    if left.dtype.kind not in "fc":
        return int(np.count_nonzero(left != right))
    close = np.isclose(left, right, _RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE) & np.isfinite(left)
    return int(np.count_nonzero(~close))


_HELPERS: dict[str, Callable[..., Any]] = {
    rf"printMemref(\dd)?{_ELEMENT}|print_memref_(\dd_)?([if]\d+|vector_4x4xf32)": _print_memref,
    rf"printMemrefShape{_ELEMENT}": lambda memref: _write(_header(memref) + "\n"),
    rf"verifyMemRef{_ELEMENT}": _count_differences,
    "printI64|print_i32|print_i64": lambda number: _write(str(int(number))),
    "printU64": lambda number: _write(str(number % 2**64)),
    "printF32|printF64|print_f32|print_f64": lambda number: _write(_real(number)),
    "printF16": lambda bits: _write(_half(bits, "f16")),
    "printBF16": lambda bits: _write(_half(bits, "bf16")),
    "printString": lambda text: _write(ctypes.string_at(text).decode(errors="replace")),
    "printOpen|print_open": lambda: _write("( "),
    "printClose|print_close": lambda: _write(" )"),
    "printComma|print_comma": lambda: _write(", "),
    "printNewline|print_newline": lambda: _write("\n"),
    "printFlops|print_flops": lambda flops: print(f"{flops / 1e9:f} GFLOPS", file=sys.stderr),
    "rtclock": time.time,
    "nanoTime": time.time_ns,
}


def runner_helper(name: str) -> Callable[..., Any] | None:
    return next((helper for names, helper in _HELPERS.items() if re.fullmatch(names, name)), None)
