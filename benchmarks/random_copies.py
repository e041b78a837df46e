"""Random copies from a view of a dense buffer to a dense result, and their kernels."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import log2, prod
from random import Random

import numpy as np

from benchmarks.cases.case import Array, random

ELEMENTS = {
    1: ("i8", np.int8),
    2: ("i16", np.int16),
    4: ("f32", np.float32),
    8: ("f64", np.float64),
    16: ("complex<f64>", np.complex128),
}
KINDS = ["permuted", "reversed", "stepped", "mixed"]

_CACHE_LINE = 64


def _list(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Copy:
    """Takes `extents` elements from each axis of a buffer, `steps` apart, and permutes the axes."""

    itemsize: int
    extents: tuple[int, ...]
    steps: tuple[int, ...]
    permutation: tuple[int, ...]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.extents[axis] for axis in self.permutation)

    @property
    def powers_of_two(self) -> bool:
        return all(extent.bit_count() == 1 for extent in self.extents)

    def random_buffer(self) -> Array:
        shape = (extent * abs(step) for extent, step in zip(self.extents, self.steps))
        return random(*shape, dtype=ELEMENTS[self.itemsize][1])

    def view_of(self, buffer: Array) -> Array:
        slices = tuple(slice(None, None, step) for step in self.steps)
        return buffer[slices].transpose(self.permutation)

    def memcpy_bytes(self, buffer: Array) -> int:
        """The size of a memcpy that reads and writes as many cache lines in all as this copy."""
        touched = np.zeros(buffer.shape, bool)
        self.view_of(touched)[...] = True
        starts = np.arange(0, touched.size, _CACHE_LINE // self.itemsize)
        lines = np.count_nonzero(np.logical_or.reduceat(touched.ravel(), starts))
        return (int(lines) * _CACHE_LINE + prod(self.extents) * self.itemsize) // 2

    def _type(self, strides: Iterable[object] | None = None, offset: object = "?") -> str:
        layout = "" if strides is None else f", strided<[{_list(strides)}], offset: {offset}>"
        return f"memref<{'?x' * len(self.extents)}{ELEMENTS[self.itemsize][0]}{layout}>"

    def strided_kernel(self) -> str:
        """A kernel to call with `view_of(buffer)`."""
        source, dense = self._type("?" * len(self.extents)), self._type()
        return f"""
            func.func @kernel(%a: {source}, %out: {dense}) {{
              memref.copy %a, %out : {source} to {dense}
              return
            }}"""

    def view_kernel(self) -> str:
        """A kernel to call with the buffer itself."""
        axes, dense = range(len(self.extents)), self._type()
        strides = [*"?" * (len(axes) - 1), self.steps[-1]]
        offset = "?" if min(self.steps) < 0 else 0
        sliced = self._type(strides, offset)
        permuted = self._type((strides[axis] for axis in self.permutation), offset)
        starts = (f"%last{axis}" if self.steps[axis] < 0 else 0 for axis in axes)
        constants = "".join(f"%c{axis} = arith.constant {axis} : index\n" for axis in axes)
        sizes = "".join(
            f"""
              %size{axis} = memref.dim %out, %c{self.permutation.index(axis)} : {dense}
              %end{axis} = memref.dim %a, %c{axis} : {dense}
              %last{axis} = arith.subi %end{axis}, %c1 : index"""
            for axis in axes
        )
        return f"""
            func.func @kernel(%a: {dense}, %out: {dense}) {{
              {constants}{sizes}
              %s = memref.subview %a[{_list(starts)}] [{_list(f"%size{axis}" for axis in axes)}]
                  [{_list(self.steps)}] : {dense} to {sliced}
              %t = memref.transpose %s ({_list(f"d{axis}" for axis in axes)})
                  -> ({_list(f"d{axis}" for axis in self.permutation)}) : {sliced} to {permuted}
              memref.copy %t, %out : {permuted} to {dense}
              return
            }}"""


def _random_extents(random: Random, rank: int, elements: int) -> tuple[int, ...]:
    """Extents of 2 or more, long and short mixed, with a product near `elements`."""
    weights = [random.expovariate(1) for _ in range(rank)]
    doublings = random.choices(range(rank), weights, k=max(round(log2(elements)) - rank, 0))
    extents = [2 << doublings.count(axis) for axis in range(rank)]
    if random.random() < 0.5:
        return tuple(extents)
    longest = extents.index(max(extents))
    extents = [round(extent * random.uniform(0.8, 1.6)) for extent in extents]
    extents[longest] = (extents[longest] * elements // prod(extents)) | 3
    return tuple(extents)


def random_copy(random: Random, kind: str, itemsize: int, buffer_bytes: int) -> Copy:
    rank = random.randint(2, 6)
    axes = list(range(rank))
    steps, permutation = [1] * rank, list(axes)
    if kind in ("stepped", "mixed"):
        for axis in random.sample(axes, random.randint(1, 2)):
            steps[axis] = random.choice([2, 2, 3, 4])
    extents = _random_extents(random, rank, buffer_bytes // itemsize // prod(steps))
    if kind in ("reversed", "mixed"):
        for axis in random.sample(axes, random.randint(1, rank - 1)):
            steps[axis] *= -1
    while kind in ("permuted", "mixed") and permutation == axes:
        random.shuffle(permutation)
    return Copy(itemsize, extents, tuple(steps), tuple(permutation))
