"""What a benchmark needs to know about a kernel."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]
Function = Callable[..., object]

KERNELS = Path(__file__).parent.parent / "kernels"

_generator = np.random.default_rng(0)


def random(*shape: int, dtype: DTypeLike = np.float32) -> Array:
    """Floats between -0.5 and 0.5, or integers over their whole range."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        return random(*shape, 2, dtype=np.finfo(dtype).dtype).view(dtype).reshape(shape)
    if dtype.kind == "f":
        values = _generator.random(shape, dtype)
        values -= 0.5
        return values
    limits = np.iinfo(dtype)
    return _generator.integers(limits.min, limits.max, shape, dtype, endpoint=True)


@dataclass(frozen=True)
class Case:
    """A file in `folder` with its arguments. Every form of the kernel writes the last one."""

    kernel: str
    arguments: Callable[[int], list[Array]]
    """For a side n, arguments of which the largest has about n² elements."""
    numpy: Function
    """The fast way to write the kernel in NumPy."""
    in_order: Function | None = None
    """The kernel in the written order of operations, where `numpy` rounds differently."""
    layout: str = ""
    folder: Path = KERNELS

    @property
    def name(self) -> str:
        return f"{self.kernel}/{self.layout}" if self.layout else self.kernel

    @property
    def path(self) -> Path:
        return self.folder / f"{self.kernel}.mlir"

    def expected(self, arguments: list[Array]) -> Array:
        return result_of(self.in_order or self.numpy, arguments)


def result_of(function: Function, arguments: list[Array]) -> Array:
    """What `function` leaves in the last argument, which is then put back as it was."""
    written = arguments[-1]
    before = written.copy(order="K")
    try:
        function(*arguments)
        return written.copy(order="K")
    finally:
        written[...] = before


def _bytes(array: Array) -> Array:
    return np.ascontiguousarray(array).view(np.uint8)


def same_bits(a: Array, b: Array) -> bool:
    return a.shape == b.shape and np.array_equal(_bytes(a), _bytes(b))


def bytes_moved(arguments: list[Array]) -> int:
    """The size of the memcpy that a kernel is held against: its largest argument."""
    return max(argument.nbytes for argument in arguments)
