"""What each op requires of the values that it gets."""

from collections.abc import Iterator
from typing import Any, cast

from xdsl.dialects.builtin import AffineMapAttr, IntegerType, MemRefType, VectorType
from xdsl.ir import Attribute, Operation

from xdsl_memref_ext.dialects.affine_numbers import divisors_in, evaluate
from xdsl_memref_ext.dialects.memref_types import bit_width, ranked_type
from xdsl_memref_ext.dialects.structured import shape_requirements, structured
from xdsl_memref_ext.dialects.symbols import referenced
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS, Numbers
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout import requirements as require
from xdsl_memref_ext.layout.requirements import Requirement, Requirements
from xdsl_memref_ext.transforms.effects import is_memref, written_operands
from xdsl_memref_ext.transforms.induction import (
    ACCESSES,
    access_indices,
    accessed_memref,
    loop_bounds,
)
from xdsl_memref_ext.transforms.lower_structured import operand_shapes
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import SIZED_ALLOCATIONS, Symbolic, view_source

SIGNED_QUOTIENTS = ("arith.divsi", "arith.floordivsi", "arith.ceildivsi")
DIVISIONS = (*SIGNED_QUOTIENTS, "arith.divui", "arith.ceildivui", "arith.remsi", "arith.remui")


def is_word(value_type: Attribute) -> bool:
    """Whether values of this type are numbers of the algebra."""
    return value_type == INDEX or (
        isinstance(value_type, IntegerType) and 1 < value_type.bitwidth <= 64
    )


def requirements_of(op: Operation, symbolic: Symbolic, number: Numbers) -> Requirements:
    """The requirements that can be told without running anything. `number` reads indices."""
    yield from _positive_divisors(op, symbolic)
    yield from _writable(op, symbolic)
    if op.name in ACCESSES:
        yield from _access(op, symbolic, number)
    elif op.name in VIEW_OPS:
        if derived := symbolic.derived(op):
            yield from derived.requirements()
    elif op.name in SIZED_ALLOCATIONS:
        yield from require.valid_sizes(symbolic.allocated_sizes(op))
    elif op.name == "memref.dim" and isinstance(ranked := op.operands[0].type, MemRefType):
        yield require.has_axis(number(op.operands[1]), ranked.get_num_dims())
    elif op.name == "memref.copy" and all(isinstance(t, MemRefType) for t in op.operand_types):
        source, target = (symbolic.view(operand).sizes for operand in op.operands)
        yield from map(require.same_size, range(len(source)), source, target)
    elif op.name in DIVISIONS and is_word(op.results[0].type):
        yield from _division(op, symbolic)
    elif description := structured(op):
        yield from shape_requirements(description, operand_shapes(description, symbolic))
    elif op.name == "scf.for" and op.get_attr_or_prop("unsignedCmp") is not None:
        lower, upper, step = map(symbolic.number, op.operands[:3])
        same_half = fn.eq(fn.lt(lower, 0), fn.lt(upper, 0))
        is_empty = fn.select(same_half, fn.le(upper, lower), fn.lt(lower, 0))
        yield Requirement(fn.any_of(fn.ne(step, 0), fn.ne(is_empty, 0)), "step 0 is not positive")
    elif op.regions:
        for bounds in loop_bounds(op, symbolic.number) or ():
            runs = fn.any_of(fn.lt(0, bounds.step), fn.le(bounds.upper, bounds.lower))
            yield Requirement(runs, "step {} is not positive", (bounds.step,))


def _access(op: Operation, symbolic: Symbolic, number: Numbers) -> Requirements:
    memref = accessed_memref(op)
    sizes, indices = symbolic.view(memref).sizes, list(access_indices(op, number))
    yield from require.in_bounds(indices, sizes)
    moved = (op.results or op.operands)[0].type
    if isinstance(moved, VectorType) and moved != ranked_type(memref).element_type:
        lanes = (1,) * (len(sizes) - moved.get_num_dims()) + moved.get_shape()
        yield from require.in_bounds([i + n - 1 for i, n in zip(indices, lanes)], sizes)


def _writable(op: Operation, symbolic: Symbolic) -> Requirements:
    """Covers the views of a constant global that reach `op` without calls or control flow."""
    for target in filter(is_memref, written_operands(op) or ()):
        root = symbolic.base(target)
        while (source := view_source(root)) is not None:
            root = symbolic.base(source)
        get_global = producer(root, "memref.get_global")
        if get_global and "constant" in referenced(get_global, "name").properties:
            views = [symbolic.view(v) for v in op.operands if isinstance(v.type, MemRefType)]
            if views:
                is_idle = fn.any_of(*(view.is_empty for view in views))
                yield Requirement(is_idle, "writes to a constant global")


def _division(op: Operation, symbolic: Symbolic) -> Requirements:
    left, right = map(symbolic.number, op.operands)
    yield Requirement(fn.ne(right, 0), "division by zero: {} / {}", (left, right))
    if op.name in SIGNED_QUOTIENTS:
        lowest = -(2 ** (bit_width(op.results[0].type) - 1))
        fits = fn.any_of(fn.ne(right, -1), fn.ne(left, lowest))
        yield Requirement(fits, "division overflows: {} / {}", (left, right))


def _positive_divisors(op: Operation, symbolic: Symbolic) -> Iterator[Requirement]:
    attribute = op.properties.get("map") if op.name.startswith("affine.") else None
    if not isinstance(attribute, AffineMapAttr) or not attribute.data.num_symbols:
        return
    affine_map = cast(Any, attribute).data
    count = affine_map.num_dims + affine_map.num_symbols
    operands = [symbolic.number(value) for value in op.operands[-count:]]
    dims, symbols = operands[: affine_map.num_dims], operands[affine_map.num_dims :]
    for divisor in (evaluate(part, dims, symbols) for part in divisors_in(affine_map)):
        yield Requirement(fn.lt(0, divisor), "division by zero or less: {}", (divisor,))
