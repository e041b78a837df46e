"""Which strided memrefs must stay as they are.

An identity memref starts at the base pointer and runs upwards. So it can stand for a view only
if the buffer does too, which is not so for every array that Python or C passes in.
"""

from collections.abc import Iterator
from typing import cast

from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import allocated_view, is_strided, type_view
from xdsl_memref_ext.dialects.values import values_made_by
from xdsl_memref_ext.dialects.view_semantics import QUERIES, mixed, result_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.transforms.channels import BRANCHES, IN, Slot, signature_slots
from xdsl_memref_ext.transforms.effects import is_memref
from xdsl_memref_ext.transforms.module_symbols import has_body, is_public
from xdsl_memref_ext.transforms.nearby import Nearby
from xdsl_memref_ext.transforms.normalize.boundaries import ALLOCATIONS
from xdsl_memref_ext.transforms.normalize.obstacles import (
    Obstacle,
    Obstacles,
    functions_used_as_values,
    has_strides,
    is_open,
)
from xdsl_memref_ext.transforms.redirect import ELEMENT_ACCESSES
from xdsl_memref_ext.transforms.symbolic import view_source

BUFFER_USERS = (
    "memref.dealloc",
    "memref.extract_aligned_pointer_as_index",
    "memref.reinterpret_cast",
)
"""The ops that want only the buffer of their first operand."""
RETYPING = ("memref.cast", "memref.subview", "memref.transpose", "linalg.reshape")
"""The views whose result may have the identity layout while their source has not."""

_ELSEWHERE = "whose buffer may not start at its base pointer, so its views stay strided"


def _starts_buffer(kind: Attribute, in_signature: bool) -> bool:
    """Whether the buffer of any value of this type starts at the base pointer.

    An array from outside starts its buffer there if the signature leaves the offset open.
    """
    if not isinstance(kind, MemRefType) or not is_strided(kind):
        return in_signature or isinstance(kind, MemRefType)
    view = type_view(kind)
    return view.span()[0] == 0 or (in_signature and not isinstance(view.offset, int))


def _reaches_below_base(allocation: Operation) -> bool:
    kind, operands, number = result_type(allocation), iter(allocation.operands), Nearby().wrapping
    sizes = mixed(kind.get_shape(), operands, number)
    view = allocated_view(kind, sizes, list(map(number, operands)))
    is_negative = any(fn.lt(field, 0) == 1 for field in (view.offset, *view.strides))
    return is_negative and fn.le(0, view.span()[0]) != 1


class StridedObstacles(Obstacles):
    def __init__(self, module: ModuleOp) -> None:
        super().__init__(mutual=False)
        self._module = module
        self._fixed: set[object] = set(functions_used_as_values(module))
        for op in module.walk():
            self._visit(op)
        self.spread()

    def may_change(self, slot: Slot) -> bool:
        owner = slot[0][0]
        return slot not in self.blocked and owner not in self._fixed and not is_open(owner)

    def _visit(self, op: Operation) -> None:
        _, received = self.link_channels(op)
        if op.name == "func.func":
            self._visit_signature(op)
        if op.name not in BRANCHES:
            for argument in (a for block in op.successors for a in block.args if is_memref(a)):
                self._fixed.add(argument.owner)
                self._comes_from_outside(argument, argument.type, op, "passes on")
        for value in values_made_by(op):
            if not is_memref(value) or value in received:
                continue
            if (source := view_source(value)) is not None:
                self.link(source, value)
            elif op.name not in ALLOCATIONS:
                self._comes_from_outside(value, value.type, op, "gives")
            elif has_strides(value.type) and _reaches_below_base(op):
                self.block(value, op, f"allocates '{value.type}', which has negative addresses")

    def _visit_signature(self, function: Operation) -> None:
        is_callable = is_public(function) or function in self._fixed
        for slot, kind in signature_slots(function):
            if slot[0][1] == IN and is_callable and has_body(function):
                self._comes_from_outside(slot, kind, function, "takes")
            elif slot[0][1] != IN and not has_body(function):
                self._comes_from_outside(slot, kind, function, "returns")

    def _comes_from_outside(
        self, node: SSAValue | Slot, kind: Attribute, op: Operation, verb: str
    ) -> None:
        if not _starts_buffer(kind, op.name == "func.func"):
            self.block(node, op, f"{verb} '{kind}', {_ELSEWHERE}")

    def remaining(self) -> Iterator[Obstacle]:
        """Why each strided memref is still there, in a module that has been normalized."""
        yield from self.found
        for op in self._module.walk():
            if op.name == "func.func" and (is_open(op) or op in self._fixed):
                for kind in dict.fromkeys(kind for _, kind in signature_slots(op)):
                    if has_strides(kind):
                        yield Obstacle(op, f"keeps '{kind}' in its signature, which others rely on")
            elif op.name == "memref.global" and has_strides(kind := op.properties["type"]):
                yield Obstacle(op, f"keeps '{kind}', because globals are not flattened")
            elif op.name not in ELEMENT_ACCESSES and not _makes_strided_view(op):
                free = (operand for operand in op.operands if operand not in self.blocked)
                for kind in dict.fromkeys(v.type for v in free if has_strides(v.type)):
                    if op.name not in (*BUFFER_USERS, *QUERIES):
                        yield Obstacle(op, f"needs the logical shape of '{kind}'")


def _makes_strided_view(op: Operation) -> bool:
    result = cast(SSAValue, op.results[0]) if op.results else None
    return result is not None and view_source(result) is not None and has_strides(result.type)
