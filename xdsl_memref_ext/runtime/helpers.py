"""The helpers of MLIR's runner libraries. They write to `sys.stdout`, in MLIR's formats."""

import ctypes
import math
import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from xdsl.dialects.builtin import FunctionType, MemRefType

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
    if element == "index":
        return str(value % 2**64)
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


def _print_string(address: int) -> None:
    _write(ctypes.string_at(address).decode(errors="replace"))


def _print_flops(flops: float) -> None:
    print(f"{flops / 1e9:f} GFLOPS", file=sys.stderr)


@dataclass(frozen=True)
class Helper:
    """`inputs` and `outputs` hold a key of `_TYPES` for each value."""

    function: Callable[..., Any]
    inputs: str = ""
    outputs: str = ""

    def fits(self, signature: FunctionType) -> bool:
        sides = (self.inputs.split(), signature.inputs), (self.outputs.split(), signature.outputs)
        return all(
            len(words) == len(types)
            and all(re.fullmatch(_TYPES[word], kind.name) for word, kind in zip(words, types))
            for words, types in sides
        )

    def __str__(self) -> str:
        return f"({self.inputs.replace(' ', ', ')}) -> ({self.outputs})"


_TYPES = {
    "memref": "(unranked_)?memref",
    "integer": "integer_type|index",
    "float": "b?f(16|32|64)",
    "number": "integer_type|b?f16",
    "!llvm.ptr": "llvm.ptr",
}
_HELPERS = {
    rf"printMemref(\dd)?{_ELEMENT}": Helper(_print_memref, "memref"),
    r"print_memref_(\dd_)?([if]\d+|vector_4x4xf32)": Helper(_print_memref, "memref"),
    rf"printMemrefShape{_ELEMENT}": Helper(lambda memref: _write(_header(memref) + "\n"), "memref"),
    rf"verifyMemRef{_ELEMENT}": Helper(_count_differences, "memref memref", "integer"),
    "printI64|print_i32|print_i64": Helper(lambda number: _write(str(int(number))), "integer"),
    "printU64": Helper(lambda number: _write(str(number % 2**64)), "integer"),
    "printF32|printF64|print_f32|print_f64": Helper(lambda number: _write(_real(number)), "float"),
    "printF16": Helper(lambda bits: _write(_half(bits, "f16")), "number"),
    "printBF16": Helper(lambda bits: _write(_half(bits, "bf16")), "number"),
    "printString": Helper(_print_string, "!llvm.ptr"),
    "printOpen|print_open": Helper(lambda: _write("( ")),
    "printClose|print_close": Helper(lambda: _write(" )")),
    "printComma|print_comma": Helper(lambda: _write(", ")),
    "printNewline|print_newline": Helper(lambda: _write("\n")),
    "printFlops|print_flops": Helper(_print_flops, "float"),
    "rtclock": Helper(time.time, outputs="float"),
    "nanoTime": Helper(time.time_ns, outputs="integer"),
}


def runner_helper(name: str) -> Helper | None:
    return next((helper for names, helper in _HELPERS.items() if re.fullmatch(names, name)), None)
