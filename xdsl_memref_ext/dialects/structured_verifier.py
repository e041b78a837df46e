"""What makes a structured linalg op valid."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from xdsl.dialects.builtin import DYNAMIC_INDEX, ShapedType
from xdsl.ir import Operation
from xdsl.ir.affine import AffineDimExpr, AffineMap

from xdsl_memref_ext.dialects.structured import Structured, shape_requirements, structured
from xdsl_memref_ext.dialects.structured_maps import (
    BINARY,
    SIGNATURES,
    element_of,
    integers,
    is_array,
    rank_of,
    window_count,
)
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.layout.expr import Symbol
from xdsl_memref_ext.limits import MAX_EXTENT

_ANY_ARITY = ("linalg.generic", "linalg.map", "linalg.reduce")
_ARRAYS_ONLY = ("linalg.map", "linalg.reduce", "linalg.transpose", "linalg.broadcast")


def verify_arity(name: str, properties: Mapping[str, Any], inputs: int, outputs: int) -> None:
    """The operand counts of an op whose body is implied."""
    expect(name != "linalg.elementwise" or "kind" in properties, "expected a 'kind'")
    function = properties["kind"].data if name == "linalg.elementwise" else name.partition(".")[2]
    if name in SIGNATURES:
        wanted = SIGNATURES[name].count(",")
    elif function == "select":
        wanted = 3
    else:
        wanted = 2 if function in (*BINARY, "contract") or function.endswith("signed") else 1
    message = "expected {} inputs and 1 output, but got {} and {}"
    expect((inputs, outputs) == (wanted, 1), message, wanted, inputs, outputs)


def verify_structured(op: Operation) -> None:
    _verify_attributes(op)
    description = cast(Structured, structured(op))
    if op.name not in _ANY_ARITY:
        verify_arity(op.name, op.properties, len(description.inputs), len(description.outputs))
    _verify_operands(op, description)
    _verify_maps(op, description.maps)
    _verify_body(op, description)
    shapes = [
        [
            Symbol("?", 0, MAX_EXTENT).expr if size == DYNAMIC_INDEX else size
            for size in (cast(ShapedType, operand).get_shape() if is_array(operand) else ())
        ]
        for operand in op.operand_types
    ]
    for need in shape_requirements(description, shapes):
        expect(need.condition != 0, need.message, *need.values)


def _verify_attributes(op: Operation) -> None:
    """Those that the indexing maps are made from."""
    expect(op.operands or op.name == "linalg.generic", "expected an output")
    windows = window_count(SIGNATURES.get(op.name, ""))
    for name in ("strides", "dilations"):
        if name in op.properties:
            values = integers(op, name)
            valid = len(values) == windows and all(isinstance(value, int) for value in values)
            expect(valid, "expected {} integers as its '{}'", windows, name)
    if op.name == "linalg.transpose":
        axes = list(integers(op, "permutation"))
        expect(sorted(axes) == list(range(len(axes))), "{} is not a permutation", axes)
    elif op.name in ("linalg.reduce", "linalg.broadcast"):
        axes = list(integers(op, "dimensions"))
        rank = rank_of(op.operands[0 if op.name == "linalg.reduce" else -1].type)
        valid = len(set(axes) & set(range(rank))) == len(axes)
        expect(valid, "expected distinct dimensions below {}, but got {}", rank, axes)
    if op.name == "linalg.reduce":
        axes = list(integers(op, "dimensions"))
        expect(axes == sorted(axes), "expected increasing dimensions, but got {}", axes)
        expect(len(op.operands) % 2 == 0, "expected as many outputs as inputs")


def _verify_operands(op: Operation, description: Structured) -> None:
    kinds = {operand.name for operand in op.operand_types if is_array(operand)}
    expect(len(kinds) < 2, "expected to have pure tensor or buffer semantics")
    for operand in op.operands if op.name in _ARRAYS_ONLY else description.outputs:
        expect(is_array(operand.type), "expected a ranked memref, but got '{}'", operand.type)
    if op.name == "linalg.fill":
        expect(not is_array(op.operands[0].type), "expected a scalar input")
    tensors = tuple(output.type for output in description.outputs if output.type.name == "tensor")
    expect(tuple(op.result_types) == tensors, "expected one result for each tensor output")


def _verify_maps(op: Operation, maps: Sequence[AffineMap]) -> None:
    message = "expected {} indexing maps, one for each operand, but got {}"
    expect(len(maps) == len(op.operands), message, len(op.operands), len(maps))
    iterators = cast(Any, op.properties.get("iterator_types"))
    loops = maps[0].num_dims if iterators is None else len(iterators)
    for position, (affine_map, operand) in enumerate(zip(maps, op.operand_types)):
        message = "expected indexing map #{} to have {} dimensions, one for each loop"
        expect(affine_map.num_dims == loops, message, position, loops)
        expect(not affine_map.num_symbols, "unexpected symbols in indexing map #{}", position)
        rank = len(affine_map.results)
        message = "expected operand #{} to have rank {}, but got '{}'"
        expect(rank == rank_of(operand), message, position, rank, operand)
    indices = [index for affine_map in maps for index in affine_map.results]
    alone = {index.position for index in indices if isinstance(index, AffineDimExpr)}
    for loop in range(loops):
        expect(loop in alone, "no operand gives the extent of loop d{}", loop)


def _verify_body(op: Operation, description: Structured) -> None:
    elements = tuple(map(element_of, op.operand_types))
    expect(
        tuple(description.body.arg_types) == elements,
        "expected the body to take ({}), but it takes ({})",
        *(", ".join(map(str, types)) for types in (elements, description.body.arg_types)),
    )
    terminator = description.body.last_op
    expect(terminator and terminator.name == "linalg.yield", "expected a 'linalg.yield'")
    wanted, yielded = elements[len(description.inputs) :], cast(Operation, terminator).operand_types
    expect(
        tuple(yielded) == wanted,
        "expected the body to yield ({}), but it yields ({})",
        *(", ".join(map(str, types)) for types in (wanted, yielded)),
    )
    loops = description.maps[0].num_dims if description.maps else 0
    for index in (inner for inner in description.body.ops if inner.name == "linalg.index"):
        loop = cast(Any, index.properties["dim"]).value.data
        expect(0 <= loop < loops, "has {} loops, but 'linalg.index' asks for loop {}", loops, loop)
