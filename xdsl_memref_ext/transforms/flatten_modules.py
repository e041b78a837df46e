"""Moves the contents of nested modules into the outermost one."""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint, Rewriter

from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.errors import error_at, position_of
from xdsl_memref_ext.transforms.module_symbols import has_body


def _declare_the_same(first: Operation, second: Operation) -> bool:
    are_declarations = all(op.name == "func.func" and not has_body(op) for op in (first, second))
    same = first.properties == second.properties and first.attributes == second.attributes
    return are_declarations and same


def flatten_modules(module: ModuleOp) -> None:
    """Native code has one set of names, so two symbols of one name are an error."""
    while nested := [op for op in module.ops if isinstance(op, ModuleOp)]:
        for inner in nested:
            Rewriter.inline_block(inner.body.block, InsertPoint.before(inner))
            Rewriter.erase_op(inner)
    seen: dict[str, Operation] = {}
    for op in module.ops:
        if (name := symbol_name(op)) is None or (first := seen.setdefault(name, op)) is op:
            continue
        if not _declare_the_same(first, op):
            place = position_of(first)
            raise error_at(op, f"cannot be lowered: another module has a @{name}, at {place}")
        Rewriter.erase_op(op)
