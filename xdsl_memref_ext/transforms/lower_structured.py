"""Writes `memref.copy` and structured linalg ops as `scf.for` loops, in their defined order."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.structured import Structured, loop_extents, structured
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.module_symbols import AS_WRITTEN
from xdsl_memref_ext.transforms.symbolic import Symbolic


def operand_shapes(description: Structured, symbolic: Symbolic) -> list[Sequence[Num]]:
    return [
        symbolic.view(operand).sizes if isinstance(operand.type, MemRefType) else ()
        for operand in (*description.inputs, *description.outputs)
    ]


def emit_nest(
    emitter: Emitter,
    extents: Sequence[Num],
    body: Callable[[list[Num]], None],
    *,
    as_written: bool = False,
) -> None:
    """Loops from zero to each of `extents`, round `body(indices)`."""

    def level(indices: list[Num]) -> None:
        if len(indices) == len(extents):
            body(indices)
        else:
            emitter.loop(
                0,
                extents[len(indices)],
                lambda index: level([*indices, index]),
                as_written=as_written,
            )

    for bound in (0, 1, *extents):
        emitter.index(bound)  # outside the nest, so that it is perfect
    level([])


def _own_indices(op: Operation) -> Iterator[Operation]:
    """A `linalg.index` in a nested linalg op counts the loops of that."""
    if op.name == "linalg.index":
        yield op
    elif structured(op) is None:
        for inner in (inner for region in op.regions for b in region.blocks for inner in b.ops):
            yield from _own_indices(inner)


def emit_loops(emitter: Emitter, op: Operation) -> None:
    """The loops of `op`. Those of a copy are right only if its operands do not overlap."""
    description = structured(op)
    if description is None:
        source, target = op.operands

        def copy(indices: list[Num]) -> None:
            emitter.store_element(emitter.load_element(source, indices), target, indices)

        return emit_nest(emitter, emitter.symbolic.view(target).sizes, copy)
    if op.results:
        raise error_at(op, "cannot be lowered: it works on tensors, so bufferize it first")
    operands = (*description.inputs, *description.outputs)

    def body(indices: list[Num]) -> None:
        places = [apply_map(affine_map, indices) for affine_map in description.maps]
        values: dict[SSAValue, SSAValue] = {}
        for argument, operand, place in zip(description.body.args, operands, places):
            if not isinstance(operand.type, MemRefType):
                values[argument] = operand
            elif argument.first_use is not None:
                values[argument] = emitter.load_element(operand, place)
        *steps, terminator = description.body.ops
        for step in steps:
            clone = emitter.insert(step.clone(values))
            clone.location = step.location
            for nested in list(_own_indices(clone)):
                index = emitter.index(indices[cast(Any, nested.properties["dim"]).value.data])
                nested.results[0].replace_all_uses_with(index)
                if nested is clone:
                    values[step.results[0]] = index
                Rewriter.erase_op(nested)
        results = zip(terminator.operands, description.outputs, places[len(description.inputs) :])
        for result, output, place in results:
            emitter.store_element(values.get(result, result), output, place)

    shapes = operand_shapes(description, emitter.symbolic)
    emit_nest(
        emitter, loop_extents(description, shapes), body, as_written=AS_WRITTEN in op.attributes
    )


def lower_structured(op: Operation, symbolic: Symbolic | None = None) -> None:
    """Replace `op` with its loops. They hold clones of its body, so lower inner ops first."""
    emit_loops(Emitter(op, symbolic), op)
    Rewriter.erase_op(op)
