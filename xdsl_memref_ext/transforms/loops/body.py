"""The body of a loop nest, as steps on numbered values. Memory holds plain integers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.layout.loops.nest import Nest


@dataclass(frozen=True)
class Load:
    """Of a counter stream, it gives the address as an `index`."""

    access: int
    result: int


@dataclass(frozen=True)
class Store:
    access: int
    value: int


@dataclass(frozen=True)
class Compute:
    """An op on scalars that means the same, lane by lane, on vectors."""

    op_type: type[Operation]
    properties: Mapping[str, Attribute]
    operands: tuple[int, ...]
    results: tuple[int, ...]
    result_types: tuple[Attribute, ...]


Step = Load | Store | Compute


@dataclass
class Body:
    """`inner` runs in the inner loops, if the nest has such, between `before` and `after`."""

    before: list[Step] = field(default_factory=list)
    inner: list[Step] = field(default_factory=list)
    after: list[Step] = field(default_factory=list)
    # For each value that the inner loops carry: its first value, its name, and its next value.
    carried: list[tuple[int, int, int]] = field(default_factory=list)
    constants: dict[int, Compute] = field(default_factory=dict)
    inputs: dict[int, SSAValue] = field(default_factory=dict)


@dataclass(frozen=True)
class LoopNest:
    """`pointers` are the symbols that stand for the base pointers of memrefs."""

    nest: Nest
    body: Body
    pointers: Mapping[SSAValue, Symbol]
    written: frozenset[SSAValue]
    # The steps and trip counts of the loops. A plan is only for where all are positive.
    positive: tuple[Num, ...]


class Unplannable(Exception):
    """Says why a nest is left to LLVM."""
