"""A generated program, NumPy's answer to it, and ways to hold native code to that answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

import xdsl_memref_ext as ext
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.strategies.layouts import Layout

GUARD = 16
"""How many elements lie on each side of each buffer, where nothing may write."""


@dataclass(frozen=True)
class Buffer:
    """An array argument: a view of `memory`, which has guards at both ends."""

    memory: np.ndarray
    layout: Layout
    as_bytes: bool = False

    def argument(self, memory: np.ndarray) -> np.ndarray:
        view = self.layout.view(memory[GUARD:])
        return view.view(np.int8) if self.as_bytes else view


@dataclass(frozen=True, repr=False)
class Program:
    """`text` has a function `@main`, which takes `buffers` and then `numbers`.

    It returns `expected_result`, and leaves `expected_memory` in the buffers. If `violation`
    names a broken rule, it raises `RuntimeCheckError` instead, and `repaired` is the same program
    with good numbers.
    """

    text: str
    buffers: tuple[Buffer, ...]
    numbers: tuple[int, ...]
    expected_result: int
    expected_memory: tuple[np.ndarray, ...]
    violation: str | None = None
    repaired: Program | None = field(default=None, compare=False)

    def __repr__(self) -> str:
        layouts = [buffer.layout for buffer in self.buffers]
        return f"Program({self.violation=}, {layouts=}, {self.numbers=})\n{self.text}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """Hypothesis would otherwise print each field of the dataclass."""
        printer.text(repr(self))

    def module(self) -> ModuleOp:
        return ext.parse(self.text)

    def check(self, module: ModuleOp | None = None, **jit_options: Any) -> None:
        """Compile and run `module`, by default this program, and assert that NumPy agrees."""
        main = ext.jit(module or self.text, **jit_options).main
        memories = [buffer.memory.copy() for buffer in self.buffers]
        arrays = [buffer.argument(memory) for buffer, memory in zip(self.buffers, memories)]
        try:
            result = main(*arrays, *self.numbers)
        except ext.RuntimeCheckError as error:
            if self.violation is None:
                raise AssertionError(f"a valid program raised: {error}") from error
            for buffer, memory in zip(self.buffers, memories):
                for guard in (slice(GUARD), slice(-GUARD, None)):
                    np.testing.assert_array_equal(memory[guard], buffer.memory[guard], "a guard")
            return
        if self.violation is not None:
            raise AssertionError(f"no RuntimeCheckError for the violation '{self.violation}'")
        for index, (memory, expected) in enumerate(zip(memories, self.expected_memory)):
            np.testing.assert_array_equal(memory, expected, f"the memory of argument {index}")
        np.testing.assert_equal(result, self.expected_result, "the result")


def check_pass(program: Program, *passes: ModulePass | Callable[[ModuleOp], object]) -> ModuleOp:
    """Assert that the IR verifies after each of `passes`, and that it still gives NumPy's answer.

    A pass is a `ModulePass`, or a function that changes a module. Returns the changed module.
    """
    ctx = ext.make_context()
    module = ext.parse(program.text, ctx=ctx)
    for step in passes:
        if isinstance(step, ModulePass):
            step.apply(ctx, module)
        else:
            step(module)
        try:
            verify_module(module)
        except ext.CompileError as error:
            raise AssertionError(f"the IR does not verify after {step}: {error}") from error
    program.check(module)
    return module
