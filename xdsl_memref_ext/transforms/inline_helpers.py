"""Puts small functions on memrefs in place of their calls, where the planner can see them."""

from collections import Counter
from typing import cast

from xdsl.dialects.builtin import MemRefType, ModuleOp, SymbolRefAttr, UnrankedMemRefType
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_memref_ext.dialects.view_semantics import QUERIES, VIEW_OPS
from xdsl_memref_ext.transforms.checks.check_op import CHECK, calls
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols, is_public, referenced_name

_MAX_HELPER_OPS, _MAX_ADDED_OPS, _MAX_DEPTH = 150, 600, 3
# None of these takes stack space, or memory that a function owns.
_PLAIN_OPS = {*VIEW_OPS, *QUERIES, "memref.load", "memref.store", "memref.copy", "func.return"}
_PLAIN_DIALECTS = ("arith.", "math.", "complex.", "affine.", "scf.", "linalg.")


def _is_plain(op: Operation) -> bool:
    if any(isinstance(kind, UnrankedMemRefType) for kind in (*op.operand_types, *op.result_types)):
        return False
    return op.name in _PLAIN_OPS or op.name.startswith(_PLAIN_DIALECTS) or calls(op, CHECK)


def _helper_size(function: Operation) -> int:
    """How many ops it has, or 0 if it should stay a function."""
    if function.name != "func.func" or function.get_attr_or_prop("no_inline") is not None:
        return 0
    blocks = function.regions[0].blocks
    if len(blocks) != 1 or not any(isinstance(kind, MemRefType) for kind in blocks[0].arg_types):
        return 0
    ops = list(blocks[0].walk())
    return len(ops) if len(ops) <= _MAX_HELPER_OPS and all(map(_is_plain, ops)) else 0


def _inline(call: Operation, helper: Operation) -> None:
    block = helper.regions[0].block
    values: dict[SSAValue, SSAValue] = dict(zip(block.args, call.operands))
    *steps, end = block.ops
    Rewriter.insert_op([step.clone(values) for step in steps], InsertPoint.before(call))
    Rewriter.replace_op(call, [], [values[value] for value in end.operands])


def _erase_if_unused(module: ModuleOp, helpers: dict[str, Operation]) -> None:
    attributes = (a for op in module.walk() for a in (op.properties | op.attributes).values())
    used = {a.root_reference.data for a in attributes if isinstance(a, SymbolRefAttr)}
    for name, helper in helpers.items():
        if name not in used and not is_public(helper):
            Rewriter.erase_op(helper)


def inline_helpers(module: ModuleOp) -> None:
    functions, added, inlined = ModuleSymbols(module).ops, Counter[Operation](), set[str]()
    pending = [
        (caller, op, cast(str, referenced_name(op)))
        for caller in functions.values()
        if caller.name == "func.func"
        for op in caller.walk()
        if op.name == "func.call" and not calls(op, CHECK) and not op.get_attr_or_prop("no_inline")
    ]
    # A helper that calls others is plain once those are in it.
    for _ in range(_MAX_DEPTH):
        sizes = {name: _helper_size(functions[name]) for name in {name for *_, name in pending}}
        for caller, call, name in pending:
            if 0 < sizes[name] <= _MAX_ADDED_OPS - added[caller]:
                _inline(call, functions[name])
                added[caller] += sizes[name]
                inlined.add(name)
        pending = [entry for entry in pending if entry[1].parent is not None]
    if inlined:
        _erase_if_unused(module, {name: functions[name] for name in inlined})
