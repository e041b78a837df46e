"""The body of a loop nest, as steps on numbered values. Memory holds plain integers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_memref_ext.layout.expr import Num, Symbol
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.transforms.op_emitter import INDEX, predicate_of


@dataclass(frozen=True)
class Load:
    """Of a counter stream, it gives the address as a `kind`, or tests it against 0."""

    access: int
    result: int
    kind: Attribute = INDEX
    predicate: str = ""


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

    @property
    def predicate(self) -> str:
        """Of a comparison."""
        return predicate_of(self.op_type.name, self.properties)


Step = Load | Store | Compute


def operands_of(step: Step) -> tuple[int, ...]:
    if isinstance(step, Compute):
        return step.operands
    return (step.value,) if isinstance(step, Store) else ()


def results_of(step: Step) -> tuple[int, ...]:
    if isinstance(step, Compute):
        return step.results
    return (step.result,) if isinstance(step, Load) else ()


def needed_for(steps: Sequence[Step], names: Iterable[int], *, stores: bool) -> list[Step]:
    """The steps that compute `names`, and if asked the stores with all that they need."""
    wanted, found = set(names), list[Step]()
    for step in reversed(steps):
        if stores if isinstance(step, Store) else not wanted.isdisjoint(results_of(step)):
            wanted.update(operands_of(step))
            found.append(step)
    return found[::-1]


new_name = count().__next__
"""No two nests have a value of the same name, so their bodies can be put together."""


@dataclass
class Body:
    """`inner` runs in the inner loops, if the nest has such, between `before` and `after`."""

    before: list[Step] = field(default_factory=list)
    inner: list[Step] = field(default_factory=list)
    after: list[Step] = field(default_factory=list)
    # For each value that the inner loops carry: its first value, its name, and its next value.
    carried: list[tuple[int, int, int]] = field(default_factory=list)
    # In place of `inner`: a body with code round its own loops, which are the last `axes`.
    nested: Body | None = None
    axes: int = 0

    @property
    def layers(self) -> list[Body]:
        return [self, *(self.nested.layers if self.nested else ())]

    @property
    def looped_steps(self) -> list[Step]:
        return self.nested.steps if self.nested else self.inner

    @property
    def steps(self) -> list[Step]:
        return [*self.before, *self.looped_steps, *self.after]


@dataclass
class LoopNest:
    """One nest, or several that one loop runs in turn. Each has a body, and all share the rest."""

    nests: list[Nest] = field(default_factory=list)
    bodies: list[Body] = field(default_factory=list)
    constants: dict[int, Compute] = field(default_factory=dict)
    inputs: dict[int, SSAValue] = field(default_factory=dict)
    # The symbols that stand for the base pointers of memrefs.
    pointers: dict[SSAValue, Symbol] = field(default_factory=dict)
    written: set[SSAValue] = field(default_factory=set)
    # The steps and trip counts of the loops. A plan is only for where all are positive.
    positive: list[Num] = field(default_factory=list)
    # A plan makes the accesses that are under a condition anyway, so it needs these to hold.
    speculated: list[Num] = field(default_factory=list)
    divides_in_floats: bool = False
    # A memref in scratch memory for each value that one nest hands to a later one.
    handed: dict[SSAValue, SSAValue] = field(default_factory=dict)
    # The nests are not in a loop: each runs to its end before the next starts.
    are_separate: bool = False

    def beside(self, other: LoopNest) -> LoopNest:
        """A copy that also has all that the bodies of `other` need."""
        return replace(
            self,
            constants=self.constants | other.constants,
            inputs=self.inputs | other.inputs,
            pointers=self.pointers | other.pointers,
            written=self.written | other.written,
            positive=self.positive + other.positive,
            speculated=self.speculated + other.speculated,
        )

    @property
    def defeats_llvm(self) -> bool:
        """LLVM would make no vectors of it, or slow ones."""
        return self.divides_in_floats or bool(self.speculated)

    @property
    def is_one_box(self) -> bool:
        return self.is_whole and not self.nests[0].ragged and not self.nests[0].overreaches

    @property
    def is_whole(self) -> bool:
        """Otherwise it often has no plan, and the nests inside it need their own."""
        return len(self.nests) == 1 and not (self.nests[0].limit or self.nests[0].gate)

    @property
    def points(self) -> Num:
        return sum(nest.points for nest in self.nests)

    def symbols(self) -> list[Symbol]:
        symbols = {symbol for nest in self.nests for symbol in nest.symbols()}
        return sorted(symbols, key=lambda symbol: symbol.serial)


class Unplannable(Exception):
    """Says why a nest is left to LLVM."""


MOVING_BOUNDS = "the bounds of a loop depend on an outer loop"
