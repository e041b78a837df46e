"""Applies the patterns to the ops of one function, in an order in which definitions come first."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects import scf
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.dominance import reverse_postorder
from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.transforms.effects import is_memref
from xdsl_memref_ext.transforms.llvm_types import llvm_type
from xdsl_memref_ext.transforms.pointer_emitter import PointerEmitter
from xdsl_memref_ext.transforms.to_llvm.accesses import ACCESS_PATTERNS
from xdsl_memref_ext.transforms.to_llvm.allocations import (
    ALLOCATION_PATTERNS,
    check_outlives,
    check_stack,
    restore_stack,
)
from xdsl_memref_ext.transforms.to_llvm.calls import CALL_PATTERNS, is_check, plain_inputs
from xdsl_memref_ext.transforms.to_llvm.descriptors import (
    Lowered,
    Unranked,
    copied,
    from_arguments,
    pack,
    unpack,
)
from xdsl_memref_ext.transforms.to_llvm.globals import get_global_pattern
from xdsl_memref_ext.transforms.to_llvm.lowering import Lowering, Pattern, Program
from xdsl_memref_ext.transforms.to_llvm.printing import print_pattern
from xdsl_memref_ext.transforms.to_llvm.views import VIEW_PATTERNS

_PATTERNS: dict[str, Pattern] = {
    **VIEW_PATTERNS,
    **ALLOCATION_PATTERNS,
    **ACCESS_PATTERNS,
    **CALL_PATTERNS,
    "memref.get_global": get_global_pattern,
    "vector.print": print_pattern,
}
# These only pass their operands on, so they take descriptors as they took memrefs.
_PASS_ON = ("scf.", "cf.", "arith.select", "memref.alloca_scope")


class BodyLowering(Lowering):
    def __init__(self, program: Program, function: Operation) -> None:
        self.function = function
        super().__init__(program, PointerEmitter(function.regions[0].blocks[0], program.symbols))
        self._replaced: list[Operation] = []
        self._packed: list[SSAValue] = []
        self._scopes: list[Operation] = []

    def run(self, name: str, *, recursive: bool) -> None:
        emit, entry, signature = self.emit, self.emit.entry, self.program.signature(name)
        old = entry.args
        new = [entry.insert_arg(part, len(entry.args)) for part in plain_inputs(signature)]
        ops = list(entry.ops)
        emit.move_before(ops[0])
        if recursive:
            check_stack(self, self.program.sources[name], 0)
        self._bind(old, from_arguments(emit, signature.inputs.data, new))
        self._lower_region(self.function.regions[0], ops)
        restore_stack(self)
        for op in reversed(self._replaced):
            op.detach()
            op.erase(safe_erase=False)
        for argument in reversed(old):
            entry.erase_arg(argument, safe_erase=False)
        for value in self._packed:
            Rewriter.replace_value_with_new_type(value, llvm_type(value.type))
        for scope in self._scopes:
            _to_execute_region(scope)

    def _bind(self, values: Sequence[SSAValue], lowered: Sequence[Lowered]) -> None:
        for value, new in zip(values, lowered, strict=True):
            if isinstance(new, SSAValue):
                value.replace_all_uses_with(new)
            else:
                self.descriptors[value] = new

    def _lower_region(self, region: Region, entry_ops: list[Operation] | None = None) -> None:
        if region.first_block is None:
            return
        order = reverse_postorder([region.first_block], set())
        for block in set(region.blocks).difference(order):
            region.erase_block(block, safe_erase=False)
        with self.emit.scope():
            self._lower_block(order[0], entry_ops)
            for block in order[1:]:
                with self.emit.scope():
                    self._lower_block(block)

    def _lower_block(self, block: Block, ops: list[Operation] | None = None) -> None:
        if ops is None:
            ops = list(block.ops)
            self._receive(block.args, ops[0], again=True)
        for op in ops:
            self.emit.move_before(op)
            if (pattern := _PATTERNS.get(op.name)) and not is_check(op):
                self._bind(op.results, pattern(self, op) or ())
                self._replaced.append(op)
            else:
                self._keep(op)

    def _keep(self, op: Operation) -> None:
        if any(map(is_memref, (*op.operands, *op.results))) and not op.name.startswith(_PASS_ON):
            raise error_at(op, "cannot be lowered to LLVM")
        for position, operand in enumerate(op.operands):
            if operand in self.descriptors:
                if op.name == "memref.alloca_scope.return":
                    check_outlives(self, op, self[operand])
                op.operands[position] = pack(self.emit, operand.type, self[operand])
        if op.name == "memref.alloca_scope":
            self._scopes.append(op)
        for region in op.regions:
            self._lower_region(region)
        if op.next_op is not None:
            self._receive(op.results, op.next_op, again=False)

    def _receive(self, values: Sequence[SSAValue], user: Operation, *, again: bool) -> None:
        """Unpack memrefs that control flow brings. They may come `again`, in a loop."""
        memrefs = list(filter(is_memref, values))
        if not memrefs:
            return
        emit = self.emit
        emit.move_before(user)
        descriptors = [unpack(emit, value.type, value) for value in memrefs]
        # The next iteration overwrites the memory of an unranked descriptor. It is copied twice,
        # because the values may swap places.
        for _ in range(2 if again else 0):
            descriptors = [copied(emit, d) if isinstance(d, Unranked) else d for d in descriptors]
        self._bind(memrefs, descriptors)
        self._packed += memrefs


def _to_execute_region(scope: Operation) -> None:
    region = scope.detach_region(0)
    terminator = cast(Any, region.block.last_op)
    Rewriter.replace_op(terminator, scf.YieldOp(*terminator.operands))
    Rewriter.replace_op(
        scope, scf.ExecuteRegionOp.create(result_types=scope.result_types, regions=[region])
    )
