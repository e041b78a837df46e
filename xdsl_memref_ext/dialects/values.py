"""Where SSA values come from."""

from collections.abc import Iterator

from xdsl.dialects.builtin import FunctionType
from xdsl.ir import Attribute, Operation, SSAValue


def producer(value: SSAValue, *names: str) -> Operation | None:
    """The op that defines `value`, if it has one of `names`."""
    owner = value.owner
    return owner if isinstance(owner, Operation) and owner.name in names else None


def values_made_by(op: Operation) -> Iterator[SSAValue]:
    """The results of `op`, and the arguments of its blocks."""
    yield from op.results
    for region in op.regions:
        for block in region.blocks:
            yield from block.args


def declared_types(op: Operation) -> Iterator[Attribute]:
    yield from (value.type for value in values_made_by(op))
    if isinstance(signature := op.properties.get("function_type"), FunctionType):
        yield from (*signature.inputs, *signature.outputs)
    if op.name == "memref.global" and "type" in op.properties:
        yield op.properties["type"]
