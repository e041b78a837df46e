"""Puts the body of a producer in place of each load from the temporary that it fills."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from xdsl.ir import SSAValue

from xdsl_memref_ext.layout.expr import symbols_of
from xdsl_memref_ext.layout.loops.nest import Feed, Nest, Stream
from xdsl_memref_ext.transforms.loops.body import (
    Body,
    Compute,
    Load,
    LoopNest,
    Step,
    Store,
    new_name,
)
from xdsl_memref_ext.transforms.loops.tracing import MAX_ACCESSES

_MAX_LOADS = 9
_SLOW_OPS, _SLOW_OP_COST = ("math.", "arith.divf", "arith.remf"), 16


def _renamed(step: Step, name_of: Callable[[int], int]) -> Step:
    if isinstance(step, Load):
        return replace(step, result=name_of(step.result))
    if isinstance(step, Store):
        return replace(step, value=name_of(step.value))
    operands, results = (tuple(map(name_of, names)) for names in (step.operands, step.results))
    return replace(step, operands=operands, results=results)


def _streams(nest: Nest) -> list[Stream]:
    """One for each access of the body. Those of producers are over their own axes."""
    inputs = (
        stream
        for feed in nest.feeds
        for _ in feed.loads
        for stream in feed.producer.streams
        if not stream.stores
    )
    return [*nest.streams, *inputs]


def _accesses_to(found: LoopNest, buffer: SSAValue) -> dict[int, Stream]:
    streams = enumerate(_streams(found.nests[0]))
    return {k: s for k, s in streams if found.pointers.get(buffer) in symbols_of(s.base)}


def can_inline(producer: LoopNest, consumer: LoopNest, buffer: SSAValue) -> bool:
    """The producer only stores to `buffer`, once in its body, and the consumer only loads."""
    if not (producer.is_one_box and consumer.is_one_box) or consumer.nests[0].is_layered:
        return False
    nest, loads = producer.nests[0], _accesses_to(consumer, buffer).values()
    if nest.inner or len(nest.written) != 1 or len(_accesses_to(producer, buffer)) != 1:
        return False
    accesses = len(_streams(consumer.nests[0])) + len(loads) * len(nest.streams)
    fit = all(not load.stores and load.size == nest.written[0].size for load in loads)
    return fit and 0 < len(loads) <= _MAX_LOADS and accesses <= MAX_ACCESSES


def _cost(producer: LoopNest) -> int:
    steps = (step for step in producer.bodies[0].inner if isinstance(step, Compute))
    slow = sum(step.op_type.name.startswith(_SLOW_OPS) for step in steps)
    return producer.nests[0].work + len(producer.nests[0].in_memory) - 1 + slow * _SLOW_OP_COST


class _Inliner:
    def __init__(self, producer: LoopNest, consumer: LoopNest) -> None:
        self.producer, self.made = producer, consumer.beside(producer)
        self.made.written = consumer.written
        # For the result of each load from the temporary: the steps and the value that replace it.
        self.replacements: dict[int, list[Step]] = {}
        self.values: dict[int, int] = {}

    def _replace(self, load: Load, first_access: int) -> None:
        shared = (*self.producer.constants, *self.producer.inputs)
        names = defaultdict(new_name, zip(shared, shared))
        inputs = [k for k, stream in enumerate(self.producer.nests[0].streams) if not stream.stores]
        steps = self.replacements[load.result] = []
        for step in (_renamed(step, names.__getitem__) for step in self.producer.bodies[0].inner):
            if isinstance(step, Store):
                self.values[load.result] = step.value
            elif isinstance(step, Load):
                steps.append(replace(step, access=first_access + inputs.index(step.access)))
            else:
                steps.append(step)

    def _name(self, name: int) -> int:
        return self.values.get(name, name)

    def _steps(self, steps: Sequence[Step]) -> Iterator[Step]:
        for step in steps:
            if isinstance(step, Load) and step.result in self.replacements:
                yield from self.replacements[step.result]
            else:
                yield _renamed(step, self._name)

    def run(self, buffer: SSAValue) -> LoopNest:
        made, own = self.made, self.producer.nests[0]
        (nest,), (body,), accesses = made.nests, made.bodies, list(_accesses_to(made, buffer))
        first, parts = len(_streams(nest)), (body.before, body.inner, body.after)
        for load in (step for part in parts for step in part if isinstance(step, Load)):
            if load.access in accesses:
                self._replace(load, first + accesses.index(load.access) * (len(own.streams) - 1))
        carried = [(self._name(a), name, self._name(b)) for a, name, b in body.carried]
        before, inner, after = (list(self._steps(part)) for part in parts)
        nest = replace(
            nest,
            feeds=(*nest.feeds, Feed(own, tuple(accesses), _cost(self.producer))),
            copied_axes=0,
            work=nest.work + own.work * len(accesses),
            widest=max(nest.widest, own.widest),
        )
        return replace(made, nests=[nest], bodies=[Body(before, inner, after, carried)])


def inlined(producer: LoopNest, consumer: LoopNest, buffer: SSAValue) -> LoopNest:
    """Does what the two do in turn, but leaves `buffer` unwritten. It needs `can_inline`."""
    return _Inliner(producer, consumer).run(buffer)
