"""Which buffers a module may write or free. Every answer errs towards "may"."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.transforms.checks.check_op import IS_LIVE, calls
from xdsl_memref_ext.transforms.module_symbols import (
    PREFIX,
    ModuleSymbols,
    has_body,
    referenced_name,
)
from xdsl_memref_ext.transforms.symbolic import view_source

NOT_KEPT = PREFIX + "not_kept"
"""Marks the extraction of a pointer that is used only while its buffer is known to live."""
READ_ONLY = PREFIX + "read_only"
"""Marks the extraction of a pointer that is never written through."""

_FREES = ("memref.dealloc", "memref.realloc")
_ONLY_READ = {
    "memref.load",
    "affine.load",
    "vector.load",
    "vector.maskedload",
    "vector.transfer_read",
    "affine.vector_load",
    "memref.dim",
    "memref.rank",
    "memref.prefetch",
    *_FREES,
}
_READING_HELPERS = ("printMemref", "print_memref", "verifyMemRef")


def is_memref(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType | UnrankedMemRefType)


def _external_callee(op: Operation, symbols: ModuleSymbols) -> str | None:
    name = referenced_name(op) if op.name == "func.call" else None
    return name if name is not None and not has_body(symbols.ops[name]) else None


def _only_reads(op: Operation, symbols: ModuleSymbols) -> bool:
    external = _external_callee(op, symbols) or ""
    return op.name in _ONLY_READ or external.startswith((*_READING_HELPERS, IS_LIVE))


def written_operands(op: Operation) -> list[SSAValue] | None:
    """The memrefs that a load, store, copy or linalg op writes. None for other ops."""
    if op.name in _ONLY_READ:
        return []
    if op.name in (
        "memref.copy",
        "memref.store",
        "affine.store",
        "memref.atomic_rmw",
        "vector.store",
    ):
        return [op.operands[1]]
    description = structured(op)
    return description and list(description.outputs)


def may_be_written(symbols: ModuleSymbols) -> set[SSAValue | Operation]:
    """The memrefs through which a store may happen, now or after they are passed on.

    An op in the set stands for all the memrefs that it passes on, such as those a loop carries.
    """
    sources: Mapping[SSAValue | Operation, list[SSAValue | Operation]] = defaultdict(list)
    written: list[SSAValue | Operation] = []
    for op in symbols.module.walk():
        operands = [value for value in op.operands if is_memref(value)]
        results = [value for value in op.results if is_memref(value)]
        if op.name == "memref.get_global":
            sources[op.results[0]].append(symbols.ops[referenced_name(op, "name") or ""])
        elif results and (source := view_source(results[0])) is not None:
            sources[results[0]].append(source)
        elif op.name == "func.call" and not _external_callee(op, symbols):
            callee = symbols.ops[referenced_name(op) or ""]
            for parameter, operand in zip(callee.regions[0].blocks[0].args, op.operands):
                sources[parameter].append(operand)
            for result in results:
                sources[result].append(callee)
        elif op.name == "func.func" or READ_ONLY in op.attributes or _only_reads(op, symbols):
            continue
        elif operands and (targets := written_operands(op)) is not None:
            written += operands if op.name.endswith(".store") else targets
        elif op.name.split(".")[0] in ("scf", "cf", "affine", "arith") or op.name.endswith(
            (".return", "_scope")
        ):
            hub = op.parent_op() if op.next_op is None else op
            assert hub is not None
            sources[hub] += operands
            for value in (*results, *_arguments_reached(op)):
                sources[value].append(hub)
        else:
            written += operands
    found = set(written)
    while written:
        fresh = set(sources[written.pop()]) - found
        found |= fresh
        written += fresh
    return found


def _arguments_reached(op: Operation) -> Iterator[SSAValue]:
    blocks: list[Block] = [*op.successors, *(r.blocks[0] for r in op.regions if r.first_block)]
    return (argument for block in blocks for argument in block.args if is_memref(argument))


def freeing_ops(symbols: ModuleSymbols) -> set[Operation]:
    """The ops during which a buffer may be freed: frees, and the calls and regions round them."""
    callers: Mapping[str | None, list[Operation]] = defaultdict(list)
    pending: list[Operation] = []
    for op in symbols.module.walk():
        if op.name in (*_FREES, "func.call_indirect"):
            pending.append(op)
        elif op.name == "func.call" and not calls(op, IS_LIVE):
            callers[referenced_name(op)].append(op)
    names = {op: name for name, op in symbols.ops.items()}
    found: set[Operation] = set()
    while pending:
        op = pending.pop()
        if op not in found:
            found.add(op)
            pending += callers[names[op]] if op in names else filter(None, [op.parent_op()])
    return found


def stores_buffers(symbols: ModuleSymbols) -> bool:
    return any(
        op.name.endswith(".store") and is_memref(op.operands[0]) for op in symbols.module.walk()
    )


def lends_buffers(symbols: ModuleSymbols, harmless: Collection[str]) -> bool:
    """Whether code outside the module may get a pointer that it keeps after the call."""
    for op in symbols.module.walk():
        if op.name == "memref.extract_aligned_pointer_as_index" and NOT_KEPT not in op.attributes:
            return True
        callee = _external_callee(op, symbols)
        if (
            callee
            and callee not in harmless
            and not _only_reads(op, symbols)
            and any(map(is_memref, op.operands))
        ):
            return True
    return False
