"""Reads a copy, a linalg op or a nest of `scf` and `affine` loops as a `LoopNest`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import Any, cast

from xdsl.dialects.builtin import IntegerType, MemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.memref_types import element_bytes, ranked_type
from xdsl_memref_ext.dialects.structured import Structured, loop_extents, structured
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, as_atom
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls
from xdsl_memref_ext.transforms.induction import (
    LOADS,
    STORES,
    access_indices,
    accessed_memref,
    loop_bounds,
)
from xdsl_memref_ext.transforms.loops.body import (
    MOVING_BOUNDS,
    Body,
    Load,
    LoopNest,
    Store,
    Unplannable,
)
from xdsl_memref_ext.transforms.loops.counters import Counter
from xdsl_memref_ext.transforms.loops.levels import (
    Level,
    body_ops,
    choices,
    data_of,
    levels_of,
    may_be_skipped,
    passes_on,
)
from xdsl_memref_ext.transforms.loops.speculation import (
    branches_round,
    may_belong_to_others,
    needs_to_run_always,
    only_sums_floats,
    overreaches,
)
from xdsl_memref_ext.transforms.loops.tracing import Tracer
from xdsl_memref_ext.transforms.lower_structured import operand_shapes
from xdsl_memref_ext.transforms.module_symbols import IN_PIECES
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic


def _trace(tracer: Tracer, ops: Sequence[Operation], data: set[SSAValue]) -> None:
    number = tracer.symbolic.wrapping
    for op in ops:
        if op.name == "scf.if":
            tracer.speculate(needs_to_run_always(op, tracer.root, tracer.symbolic))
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
            beyond = overreaches(op, tracer.root, tracer.symbolic)
            tracer.values[op.results[0]] = tracer.load(op.operands[0], indices, overreaches=beyond)
        elif op.name == "scf.if":
            for result, sides in zip(op.results, choices(op)):
                tracer.select(result, op.operands[0], *sides)
        elif counter := tracer.as_counter(op):
            tracer.values[op.results[0]] = (tracer.count(counter),)
        else:
            tracer.compute(op)


def _enter_loop(tracer: Tracer, loop: Operation, data: set[SSAValue]) -> None:
    all_bounds = loop_bounds(loop, tracer.symbolic.number)
    arguments = loop.regions[0].block.args
    if all_bounds is None or any(index.type != INDEX for index in arguments[: len(all_bounds)]):
        raise Unplannable("a loop does not count with a signed index")
    for argument, bounds in zip(arguments, all_bounds):
        induction = tracer.symbolic.number(argument)
        tracer.inductions[cast(Symbol, as_atom(induction))] = tracer.loop_index(
            bounds, may_be_gated=only_sums_floats(loop, tracer.symbolic)
        )
        if argument in data:
            tracer.values[argument] = (tracer.count(Counter(induction)),)
    if tracer.gate is not None:
        tracer.speculate(needs_to_run_always(loop, tracer.root, tracer.symbolic))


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
            index = cast(Symbol, as_atom(tracer.symbolic.number(op.results[0])))
            tracer.inductions[index] = indices[axis]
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
        ops = levels_of(op, body_ops(op))[0].before
        data = data_of(ops, _wanted_by(description), tracer.as_counter)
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
    ops = levels_of(op, body_ops(op))[0].before
    data = data_of(ops, _wanted_by(description), tracer.as_counter)
    indices = [axes[k] for k in range(len(axes))]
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


def _trace_level(tracer: Tracer, level: Level, data: set[SSAValue]) -> None:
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


def _read_perfect(tracer: Tracer, levels: Sequence[Level], handed: Sequence[SSAValue]) -> None:
    wanted = list(handed)
    if description := structured(levels[-1].op):
        wanted += _wanted_by(description)
    data = data_of([op for level in levels for op in level.before], wanted, tracer.as_counter)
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


def _trace_inner_loops(
    tracer: Tracer, body: Body, levels: Sequence[Level], data: set[SSAValue]
) -> None:
    """From the end of `body.before` to the start of `body.after`."""
    count = 1 + len(list(takewhile(passes_on, pairwise(levels))))
    chain, rest = [level.carried() for level in levels[:count]], levels[count:]
    firsts = [tracer.value(value)[0] for value in chain[0][0]]
    body.nested = nested = Body() if rest else None
    tracer.steps = nested.before if nested else body.inner
    for result, *names in zip(levels[0].op.results, *(link[1] for link in chain)):
        tracer.values.update(dict.fromkeys([result, *names], (tracer.fresh(result.type),)))
    for level in levels[:count]:
        tracer.is_hoisting = level is not levels[count - 1]
        _trace_level(tracer, level, data)
    if nested:
        outside = len(tracer.counters)
        _trace_inner_loops(tracer, nested, rest, data)
        nested.axes = len(tracer.counters) - outside
        _trace(tracer, levels[count - 1].after, data)
    for first, *ends in zip(firsts, chain[0][1], chain[-1][2]):
        name, following = (tracer.value(value)[0] for value in ends)
        body.carried.append((first, name, tracer.gated(following, name)))
    tracer.steps, tracer.gate = body.after, None


def _read_round_inner_loops(
    tracer: Tracer, outer: Sequence[Level], inner: Sequence[Level], handed: Sequence[SSAValue]
) -> None:
    """Code before and after loops that carry values, or that store to one place."""
    levels, body = (*outer, *inner), tracer.body
    ops = [op for level in levels for op in level.before]
    ops += (op for level in reversed(levels) for op in level.after)
    ends = (value for level in inner for values in level.carried()[::2] for value in values)
    data = data_of(ops, [*ends, *handed], tracer.as_counter)
    tracer.steps = body.before
    for level in outer:
        tracer.is_hoisting = level is not outer[-1]
        _trace_level(tracer, level, data)
    outer_count = len(tracer.counters)
    _trace_inner_loops(tracer, body, inner, data)
    _trace(tracer, outer[-1].after if outer else (), data)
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
    levels = levels_of(tracer.root, ops)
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
    _read_round_inner_loops(tracer, (), levels_of(loop, body_ops(loop)), loop.results)
    return found
