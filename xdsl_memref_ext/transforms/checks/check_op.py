"""A run-time check in the IR: a call with the condition, the offending values and a message.

The callee is an ordinary function round a `cf.assert`, so MLIR can read and run checked code. Our
backend replaces each call with a branch to code that formats the message and leaves the function.
"""

from xdsl.dialects import cf, func
from xdsl.dialects.builtin import StringAttr, SymbolRefAttr, i1
from xdsl.ir import Block, Operation, Region

from xdsl_memref_ext.errors import position_of
from xdsl_memref_ext.layout.requirements import Requirement
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.module_symbols import PREFIX, ModuleSymbols, referenced_name
from xdsl_memref_ext.transforms.op_emitter import INDEX

CHECKED = PREFIX + "checked"
"""Marks a module that has its checks."""
MESSAGE = PREFIX + "message"
"""The `printf` format of a check's message."""
CHECK = PREFIX + "check."
IS_LIVE = PREFIX + "is_live."
"""Starts the names of the functions that say whether a memref's buffer is still allocated."""


def calls(op: Operation, prefix: str) -> bool:
    return op.name == "func.call" and (referenced_name(op) or "").startswith(prefix)


def holds_checks(op: Operation) -> bool:
    return any(calls(inner, CHECK) for inner in op.walk())


def subject_of(op: Operation) -> str:
    return f"{position_of(op)}: '{op.name}' op "


def printf_format(subject: str, message: str = "") -> str:
    """`subject` is any text; `message` has a `{}` for each value."""
    return subject.replace("%", "%%") + message.replace("%", "%%").replace("{}", "%lld")


def emit_check(
    emitter: Emitter, symbols: ModuleSymbols, subject: str, requirement: Requirement
) -> None:
    if requirement.condition == 1:
        return
    operands = [emitter.condition(requirement.condition), *map(emitter.index, requirement.values)]
    name = f"{CHECK}{len(requirement.values)}"
    symbols.ensure(name, lambda: _check_function(name, len(requirement.values)))
    call = emitter.create(func.CallOp, operands, callee=SymbolRefAttr(name))
    call.attributes[MESSAGE] = StringAttr(printf_format(subject, requirement.message))


def _check_function(name: str, value_count: int) -> func.FuncOp:
    inputs = [i1, *[INDEX] * value_count]
    block = Block(arg_types=inputs)
    block.add_ops([cf.AssertOp(block.args[0], "a run-time check failed"), func.ReturnOp()])
    return func.FuncOp(name, (inputs, ()), Region(block), "private")
