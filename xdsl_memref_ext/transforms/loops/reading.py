"""Reads a copy, a linalg op or a nest of `scf` and `affine` loops as a `LoopNest`."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from xdsl.dialects.builtin import IntegerType, MemRefType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import is_side_effect_free

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.memref_types import element_bytes
from xdsl_memref_ext.dialects.structured import Structured, loop_extents, structured
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS
from xdsl_memref_ext.layout.expr import Symbol, as_atom
from xdsl_memref_ext.transforms.emitter import INDEX
from xdsl_memref_ext.transforms.induction import (
    COUNTED_LOOPS,
    LOADS,
    STORES,
    access_indices,
    accessed_memref,
    loop_bounds,
)
from xdsl_memref_ext.transforms.loops.body import Load, LoopNest, Store, Unplannable
from xdsl_memref_ext.transforms.loops.tracing import Tracer
from xdsl_memref_ext.transforms.lower_structured import operand_shapes
from xdsl_memref_ext.transforms.symbolic import Symbolic

_MAX_BODY_OPS = 512
_HARMLESS = (VIEW_OPS - {"memref.reshape"}) | {
    "memref.dim",
    "memref.extract_strided_metadata",
    "linalg.index",
}


def is_nest(op: Operation) -> bool:
    return op.name in COUNTED_LOOPS or op.name == "memref.copy" or structured(op) is not None


def read_nest(op: Operation, symbolic: Symbolic) -> LoopNest:
    """Raises `Unplannable`."""
    tracer = Tracer(op, symbolic)
    if op.name == "memref.copy":
        return _read_copy(tracer, *op.operands)
    if description := structured(op):
        return _read_structured(tracer, description)
    if op.results:
        raise Unplannable("it carries values from each iteration to the next")
    return _read_loops(tracer, op)


def _read_copy(tracer: Tracer, source: SSAValue, target: SSAValue) -> LoopNest:
    if not isinstance(source.type, MemRefType) or not isinstance(target.type, MemRefType):
        raise Unplannable("an operand is unranked")
    if (size := element_bytes(source.type.element_type)) is None:
        raise Unplannable("its elements have no known size")
    views = [tracer.symbolic.view(operand) for operand in (source, target)]
    indices = [
        tracer.new_axis(a if isinstance(a, int) else b) for a, b in zip(*(v.sizes for v in views))
    ]
    word = min(size & -size, 8)
    part, bits = tracer.new_axis(size // word), tracer.fresh(IntegerType(8 * word))
    tracer.steps.append(Load(tracer.word_access(source, indices, word, part, is_store=False), bits))
    tracer.steps.append(Store(tracer.word_access(target, indices, word, part, is_store=True), bits))
    return tracer.finish(len(tracer.counters), is_copy=True)


def _read_structured(tracer: Tracer, description: Structured) -> LoopNest:
    operands = (*description.inputs, *description.outputs)
    shapes = operand_shapes(description, tracer.symbolic)
    indices = [tracer.new_axis(extent) for extent in loop_extents(description, shapes)]
    places = [apply_map(affine_map, indices) for affine_map in description.maps]
    *ops, terminator = description.body.ops
    for argument, operand, place in zip(description.body.args, operands, places):
        if argument.first_use is not None:
            is_array = isinstance(operand.type, MemRefType)
            tracer.values[argument] = (
                tracer.load(operand, place) if is_array else tracer.value(operand)
            )
    for op in ops:
        if op.name == "linalg.index":
            symbol = tracer.symbolic.symbol(op.results[0])
            tracer.inductions[symbol] = indices[cast(Any, op.properties["dim"]).value.data]
    _trace(tracer, ops, _data_of(ops, terminator.operands))
    for result, output, place in zip(
        terminator.operands, description.outputs, places[len(description.inputs) :]
    ):
        tracer.store(result, output, place)
    return tracer.finish(len(indices))


def _is_index_arithmetic(value: SSAValue) -> bool:
    """Such a value is traced as a counter, and not op by op."""
    op = value.owner
    return value.type == INDEX and (
        isinstance(op, Block) or op.name in ("affine.apply", "linalg.index", "memref.dim")
    )


def _data_of(ops: Sequence[Operation], wanted: Iterable[SSAValue]) -> set[SSAValue]:
    """The values that stores depend on other than through an address."""
    data = set(wanted)
    for op in reversed(ops):
        if op.name in STORES:
            data.add(op.operands[0])
        elif op.name not in LOADS and any(
            r in data and not _is_index_arithmetic(r) for r in op.results
        ):
            data.update(op.operands)
    return data


def _trace(tracer: Tracer, ops: Sequence[Operation], data: set[SSAValue]) -> None:
    number = tracer.symbolic.wrapping
    for op in ops:
        if op.name in STORES:
            tracer.store(op.operands[0], accessed_memref(op), access_indices(op, number))
        elif op.regions or not (
            op.name in LOADS
            or op.name in _HARMLESS
            or op.name.startswith(("arith.", "math."))
            or is_side_effect_free(op)
        ):
            raise Unplannable(
                "it holds a run-time check"
                if "memref_ext.message" in op.attributes
                else f"it holds a '{op.name}'"
            )
        elif op.name == "arith.constant" or data.isdisjoint(op.results):
            continue
        elif op.name in LOADS:
            tracer.values[op.results[0]] = tracer.load(
                accessed_memref(op), access_indices(op, number)
            )
        elif _is_index_arithmetic(op.results[0]):
            tracer.values[op.results[0]] = (tracer.count(number(op.results[0])),)
        else:
            tracer.compute(op)


def _levels(root: Operation) -> list[tuple[Operation, list[Operation], list[Operation]]]:
    """Each loop of a chain, with its ops before and after the next loop, less its terminator."""
    levels: list[tuple[Operation, list[Operation], list[Operation]]] = []
    loop, budget = root, _MAX_BODY_OPS
    while loop is not None:
        outer, loop = loop, None
        sides: tuple[list[Operation], list[Operation]] = ([], [])
        for op in outer.regions[0].block.ops:
            if (budget := budget - 1) < 0:
                raise Unplannable(f"it has more than {_MAX_BODY_OPS} ops")
            if op.name in COUNTED_LOOPS and loop is None:
                loop = op
            elif op.next_op is not None:
                sides[loop is not None].append(op)
        levels.append((outer, *sides))
    return levels


def _enter(tracer: Tracer, loop: Operation, data: set[SSAValue]) -> None:
    all_bounds = loop_bounds(loop, tracer.symbolic.number)
    arguments = loop.regions[0].block.args
    if all_bounds is None or any(
        argument.type != INDEX for argument in arguments[: len(all_bounds)]
    ):
        raise Unplannable("a loop does not count with a signed index")
    for argument, bounds in zip(arguments, all_bounds):
        if not isinstance(bounds.step, int) or bounds.step < 1:
            raise Unplannable("the step of a loop is not a constant")
        index = tracer.resolved(bounds.lower) + tracer.new_axis(bounds.trips) * bounds.step
        tracer.inductions[cast(Symbol, as_atom(tracer.symbolic.number(argument)))] = index
        if argument in data:
            tracer.values[argument] = (tracer.count(tracer.symbolic.number(argument)),)


def _carried(loop: Operation) -> tuple[Sequence[SSAValue], Sequence[SSAValue], Sequence[SSAValue]]:
    """What a loop starts with, what it calls that, and what it yields."""
    count, block = len(loop.results), loop.regions[0].block
    if count and not loop.name.endswith(".for"):
        raise Unplannable("it holds a parallel reduction")
    yielded = cast(Operation, block.last_op).operands
    return (
        loop.operands[len(loop.operands) - count :],
        block.args[len(block.args) - count :],
        tuple(yielded),
    )


def _read_loops(tracer: Tracer, root: Operation) -> LoopNest:
    """Outer loops, then perhaps code round a chain of inner loops that carry values or stand still."""
    levels = _levels(root)
    is_perfect = [
        not inner.results and not after and not any(op.name in STORES for op in before)
        for (_, before, after), (inner, _, _) in zip(levels, levels[1:])
    ]
    split = is_perfect.index(False) + 1 if False in is_perfect else len(levels)
    chain = [_carried(loop) for loop, _, _ in levels[split:]]
    for (_, before, after), (inner, _, _), (_, names, yielded), (initial, _, _) in zip(
        levels[split:], levels[split + 1 :], chain, chain[1:]
    ):
        if (
            after
            or tuple(initial) != tuple(names)
            or yielded != tuple(inner.results)
            or any(op.name in STORES for op in before)
        ):
            raise Unplannable("its loops are not nested perfectly")
    ops = [op for _, before, _ in levels for op in before] + levels[split - 1][2]
    data = _data_of(ops, [*chain[0][0], *chain[-1][2]] if chain else ())
    body = tracer.body
    tracer.steps = body.before if chain else body.inner
    outer = 0
    for depth, (loop, before, _) in enumerate(levels):
        if depth == split:
            tracer.steps = body.inner
            for result, *names in zip(loop.results, *(link[1] for link in chain)):
                tracer.values.update(dict.fromkeys([result, *names], (tracer.fresh(result.type),)))
        _enter(tracer, loop, data)
        outer = len(tracer.counters) if depth < split else outer
        tracer.is_hoisting = depth + 1 not in (split, len(levels))
        _trace(tracer, before, data)
    if chain:
        ends = zip(chain[0][0], chain[0][1], chain[-1][2])
        body.carried = [
            cast(Any, tuple(tracer.value(value)[0] for value in values)) for values in ends
        ]
        tracer.steps = body.after
        _trace(tracer, levels[split - 1][2], data)
    found = tracer.finish(outer)
    inner_strides = [
        stride
        for stream in found.nest.written
        for stride in stream.strides[found.nest.rank - found.nest.inner :]
    ]
    if not body.carried and any(stride != 0 for stride in inner_strides):
        raise Unplannable("its loops are not nested perfectly")
    return found
