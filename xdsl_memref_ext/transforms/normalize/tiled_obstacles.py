"""Which tiled memrefs must stay as they are. One use that needs the type stops all the others."""

from typing import Any, cast

from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Operation

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.dialects.symbols import referenced
from xdsl_memref_ext.dialects.values import values_made_by
from xdsl_memref_ext.layout.expr import Symbol
from xdsl_memref_ext.transforms.channels import BRANCHES, Node, signature_slots
from xdsl_memref_ext.transforms.induction import accessed_memref
from xdsl_memref_ext.transforms.normalize import tiled_types
from xdsl_memref_ext.transforms.normalize.boundaries import ALLOCATIONS
from xdsl_memref_ext.transforms.normalize.obstacles import (
    Obstacles,
    functions_used_as_values,
    is_tiled,
)
from xdsl_memref_ext.transforms.normalize.strided_obstacles import BUFFER_USERS
from xdsl_memref_ext.transforms.redirect import ELEMENT_ACCESSES

CASTS = ("memref.cast", "memref.memory_space_cast", "memref.assume_alignment")
_ANY_LAYOUT = (*BUFFER_USERS, "memref.dim", "memref.rank", "memref.prefetch")


def is_linear(kind: Any) -> bool:
    unknown = [Symbol().expr for _ in range(tiled_types.index_count(kind))]
    return tiled_types.as_strided(kind, unknown) is not None


def _keeps_layout(op: Operation) -> bool:
    return op.name in CASTS and is_tiled(op.operands[0].type) and is_tiled(op.results[0].type)


def _can_use(op: Operation, position: int) -> bool:
    operand = op.operands[position]
    if op.name in ELEMENT_ACCESSES:
        return operand is accessed_memref(op)
    if op.name == "memref.copy" and all(isinstance(t, MemRefType) for t in op.operand_types):
        return True
    if op.name in ("memref.copy", "memref.cast") and is_linear(operand.type):
        return True
    return op.name in _ANY_LAYOUT or _keeps_layout(op) or structured(op) is not None


class TiledObstacles(Obstacles):
    def __init__(self, module: ModuleOp) -> None:
        super().__init__(mutual=True)
        self._used_as_values = functions_used_as_values(module)
        for op in module.walk():
            self._visit(op)
        self.spread()

    def _visit(self, op: Operation) -> None:
        sent, received = self.link_channels(op)
        for position, operand in enumerate(op.operands):
            if is_tiled(operand.type) and position not in sent and not _can_use(op, position):
                self.block(operand, op, f"needs '{operand.type}' with its logical shape")
        for value in values_made_by(op):
            if not is_tiled(value.type):
                continue
            if _keeps_layout(op):
                self.link(op.operands[0], value)
            elif op.name == "memref.get_global":
                self.link(referenced(op, "name"), value)
            elif op.name not in ALLOCATIONS and value not in received:
                self.block(value, op, f"gives '{value.type}', whose storage is unknown")
            self._check_type(value, value.type, op)
        if op.name not in BRANCHES:
            for value in (a for block in op.successors for a in block.args if is_tiled(a.type)):
                self.block(value, op, f"cannot pass on the storage of '{value.type}'")
        if op.name == "func.func":
            self._visit_signature(op)
        elif op.name == "memref.global" and is_tiled(kind := op.properties["type"]):
            self._check_type(op, kind, op)
            if tiled_types.index_count(cast(MemRefType, kind)):
                self.block(op, op, f"has no values for the symbols of '{kind}'")

    def _visit_signature(self, function: Operation) -> None:
        for slot, kind in signature_slots(function):
            if not is_tiled(kind):
                continue
            self._check_type(slot, kind, function)
            if user := self._used_as_values.get(function):
                self.block(slot, user, f"fixes the type of a function that has '{kind}'")

    def _check_type(self, node: Node, kind: Any, op: Operation) -> None:
        if tiled_types.has_negative_indices(kind):
            self.block(node, op, f"has '{kind}', whose layout gives negative indices")
