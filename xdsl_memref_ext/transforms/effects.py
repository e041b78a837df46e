"""Which buffers a module may write or free. Every answer errs towards "may"."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from xdsl.dialects.builtin import MemRefType, UnrankedMemRefType
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.transforms.channels import (
    OUT,
    Node,
    reachable,
    received_by,
    sent_by,
    signature_slots,
)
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

FREES = ("memref.dealloc", "memref.realloc")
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
    *FREES,
}
_RETURNED_INDIRECTLY = "what any call through a function value returns"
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


def may_be_written(symbols: ModuleSymbols) -> set[Node]:
    """The memrefs and globals to which a store may happen, now or after they are passed on."""
    sources: Mapping[Node, list[Node]] = defaultdict(list)
    written: list[Node] = []
    for op in symbols.module.walk():
        passed_on: set[Node] = set()
        for target, source in _flows(op, symbols):
            sources[target].append(source)
            passed_on.add(source)
        operands = [value for value in op.operands if is_memref(value)]
        if not operands or READ_ONLY in op.attributes or _only_reads(op, symbols):
            continue
        if op.name.endswith(".store") or _external_callee(op, symbols):
            written += operands
        elif (targets := written_operands(op)) is not None:
            written += targets
        elif op.name != "memref.reshape":
            written += (value for value in operands if value not in passed_on)
    return reachable(written, sources)


def _flows(op: Operation, symbols: ModuleSymbols) -> Iterator[tuple[Node, Node]]:
    """Pairs of which `op` may give the first the buffer of the second."""
    if op.name == "memref.get_global":
        yield op.results[0], symbols.ops[referenced_name(op, "name") or ""]
    elif op.results and view_source(op.results[0]) is not None:
        yield op.results[0], op.operands[0]
    elif op.name == "arith.select":
        yield from ((op.results[0], operand) for operand in op.operands[1:])
    elif op.name == "memref.distinct_objects":
        yield from zip(op.results, op.operands)
    elif op.name == "cf.switch":
        yield from zip((a for block in op.successors for a in block.args), op.operands[1:])
    elif op.name == "func.constant":
        function = symbols.ops[referenced_name(op, "value") or ""]
        slots = (slot for slot, _ in signature_slots(function) if slot[0] == (function, OUT))
        yield from ((_RETURNED_INDIRECTLY, slot) for slot in slots)
    elif op.name == "func.call_indirect":
        yield from ((result, _RETURNED_INDIRECTLY) for result in op.results)
    elif op.name != "builtin.module" and not calls(op, PREFIX):
        for sent in sent_by(op):
            for slot, position in enumerate(sent.positions):
                yield (sent.channel, slot), op.operands[position]
        for channel, values in received_by(op):
            yield from ((value, (channel, slot)) for slot, value in enumerate(values))


def freeing_ops(symbols: ModuleSymbols) -> set[Operation]:
    """The ops during which a buffer may be freed: frees, and the calls and regions round them."""
    callers: Mapping[str | None, list[Operation]] = defaultdict(list)
    pending: list[Operation] = []
    for op in symbols.module.walk():
        if op.name in (*FREES, "func.call_indirect"):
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
