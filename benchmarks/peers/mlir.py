"""A kernel compiled by MLIR 22 and clang, called through its C interface."""

import ctypes
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from benchmarks.cases.case import Array

_LOWER = [
    "mlir-opt-22",
    "--convert-linalg-to-loops",
    "--canonicalize",
    "--memref-expand",
    "--expand-strided-metadata",
    "--lower-affine",
    "--loop-invariant-code-motion",
    "--cse",
    "--convert-scf-to-cf",
    "--llvm-request-c-wrappers",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
]
_TRANSLATE = ["mlir-translate-22", "--mlir-to-llvmir"]
_COMPILE = ["clang-22", "-O3", "-march=native", "-shared", "-fPIC", "-w", "-x", "ir", "-"]

_MEMREF_COPY = re.compile(r"memref\.copy (%\w+), (%\w+)\s+: (.+) to (.+)")


def versions() -> str:
    def version(tool: str) -> str:
        numbers = re.findall(r"version (\S+)", _pipe([tool, "--version"], ""))
        return f"{tool} {numbers[0]}"

    tools = _LOWER[0], _COMPILE[0]
    return ", ".join(version(tool) if shutil.which(tool) else f"no {tool}" for tool in tools)


def variants(text: str) -> list[str]:
    """The kernel as written and, if it has a `memref.copy`, with `linalg.copy` in its place."""
    rewritten = _MEMREF_COPY.sub(r"linalg.copy ins(\1 : \3) outs(\2 : \4)", text)
    return [text] if rewritten == text else [text, rewritten]


def _words(*values: int) -> ctypes.Array[ctypes.c_int64]:
    return (ctypes.c_int64 * len(values))(*values)


def _descriptor(array: Array, unranked: bool) -> object:
    strides = (stride // array.itemsize for stride in array.strides)
    ranked = _words(array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides)
    if not unranked:
        return ranked
    # One allocation holds the unranked descriptor and, after it, the ranked one.
    both = _words(array.ndim, 0, *ranked)
    both[1] = ctypes.addressof(both) + 16
    return both


@dataclass(frozen=True)
class Kernel:
    function: Callable[..., None]
    unranked: list[bool]

    def bind(self, *arguments: Array) -> Callable[[], None]:
        """A call with its descriptors built, so that building them is not timed."""
        return partial(self.function, *map(_descriptor, arguments, self.unranked))


def _pipe(command: list[str], text: str) -> str:
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@cache
def compile_kernel(text: str) -> Kernel:
    libraries = Path(shutil.which(_LOWER[0]) or "").resolve().parent.parent / "lib"
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lmlir_c_runner_utils"]
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/kernel.so"
        _pipe([*_COMPILE, *link, "-o", path], _pipe(_TRANSLATE, _pipe(_LOWER, text)))
        function = ctypes.CDLL(path)["_mlir_ciface_kernel"]
    function.restype = None
    parameters = text.partition("@kernel(")[2].partition("{")[0].split("%")[1:]
    return Kernel(function, ["memref<*" in parameter for parameter in parameters])
