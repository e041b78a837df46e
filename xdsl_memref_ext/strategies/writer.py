"""Writes a program's text, and does the same with NumPy as it goes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from math import prod
from typing import Any

import numpy as np
from hypothesis import strategies as st
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    MemRefElementTypeInterface,
    MemRefType,
    UnrankedMemRefType,
)

from xdsl_memref_ext.strategies.layouts import Layout
from xdsl_memref_ext.strategies.program import GUARD, Buffer, Program

Entry = int | str
"""A static number, or the name of an index value."""

_HASH_MODULUS = 2**40


@dataclass(frozen=True)
class Value:
    """A memref. `base` is the flat array from its base pointer on, if that is known."""

    name: str
    type: MemRefType
    array: np.ndarray
    base: np.ndarray | None

    @property
    def typed(self) -> str:
        return f"{self.name} : {self.type}"

    @property
    def offset(self) -> int | None:
        if self.base is None or not self.array.size:
            return None
        return (self.array.ctypes.data - self.base.ctypes.data) // self.array.itemsize

    @property
    def strides(self) -> list[int]:
        return [stride // self.array.itemsize for stride in self.array.strides]


def static(entries: Iterable[Entry]) -> list[int]:
    return [entry if isinstance(entry, int) else DYNAMIC_INDEX for entry in entries]


def listed(entries: Iterable[object]) -> str:
    return f"[{', '.join(map(str, entries))}]"


def indented(lines: Iterable[str]) -> Iterator[str]:
    depth = 1
    for line in lines:
        depth -= line.startswith("}")
        yield "  " * depth + line
        depth += line.endswith("{")


def dense_layout(sizes: Sequence[int]) -> Layout:
    strides = tuple(prod(sizes[axis + 1 :]) for axis in range(len(sizes)))
    return Layout(0, tuple(sizes), strides, prod(sizes))


class Writer:
    def __init__(
        self, draw: st.DrawFn, element: MemRefElementTypeInterface, dtype: type[np.generic]
    ) -> None:
        self.draw, self.element, self.dtype = draw, element, dtype
        self.unranked = UnrankedMemRefType.from_type(element)
        self.lines: list[str] = []
        self.epilogue: list[str] = []
        self.declarations: list[str] = []
        self._names = count()
        self._buffers: dict[str, tuple[Buffer, np.ndarray]] = {}
        self._numbers: list[tuple[str, bool, int, int]] = []
        self._result, self._expected_result = self.constant(0), 0

    def pick[T](self, *options: T) -> T:
        """One of `options`. It shrinks to the first."""
        return options[self.draw(st.integers(0, len(options) - 1))]

    def integer(self, low: int, high: int) -> int:
        return self.draw(st.integers(low, high))

    def flag(self) -> bool:
        return self.draw(st.booleans())

    def name(self, prefix: str = "%v") -> str:
        return f"{prefix}{next(self._names)}"

    def define(self, text: str) -> str:
        self.lines.append(f"{(name := self.name())} = {text}")
        return name

    def derive(self, source: Value, text: str, result: MemRefType, array: np.ndarray) -> Value:
        return replace(source, name=self.define(text), type=result, array=array)

    def constant(self, number: int) -> str:
        return self.define(f"arith.constant {number} : index")

    def scalar(self, number: int) -> str:
        return self.define(f"arith.constant {self.dtype(number).item()} : {self.element}")

    def index(self, good: int, bad: int | None = None) -> str:
        """A constant or an argument. It is `bad` in the program that has the violation."""
        name = self.name("%n")
        self._numbers.append((name, self.flag(), good, good if bad is None else bad))
        return name

    def entries(self, numbers: Iterable[int]) -> list[Entry]:
        """Each of `numbers`, static or not."""
        return [
            self.index(number) if self.pick(False, False, True) else number for number in numbers
        ]

    def blur(self, numbers: Iterable[int]) -> list[int]:
        """`numbers` for a type, with some of them dynamic."""
        return [DYNAMIC_INDEX if self.flag() else number for number in numbers]

    def argument(self, memref: MemRefType, layout: Layout, *, as_bytes: bool = False) -> Value:
        start = 37 * len(self._buffers)
        memory = (np.arange(start, start + layout.extent + 2 * GUARD) % 1021).astype(self.dtype)
        name, live = self.name("%arg"), memory.copy()
        self._buffers[f"{name}: {memref}"] = Buffer(memory, layout, as_bytes), live
        flat = live[GUARD:-GUARD]
        is_dense = layout == dense_layout(layout.sizes)
        return Value(name, memref, layout.view(flat), flat if is_dense else None)

    def dense_argument(self, sizes: Sequence[int]) -> Value:
        return self.argument(MemRefType(self.element, self.blur(sizes)), dense_layout(sizes))

    def observe(self, index: str, expected: Any) -> None:
        """Mix an index value that is not negative into the function's result."""
        scaled = self.define(f"arith.muli {self._result}, {self.constant(31)} : index")
        total = self.define(f"arith.addi {scaled}, {index} : index")
        self._result = self.define(
            f"arith.andi {total}, {self.constant(_HASH_MODULUS - 1)} : index"
        )
        self._expected_result = (self._expected_result * 31 + int(expected)) % _HASH_MODULUS

    def finish(self, violation: str | None = None) -> Program:
        parameters, numbers, constants = list(self._buffers), [], []
        for name, is_argument, good, bad in self._numbers:
            number = bad if violation else good
            if is_argument:
                parameters.append(f"{name}: index")
                numbers.append(number)
            else:
                constants.append(f"{name} = arith.constant {number} : index")
        body = indented([*constants, *self.lines, *self.epilogue, f"return {self._result} : index"])
        header = f"func.func @main({', '.join(parameters)}) -> index {{"
        buffers, memories = zip(*self._buffers.values())
        return Program(
            "\n".join([*self.declarations, header, *body, "}\n"]),
            buffers,
            tuple(numbers),
            self._expected_result,
            memories,
            violation,
            self.finish() if violation else None,
        )
