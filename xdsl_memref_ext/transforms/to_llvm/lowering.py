"""What the patterns of `memref-ext-to-llvm` share while they lower one function."""

from collections.abc import Callable, Collection, Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, cast

from xdsl.dialects.builtin import FunctionType, IntegerAttr
from xdsl.ir import Operation, Region, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects.memref_types import element_bytes, ranked_type
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.requirements import Requirement
from xdsl_memref_ext.transforms.checks.check_op import emit_check, subject_of
from xdsl_memref_ext.transforms.llvm_types import llvm_type
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter
from xdsl_memref_ext.transforms.to_llvm.descriptors import Descriptor, Lowered, Ranked


@dataclass
class Program:
    """The module, and the decisions that hold for all of it."""

    symbols: ModuleSymbols
    for_python: bool
    checked: bool
    tracked: bool
    # Whether functions need a context, so that C must call them through a wrapper.
    may_fail: bool
    written: Collection[object]
    # Functions that are declared here, and get a body in our own convention later.
    provided: Collection[str]
    # Whether a buffer may be reachable after a call that failed, and after one that did not.
    stores_buffers: bool
    keeps_buffers: bool
    # The ops that the symbols of the source stood for, and their names after lowering.
    sources: dict[str, Operation] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, Sequence[SSAValue]] = field(default_factory=dict)

    def signature(self, name: str) -> FunctionType:
        return cast(FunctionType, self.sources[name].properties["function_type"])

    def is_external(self, name: str) -> bool:
        return name not in self.parameters and name not in self.provided


class Lowering:
    def __init__(self, program: Program, emit: PointerEmitter) -> None:
        self.program, self.emit = program, emit
        self.descriptors: dict[SSAValue, Descriptor] = {}
        self.reserved_stack = 0
        self.growing_regions: dict[Region, None] = {}
        self._scope_tokens: dict[Operation, SSAValue] = {}

    def __getitem__(self, value: SSAValue) -> Any:
        """The descriptor of a memref. Any other value stands for itself."""
        return self.descriptors.get(value, value)

    def number(self, value: SSAValue) -> Num:
        if op := producer(value, "arith.constant"):
            return cast(IntegerAttr, op.properties["value"]).value.data
        return self.emit.number(value)

    def check(
        self, op: Operation, requirement: Callable[[], Requirement], *, always: bool = False
    ) -> None:
        if self.program.checked or always:
            emit_check(self.emit, self.program.symbols, subject_of(op), requirement())

    def scope_token(self, scope: Operation) -> SSAValue:
        """An address that is special to this run of a function or `alloca_scope`."""
        if scope not in self._scope_tokens:
            self._scope_tokens[scope] = self.emit.slot(1, 1)
        return self._scope_tokens[scope]

    def element_pointer(self, memref: SSAValue, indices: Sequence[Num]) -> SSAValue:
        descriptor: Ranked = self[memref]
        element = llvm_type(ranked_type(memref).element_type)
        return self.emit.at(descriptor.aligned, descriptor.view.address(indices), element)


Pattern = Callable[[Lowering, Any], Sequence[Lowered] | None]
"""Emits what an op does, before it, and gives its results."""


@contextmanager
def blaming(op: Operation) -> Generator[None]:
    """The `llvm` dialect refuses a type that it cannot hold without saying where it came from."""
    try:
        yield
    except ValueError as reason:
        if not isinstance(reason.__cause__, VerifyException):
            raise
        raise error_at(op, f"cannot be lowered to LLVM: {reason}") from None


def element_size(op: Operation, memref: SSAValue) -> int:
    element = ranked_type(memref).element_type
    if (size := element_bytes(element)) is None:
        raise error_at(op, f"cannot be lowered: elements of type '{element}' have no known size")
    return size


def alignment_of(op: Operation, least: int) -> int:
    asked: Any = op.get_attr_or_prop("alignment")
    return max(asked.value.data if asked else 0, least)
