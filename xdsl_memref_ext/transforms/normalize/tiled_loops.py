"""What has to change shape before tiled memrefs do: whole-array ops, and public functions."""

from typing import Any, cast

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    MemRefType,
    ModuleOp,
    NoneAttr,
    StringAttr,
    SymbolRefAttr,
)
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.dialects.symbols import referenced
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import source_type
from xdsl_memref_ext.transforms.channels import signature_slots
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.lower_structured import lower_structured
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols, has_body, is_public
from xdsl_memref_ext.transforms.normalize.boundaries import ALLOCATIONS
from xdsl_memref_ext.transforms.normalize.obstacles import Obstacles, is_tiled
from xdsl_memref_ext.transforms.normalize.tiled_obstacles import is_linear
from xdsl_memref_ext.transforms.normalize.tiled_types import index_count
from xdsl_memref_ext.transforms.symbolic import Symbolic


def lower_whole_array_ops(module: ModuleOp, obstacles: Obstacles) -> bool:
    """Write copies and linalg ops on tiled memrefs as loops. Returns whether there were any."""
    symbolic, changed = Symbolic(), False
    for op in list(module.walk(region_first=True)):
        if op.name != "memref.copy" and not structured(op):
            continue
        tiled = [v for v in op.operands if is_tiled(v.type) and v not in obstacles.blocked]
        if op.name == "memref.copy":
            if all(is_linear(operand.type) for operand in tiled):
                continue
            if _may_overlap(*map(symbolic.base, op.operands)):
                _copy_through_temporary(op, symbolic)
                changed = True
                continue
        if tiled:
            lower_structured(op, symbolic)
            changed = True
    return changed


def _may_overlap(first: SSAValue, second: SSAValue) -> bool:
    def is_new(base: SSAValue) -> bool:
        return producer(base, *ALLOCATIONS) is not None

    def is_older(base: SSAValue) -> bool:
        """Whether `base` was there before the function made any buffer."""
        if isinstance(base.owner, Operation):
            return base.owner.name == "memref.get_global"
        parent = cast(Operation, base.owner.parent_op())
        return parent.name == "func.func" and parent.regions[0].first_block is base.owner

    pairs = ((first, second), (second, first))
    return first is second or not any(is_new(a) and (is_new(b) or is_older(b)) for a, b in pairs)


def _copy_through_temporary(op: Operation, symbolic: Symbolic) -> None:
    emitter, (source, target), like = Emitter(op, symbolic), op.operands, source_type(op)
    sizes = zip(symbolic.view(source).sizes, like.get_shape())
    dynamic = [emitter.index(size) for size, known in sizes if known == DYNAMIC_INDEX]
    kind = MemRefType(like.element_type, like.shape, NoneAttr())
    (temporary,) = emitter.insert(memref.AllocOp(dynamic, [], kind)).results
    copies = [
        emitter.create(memref.CopyOp, ends) for ends in ((source, temporary), (temporary, target))
    ]
    emitter.create(memref.DeallocOp, [temporary])
    for copy in copies:
        lower_structured(copy, symbolic)
    Rewriter.erase_op(op)


def separate_public_entries(module: ModuleOp) -> None:
    """Give calls from inside the module a private function, which can take exact sizes.

    The public one forwards to it, and its signature stays one memref for each memref.
    """
    calls: dict[Operation, list[Operation]] = {}
    for op in module.walk():
        if op.name == "func.call":
            calls.setdefault(referenced(op), []).append(op)
    symbols = ModuleSymbols(module)
    for function, callers in calls.items():
        needs_indices = any(is_tiled(t) and index_count(t) for _, t in signature_slots(function))
        if needs_indices and is_public(function) and has_body(function):
            name = symbols.fresh_name("normalized")
            symbols.ops[name] = _forward(cast(Any, function), name)
            for call in callers:
                call.properties["callee"] = SymbolRefAttr(name)


def _forward(function: func.FuncOp, name: str) -> Operation:
    signature, body = function.function_type, Region()
    function.body.move_blocks(body)
    private = func.FuncOp(name, signature, body, StringAttr("private"))
    private.location = function.location
    cast(Block, function.parent).insert_op_before(private, function)
    function.body.add_block(entry := Block(arg_types=signature.inputs))
    emitter = Emitter(entry)
    emitter.location = function.location
    call = emitter.create(
        func.CallOp, entry.args, signature.outputs.data, callee=SymbolRefAttr(name)
    )
    emitter.create(func.ReturnOp, call.results)
    return private
