"""The two errors that users see."""

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException


class CompileError(VerifyException):
    """The program cannot be read, verified or compiled. The text starts with file:line:col."""


class RuntimeCheckError(RuntimeError):
    """A run-time check stopped the call. The text starts with file:line:col."""


def position_of(op: Operation) -> str:
    """file:line:col of `op`, or of the nearest op round it that has a position."""
    current: Operation | None = op
    while current is not None:
        if isinstance(at := current.location, FileLineColLoc):
            return f"{at.filename.data}:{at.line.data}:{at.column.data}"
        current = current.parent_op()
    return "<unknown>:0:0"


def error_at(op: Operation, message: str) -> CompileError:
    return CompileError(f"{position_of(op)}: error: '{op.name}' op {message}")
