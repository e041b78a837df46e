"""Collects the accesses and steps of a loop nest while its ops are read."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, cast

from xdsl.dialects import arith
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ComplexType,
    IntegerAttr,
    IntegerType,
    MemRefType,
    ShapedType,
    i1,
    i64,
)
from xdsl.ir import Attribute, Block, Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import element_bytes, is_strided, ranked_type
from xdsl_memref_ext.layout.expr import Num, Symbol, split_linear, substitute, symbols_of
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.strips import VALUE_BYTES
from xdsl_memref_ext.layout.quantify import for_all
from xdsl_memref_ext.limits import MAX_EXTENT
from xdsl_memref_ext.syntax.gaps.arith_casts import ExtUIOp, IndexCastOp
from xdsl_memref_ext.transforms.checks.hoisting import is_cheap
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS
from xdsl_memref_ext.transforms.induction import Bounds
from xdsl_memref_ext.transforms.loops.body import (
    MOVING_BOUNDS,
    Compute,
    Load,
    LoopNest,
    Store,
    Unplannable,
)
from xdsl_memref_ext.transforms.loops.counters import Counter, Counters
from xdsl_memref_ext.transforms.loops.divisions import DividedAxes
from xdsl_memref_ext.transforms.loops.quotients import divided
from xdsl_memref_ext.transforms.loops.recording import Recorder, is_lane
from xdsl_memref_ext.transforms.loops.summary import summarized
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic, defining_value, is_defined_in

MAX_ACCESSES = 64


class Tracer(Recorder):
    """A complex value is traced as its two parts. Only what a store needs is traced at all."""

    def __init__(self, root: Operation, symbolic: Symbolic, found: LoopNest) -> None:
        super().__init__(found)
        self.root, self.symbolic = root, symbolic
        # The ops of the root loop that belong to earlier nests.
        self.earlier: set[Operation] = set()
        self.is_hoisting = self.has_split_first_axis = False
        # In a loop that is traced over more than its range: whether the iteration is in that.
        self.gate: int | None = None
        self.counters: list[Symbol] = []
        self.extents: list[Num] = []
        self.inductions: dict[Symbol, Num] = {}
        self.values: dict[SSAValue, tuple[int, ...]] = {}
        self._accesses: list[tuple[Num, Stream]] = []

    def invariant(self, number: Num) -> Num:
        if not symbols_of(number := self.resolved(number)).isdisjoint(self.counters):
            raise Unplannable(MOVING_BOUNDS)
        return number

    def new_axis(self, extent: Num) -> Num:
        self.extents.append(self.invariant(extent))
        self.found.positive.append(self.extents[-1])
        self.counters.append(Symbol(None, 0, MAX_EXTENT))
        return self.counters[-1].expr

    def loop_index(self, bounds: Bounds, *, may_be_gated: bool) -> Num:
        lower, upper, step = map(self.resolved, (bounds.lower, bounds.upper, bounds.step))
        moving = symbols_of(upper - lower).intersection(self.counters)
        if len(moving) == step == 1 and not any(stream.is_limit for _, stream in self._accesses):
            index, limit = self._triangular_index(lower, upper, outer := moving.pop())
            if may_be_gated and outer is self.counters[-2]:
                access = self._access(limit, Stream(0, (), 1, is_gate=True))
                self.gate = self.fresh(i1)
                self.steps.append(Load(access, self.gate, predicate="sge"))
            else:
                self._access(limit, Stream(0, (), 1, is_limit=True))
            return index
        self.found.positive.append(self.invariant(step))
        return lower + self.new_axis(bounds.trips) * step

    def _triangular_index(self, lower: Num, upper: Num, outer: Symbol) -> tuple[Num, Num]:
        """One bound moves with the `outer` loop. The axis gets its widest range, and a limit."""
        starts, ends = (split_linear(bound, outer) for bound in (lower, upper))
        if not starts or not ends or {starts[0], ends[0]} not in ({0, 1}, {0, -1}):
            raise Unplannable(MOVING_BOUNDS)
        last = self.extents[self.counters.index(outer)] - 1
        first, end = starts[1] - last * (starts[0] == -1), ends[1] + last * (ends[0] == 1)
        index = self.invariant(first) + self.new_axis(end - first)
        return index, upper - 1 - index if starts[0] == 0 else index - lower

    def resolved(self, number: Num) -> Num:
        """`number` in terms of the counters, and of values from outside the nest."""
        number = substitute(number, self.inductions)
        for symbol in symbols_of(number).difference(self.counters):
            if is_defined_in(defining_value(symbol), self.root):
                raise Unplannable("an index or a bound is not an affine function of the loops")
        return number

    def _access(self, address: Num, stream: Stream) -> int:
        if len(self._accesses) == MAX_ACCESSES:
            raise Unplannable(f"it has more than {MAX_ACCESSES} accesses")
        self._accesses.append((self.resolved(address), stream))
        return len(self._accesses) - 1

    def as_counter(self, op: Operation) -> Counter | None:
        return Counters(self.root, self.symbolic).of(op)

    def count(self, counter: Counter) -> int:
        """A function of the loops that the body uses as data."""
        number, kind, predicate, period, factor, offset, sign = counter
        if sign:
            join = arith.OrIOp if sign.predicate == "slt" else arith.AndIOp
            return self._compute(join, [*map(self.count, (sign, counter._replace(sign=None)))], i1)
        test = "" if period else predicate
        access, result = self._access(number, Stream(0, (), 1)), self.fresh(i1 if test else kind)
        self.steps.append(Load(access, result, kind, test))
        for op_type, operand, neutral in (
            (arith.AndIOp, period - 1, -1),
            (arith.MuliOp, factor, 1),
            (arith.AddiOp, offset, 0),
        ):
            if operand != neutral:
                result = self._compute(op_type, [result, self._constant(operand, kind)], kind)
        return self._compared(predicate, result) if predicate != test else result

    def word_access(
        self, memref: SSAValue, indices: Sequence[Num], size: int, part: Num, *, is_store: bool
    ) -> int:
        """An access to the word of `size` bytes that is number `part` of an element."""
        kind, base = ranked_type(memref), self.symbolic.base(memref)
        if not is_strided(kind) or is_defined_in(base, self.root):
            raise Unplannable("a buffer is tiled, or comes from inside the nest")
        address = (
            self.symbolic.view(memref).address(indices)
            * ((element_bytes(kind.element_type) or 0) // size)
            + part
        )
        touched = frozenset([0])
        if base in (slots := list(self.found.handed.values())):
            stream = Stream(slots.index(base) * VALUE_BYTES, (), size, is_scratch=True)
        else:
            pointer = self.found.pointers[base] = self.symbolic.symbol(base, 0, 2**62)
            stream = Stream(pointer.expr, (), size, is_hoisted=self.is_hoisting)
            self.found.written.update([base] * is_store)
        return self._access(
            address, replace(stream, stores=touched) if is_store else replace(stream, loads=touched)
        )

    def _parts(self, memref: SSAValue) -> list[tuple[Attribute, IntegerType]]:
        element = ranked_type(memref).element_type
        parts = [element.element_type] * 2 if isinstance(element, ComplexType) else [element]
        if not is_lane(parts[0]):
            raise Unplannable(f"it moves elements of type {element}")
        return [(part, IntegerType(8 * (element_bytes(part) or 0))) for part in parts]

    def load(
        self, memref: SSAValue, indices: Sequence[Num], *, overreaches: bool = False
    ) -> tuple[int, ...]:
        values: list[int] = []
        for part, (kind, word) in enumerate(self._parts(memref)):
            access = self.word_access(memref, indices, word.bitwidth // 8, part, is_store=False)
            if overreaches:
                self._keep_within(access, memref)
            self.steps.append(Load(access, bits := self.fresh(word)))
            if kind == i1:
                bits = self._compared("ne", bits)
            elif kind != word:
                bits = self._compute(
                    IndexCastOp if kind == INDEX else arith.BitcastOp, [bits], kind
                )
            values.append(bits)
        return tuple(values)

    def _keep_within(self, access: int, memref: SSAValue) -> None:
        address, stream = self._accesses[access]
        within = tuple(stream.base + end for end in self.symbolic.byte_span(memref))
        self._accesses[access] = address, replace(stream, within=within)

    def store(
        self,
        value: SSAValue,
        memref: SSAValue,
        indices: Sequence[Num],
        conditions: Sequence[tuple[SSAValue, bool]] = (),
        *,
        is_sparing: bool = False,
    ) -> None:
        """Unless each of the `conditions` has the given truth, it stores what was there."""
        for part, ((kind, word), bits) in enumerate(zip(self._parts(memref), self.value(value))):
            if kind != word:
                convert = {i1: ExtUIOp, INDEX: IndexCastOp}.get(cast(Any, kind), arith.BitcastOp)
                bits = self._compute(convert, [bits], i64 if kind == INDEX else word)
            access = self.word_access(memref, indices, word.bitwidth // 8, part, is_store=True)
            old = self._overwritten(access, word) if conditions or self.gate is not None else bits
            for condition, truth in conditions:
                bits = self._chosen(
                    *self.value(condition), *((bits, old) if truth else (old, bits))
                )
            bits, is_sparing = self.gated(bits, old), is_sparing or self.gate is not None
            address, stream = self._accesses[access]
            self._accesses[access] = address, replace(stream, is_sparing=is_sparing)
            self.steps.append(Store(access, bits))

    def _overwritten(self, store: int, word: IntegerType) -> int:
        """What is there before an access. A fold or a search needs that to be a single load."""
        address, stream = self._accesses[store]
        read = replace(stream, loads=stream.stores, stores=frozenset[int]())
        for step in takewhile(lambda step: not isinstance(step, Store), reversed(self.steps)):
            if isinstance(step, Load) and self._accesses[step.access] == (address, read):
                return step.result
        self.steps.append(Load(self._access(address, read), old := self.fresh(word)))
        return old

    def speculate(self, needs: Sequence[Num]) -> None:
        """Note that each of `needs` must hold in all iterations."""
        for need in map(self.resolved, needs):
            for counter, extent in reversed(list(zip(self.counters, self.extents))):
                need = for_all(need, counter, 0, extent - 1)
            if need == 0 or not is_cheap(need):
                raise Unplannable("it has an access that only a condition keeps in bounds")
            self.found.speculated.append(need)

    def value(self, value: SSAValue) -> tuple[int, ...]:
        """A value that was traced, or one from outside the nest."""
        if value not in self.values:
            op = value.owner
            if isinstance(op, Operation) and op.name == "arith.constant":
                self.values[value] = (self._compute(type(op), (), value.type, **op.properties),)
            elif op in self.earlier:
                return self.load(self._slot(value), [self.counters[0].expr])
            elif is_defined_in(value, self.root):
                raise Unplannable("it uses a value that cannot be vectorized")
            else:
                self.values[value] = (self.fresh(value.type),)
                self.found.inputs[self.values[value][0]] = value
        return self.values[value]

    def _slot(self, value: SSAValue) -> SSAValue:
        kind: Any = value.type
        if not is_lane(getattr(kind, "element_type", kind)) or isinstance(kind, ShapedType):
            raise Unplannable(f"it computes with the type {kind}")
        memref = Block(arg_types=[MemRefType(kind, [DYNAMIC_INDEX])]).args[0]
        return self.found.handed.setdefault(value, memref)

    def hand_on(self, value: SSAValue) -> None:
        """Keep `value` for a later nest, which has already been traced."""
        self.store(value, self._slot(value), [self.counters[0].expr])

    def compute(self, op: Operation) -> None:
        if op.name == "arith.select":
            return self.select(op.results[0], *op.operands)
        operands = tuple(part for operand in op.operands for part in self.value(operand))
        if op.name.startswith("complex.") and op.name[8:] in ("create", "re", "im"):
            self.values[op.results[0]] = {
                "create": operands,
                "re": operands[:1],
                "im": operands[1:],
            }[op.name[8:]]
            return
        if not op.name.startswith(("arith.", "math.")):
            raise Unplannable(f"it holds a '{op.name}'")
        if op.name in DIVISIONS:
            divisor = getattr(op.operands[1].owner, "properties", {}).get("value")
            if not isinstance(divisor, IntegerAttr) or divisor.value.data <= 0:
                self.values[op.results[0]] = (divided(op, operands, self._compute),)
                self.found.divides_in_floats = True
                return
        results = tuple(self.fresh(result.type) for result in op.results)
        self.values.update((value, (result,)) for value, result in zip(op.results, results))
        self.steps.append(
            Compute(type(op), op.properties, operands, results, tuple(op.result_types))
        )

    def select(self, result: SSAValue, condition: SSAValue, *sides: SSAValue) -> None:
        parts = zip(*map(self.value, sides))
        self.values[result] = tuple(self._chosen(*self.value(condition), *pair) for pair in parts)

    def gated(self, new: int, old: int) -> int:
        return new if self.gate is None else self._chosen(self.gate, new, old)

    def finish(self, outer: int, *, copied_axes: int = 0) -> Nest:
        """Put the nest before those that were found so far."""
        axes = DividedAxes(self.counters, self.extents, [address for address, _ in self._accesses])
        while (axis := axes.split_next()) is not None:
            if self.body.nested and axis >= outer:
                raise Unplannable("its loops are not nested perfectly")
            outer += axis < outer
            self.has_split_first_axis |= axis == 0
        self.found.positive += axes.positive
        streams: list[Stream] = []
        for address, (_, stream) in zip(axes.addresses, self._accesses):
            strides: list[Num] = []
            for counter in self.counters:
                parts = split_linear(address, counter)
                if parts is None or not symbols_of(parts[0]).isdisjoint(self.counters):
                    raise Unplannable("an index is not an affine function of the loops")
                strides.append(parts[0])
                address = parts[1]
            streams.append(
                replace(stream, base=stream.base + address * stream.size, strides=tuple(strides))
            )
        if not any(stream.stores for stream in streams):
            raise Unplannable("it stores nothing")
        nest = Nest(
            tuple(self.extents),
            tuple(streams),
            tuple((position, 0) for position in range(len(streams))),
            inner=len(self.counters) - outer,
            ragged=tuple(axes.ragged),
            body=len(self.found.bodies),
            copied_axes=copied_axes,
        )
        self.found.nests.insert(0, summarized(nest, self.body, self.found, self._kinds))
        self.found.bodies.append(self.body)
        return nest
