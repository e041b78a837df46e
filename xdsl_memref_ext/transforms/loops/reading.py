"""Reads a copy, a linalg op or a nest of `scf` and `affine` loops as a `LoopNest`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, cast

from xdsl.dialects.builtin import IntegerType, MemRefType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import is_side_effect_free

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.memref_types import element_bytes, ranked_type
from xdsl_memref_ext.dialects.structured import Structured, loop_extents, structured
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, as_atom
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls
from xdsl_memref_ext.transforms.induction import (
    COUNTED_LOOPS,
    LOADS,
    STORES,
    access_indices,
    accessed_memref,
    loop_bounds,
)
from xdsl_memref_ext.transforms.loops.body import MOVING_BOUNDS, Load, LoopNest, Store, Unplannable
from xdsl_memref_ext.transforms.loops.speculation import (
    branches_round,
    may_belong_to_others,
    needs_to_run_always,
)
from xdsl_memref_ext.transforms.loops.tracing import Tracer
from xdsl_memref_ext.transforms.lower_structured import operand_shapes
from xdsl_memref_ext.transforms.module_symbols import IN_PIECES
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic

MAX_BODY_OPS = 512
_COUNTERS = ("affine.apply", "linalg.index", "memref.dim")
# The check of a `reinterpret_cast` comes with its lowering, so it has to run.
_WITHOUT_EFFECT = {*VIEW_OPS, *LOADS, *_COUNTERS, "memref.extract_strided_metadata"}
_MUST_RUN = ("memref.reshape", "memref.reinterpret_cast")


def is_nest(op: Operation) -> bool:
    return op.name in COUNTED_LOOPS or op.name == "memref.copy" or structured(op) is not None


@dataclass
class _Level:
    """A loop, copy or linalg op, with the ops in it that come before and after the next one."""

    op: Operation
    before: list[Operation] = field(default_factory=list)
    after: list[Operation] = field(default_factory=list)

    @property
    def only_prepares(self) -> bool:
        return not self.after and not any(op.name in STORES for op in self.before)

    def carried(self) -> tuple[Sequence[SSAValue], Sequence[SSAValue], Sequence[SSAValue]]:
        """What the loop starts with, what it calls that, and what it yields."""
        if not self.op.name.endswith(".for"):
            raise Unplannable("its loops are not nested perfectly")
        count, block = len(self.op.results), self.op.regions[0].block
        initial = tuple(self.op.operands)[len(self.op.operands) - count :]
        yielded = tuple(cast(Operation, block.last_op).operands)
        return initial, block.args[len(block.args) - count :], yielded


def straight_ops(ops: Iterable[Operation], *, is_conditional: bool = False) -> Iterator[Operation]:
    """The ops of a block but its terminator. An `scf.if` comes after the ops of both its sides."""
    for op in ops:
        if is_conditional and is_nest(op):
            raise Unplannable("it runs a loop only under a condition")
        if op.name == "scf.if":
            for inner in (inner for region in op.regions for inner in region.blocks):
                yield from straight_ops(inner.ops, is_conditional=True)
        if op.next_op is not None:
            yield op


def _levels(root: Operation, ops: Iterable[Operation]) -> list[_Level]:
    """Only `ops` of the root's own are read."""
    levels, budget = [_Level(root)], MAX_BODY_OPS
    for level in levels:
        for op in straight_ops(ops if level.op is root else body_ops(level.op)):
            if (budget := budget - 1) < 0:
                raise Unplannable(f"it has more than {MAX_BODY_OPS} ops")
            if level is not levels[-1]:
                level.after.append(op)
            elif is_nest(op) and level.op.name in COUNTED_LOOPS and op.parent_op() is level.op:
                levels.append(_Level(op))
            else:
                level.before.append(op)
    return levels


def body_ops(op: Operation) -> list[Operation]:
    return list(op.regions[0].block.ops) if op.regions else []


def _is_counter(value: SSAValue) -> bool:
    """Such a value is traced as one function of the loops, and not op by op."""
    return value.type == INDEX and (isinstance(value.owner, Block) or value.owner.name in _COUNTERS)


def _choices(op: Operation) -> list[tuple[SSAValue, ...]]:
    """For each result of an `scf.if`, the values that its two sides yield."""
    ends = [cast(Operation, region.block.last_op) for region in op.regions if op.results]
    return list(zip(*(end.operands for end in ends)))


def _data_of(ops: Sequence[Operation], wanted: Iterable[SSAValue]) -> set[SSAValue]:
    """The values that stores depend on other than through an address."""
    data = set(wanted)
    for op in reversed(ops):
        if op.name in STORES:
            data.update([op.operands[0], *(branch.operands[0] for branch, _ in branches_round(op))])
        elif op.name not in LOADS and any(r in data and not _is_counter(r) for r in op.results):
            data.update(op.operands, *(_choices(op) if op.name == "scf.if" else ()))
    return data


def may_be_skipped(op: Operation) -> bool:
    if op.name in _MUST_RUN or (op.regions and op.name != "scf.if"):
        return False
    is_known = op.name in _WITHOUT_EFFECT or op.name.startswith(("arith.", "math.", "scf.if"))
    return is_known or is_side_effect_free(op)


def _trace(tracer: Tracer, ops: Sequence[Operation], data: set[SSAValue]) -> None:
    number = tracer.symbolic.wrapping
    for op in ops:
        if op.name == "scf.if":
            tracer.speculate(needs_to_run_always(op, tracer.symbolic))
        if op.name in STORES:
            tracer.store(
                op.operands[0],
                accessed_memref(op),
                access_indices(op, number),
                [(branch.operands[0], truth) for branch, truth in branches_round(op)],
                is_sparing=may_belong_to_others(op, tracer.symbolic),
            )
        elif not may_be_skipped(op):
            what = "run-time check" if calls(op, CHECK) else f"'{op.name}'"
            what = "loop that runs in pieces" if IN_PIECES in op.attributes else what
            raise Unplannable(f"it holds a {what}")
        elif op.name == "arith.constant" or data.isdisjoint(op.results):
            continue
        elif op.name in LOADS:
            indices = access_indices(op, number)
            tracer.values[op.results[0]] = tracer.load(accessed_memref(op), indices)
        elif op.name == "scf.if":
            for result, sides in zip(op.results, _choices(op)):
                tracer.select(result, op.operands[0], *sides)
        elif _is_counter(op.results[0]):
            tracer.values[op.results[0]] = (tracer.count(number(op.results[0])),)
        else:
            tracer.compute(op)


def _enter_loop(tracer: Tracer, loop: Operation, data: set[SSAValue]) -> None:
    all_bounds = loop_bounds(loop, tracer.symbolic.number)
    arguments = loop.regions[0].block.args
    if all_bounds is None or any(index.type != INDEX for index in arguments[: len(all_bounds)]):
        raise Unplannable("a loop does not count with a signed index")
    for argument, bounds in zip(arguments, all_bounds):
        induction = tracer.symbolic.number(argument)
        tracer.inductions[cast(Symbol, as_atom(induction))] = tracer.loop_index(bounds)
        if argument in data:
            tracer.values[argument] = (tracer.count(induction),)


def _trace_copy(tracer: Tracer, source: SSAValue, target: SSAValue) -> None:
    if not isinstance(source.type, MemRefType) or not isinstance(target.type, MemRefType):
        raise Unplannable("an operand is unranked")
    if (size := element_bytes(source.type.element_type)) is None:
        raise Unplannable("its elements have no known size")
    sizes = zip(*(tracer.symbolic.view(operand).sizes for operand in (source, target)))
    indices = [tracer.new_axis(a if isinstance(a, int) else b) for a, b in sizes]
    word = min(size & -size, 8)
    _trace_move(tracer, source, target, indices, word, tracer.new_axis(size // word))


def _trace_move(
    tracer: Tracer, source: SSAValue, target: SSAValue, indices: Sequence[Num], word: int, part: Num
) -> None:
    bits = tracer.fresh(IntegerType(8 * word))
    for step, memref in ((Load, source), (Store, target)):
        access = tracer.word_access(memref, indices, word, part, is_store=step is Store)
        tracer.steps.append(step(access, bits))


def _trace_structured(
    tracer: Tracer,
    description: Structured,
    ops: Sequence[Operation],
    data: set[SSAValue],
    indices: Sequence[Num],
) -> None:
    operands = (*description.inputs, *description.outputs)
    places = [apply_map(affine_map, indices) for affine_map in description.maps]
    for argument, operand, place in zip(description.body.args, operands, places):
        if argument in data:
            is_array = isinstance(operand.type, MemRefType)
            tracer.values[argument] = (
                tracer.load(operand, place) if is_array else tracer.value(operand)
            )
    for op in ops:
        if op.name == "linalg.index":
            axis = cast(Any, op.properties["dim"]).value.data
            tracer.inductions[tracer.symbolic.symbol(op.results[0])] = indices[axis]
    _trace(tracer, ops, data)
    yielded = cast(Operation, description.body.last_op).operands
    for result, output, place in zip(
        yielded, description.outputs, places[len(description.inputs) :]
    ):
        tracer.store(result, output, place)


def _wanted_by(description: Structured) -> list[SSAValue]:
    scalars = (value for value in description.inputs if not isinstance(value.type, MemRefType))
    return [*cast(Operation, description.body.last_op).operands, *scalars]


def trace_elementwise(tracer: Tracer, op: Operation, indices: Sequence[Num]) -> None:
    """A linalg op, or a copy of single words, in loops that are already there."""
    if description := structured(op):
        ops = _levels(op, body_ops(op))[0].before
        data = _data_of(ops, _wanted_by(description))
        return _trace_structured(tracer, description, ops, data, indices)
    source, target = op.operands
    _trace_move(
        tracer, source, target, indices, element_bytes(ranked_type(source).element_type) or 0, 0
    )


def trace_reduction(
    tracer: Tracer, op: Operation, kept: Sequence[int], firsts: Sequence[SSAValue]
) -> None:
    """A linalg op whose outputs start as `firsts`. The `kept` loops index them, and go outside."""
    description, body = cast(Structured, structured(op)), tracer.body
    extents = loop_extents(description, operand_shapes(description, tracer.symbolic))
    order = sorted(range(len(extents)), key=lambda loop: loop not in kept)
    axes = {loop: tracer.new_axis(extents[loop]) for loop in order}
    names = description.body.args[len(description.inputs) :]
    tracer.values.update((name, (tracer.fresh(name.type),)) for name in names)
    ops = _levels(op, body_ops(op))[0].before
    data, indices = _data_of(ops, _wanted_by(description)), [axes[k] for k in range(len(axes))]
    _trace_structured(tracer, replace(description, outputs=()), ops, data, indices)
    tracer.steps = body.after
    yielded = cast(Operation, description.body.last_op).operands
    for output, *values in zip(description.outputs, firsts, names, yielded):
        first, name, following = (tracer.value(value)[0] for value in values)
        body.carried.append((first, name, following))
        tracer.store(values[1], output, [axes[loop] for loop in kept])
        sizes = tracer.symbolic.view(output).sizes
        tracer.found.positive += (fn.eq(n, extents[loop]) for n, loop in zip(sizes, kept))
    tracer.finish(len(kept))


def _trace_level(tracer: Tracer, level: _Level, data: set[SSAValue]) -> None:
    if level.op.name == "memref.copy":
        _trace_copy(tracer, *level.op.operands)
    elif description := structured(level.op):
        extents = loop_extents(description, operand_shapes(description, tracer.symbolic))
        _trace_structured(
            tracer, description, level.before, data, list(map(tracer.new_axis, extents))
        )
    else:
        _enter_loop(tracer, level.op, data)
        _trace(tracer, level.before, data)


def _read_perfect(tracer: Tracer, levels: Sequence[_Level], handed: Sequence[SSAValue]) -> None:
    wanted = list(handed)
    if description := structured(levels[-1].op):
        wanted += _wanted_by(description)
    data = _data_of([op for level in levels for op in level.before], wanted)
    for level in levels:
        tracer.is_hoisting = level is not levels[-1]
        _trace_level(tracer, level, data)
    for value in handed:
        tracer.hand_on(value)
    last = levels[-1].op
    copied_axes = (
        ranked_type(last.operands[0]).get_num_dims() + 1 if last.name == "memref.copy" else 0
    )
    tracer.finish(len(tracer.counters), copied_axes=copied_axes)


def _read_round_inner_loops(
    tracer: Tracer, outer: Sequence[_Level], inner: Sequence[_Level], handed: Sequence[SSAValue]
) -> None:
    """Code before and after a chain of loops that carry values, or that store to one place."""
    chain, body = [level.carried() for level in inner], tracer.body
    for (level, nested), ((_, names, yielded), (initial, _, _)) in zip(
        pairwise(inner), pairwise(chain)
    ):
        passes_on = initial == names and yielded == nested.op.results
        if not (level.only_prepares and passes_on and all(name.has_one_use() for name in names)):
            raise Unplannable("its loops are not nested perfectly")
    after = outer[-1].after if outer else []
    ops = [op for level in (*outer, *inner) for op in level.before] + after
    data = _data_of(ops, [*chain[0][0], *chain[-1][2], *handed])
    tracer.steps = body.before
    for level in outer:
        tracer.is_hoisting = level is not outer[-1]
        _trace_level(tracer, level, data)
    firsts = [tracer.value(value)[0] for value in chain[0][0]]
    outer_count, tracer.steps = len(tracer.counters), body.inner
    for result, *names in zip(inner[0].op.results, *(link[1] for link in chain)):
        tracer.values.update(dict.fromkeys([result, *names], (tracer.fresh(result.type),)))
    for level in inner:
        tracer.is_hoisting = level is not inner[-1]
        _trace_level(tracer, level, data)
    for first, *ends in zip(firsts, chain[0][1], chain[-1][2]):
        name, following = (tracer.value(value)[0] for value in ends)
        body.carried.append((first, name, following))
    tracer.steps = body.after
    _trace(tracer, after, data)
    for value in handed:
        tracer.hand_on(value)
    nest = tracer.finish(outer_count)
    if nest.limit and any(stride != 0 for stride in nest.limit.strides[nest.rank - nest.inner :]):
        raise Unplannable(MOVING_BOUNDS)
    strides = [
        stride for stream in nest.written for stride in stream.strides[nest.rank - nest.inner :]
    ]
    if not body.carried and any(stride != 0 for stride in strides):
        raise Unplannable("its loops are not nested perfectly")


def trace_nest(tracer: Tracer, ops: Iterable[Operation], handed: Sequence[SSAValue] = ()) -> None:
    levels = _levels(tracer.root, ops)
    for depth, (level, nested) in enumerate(pairwise(levels), 1):
        if nested.op.results or not level.only_prepares:
            return _read_round_inner_loops(tracer, levels[:depth], levels[depth:], handed)
    _read_perfect(tracer, levels, handed)


def read_nest(op: Operation, symbolic: Symbolic) -> LoopNest:
    """Raises `Unplannable`."""
    if op.results:
        raise Unplannable("it carries values from each iteration to the next")
    trace_nest(Tracer(op, symbolic, found := LoopNest()), body_ops(op))
    return found


def read_total(loop: Operation, symbolic: Symbolic) -> LoopNest:
    """A loop with results, as if another of one iteration stored those. Raises `Unplannable`."""
    tracer = Tracer(loop, symbolic, found := LoopNest())
    tracer.new_axis(1)
    _read_round_inner_loops(tracer, (), _levels(loop, body_ops(loop)), loop.results)
    return found
