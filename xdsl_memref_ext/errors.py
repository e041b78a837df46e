"""The two errors that users see, and the positions that they point at."""

import re
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import FileLineColLoc
from xdsl.ir import Operation
from xdsl.utils.exceptions import VerifyException

_UNKNOWN_POSITION = "<unknown>:0:0"
_POSITION = re.compile(r"(.*?):(\d+):(\d+):")

# How much of a long source line is shown on each side of the caret.
_EXCERPT_REACH = 120

# A message may quote a token or a constant of any length.
_LONGEST_MESSAGE = 4000


class _LocatedError(Exception):
    """An error whose text starts with file:line:col. Line and column are 0 if it does not."""

    def _position(self) -> tuple[str, ...]:
        found = _POSITION.match(str(self))
        return found.groups() if found else tuple(_UNKNOWN_POSITION.split(":"))

    @property
    def file(self) -> str:
        return self._position()[0]

    @property
    def line(self) -> int:
        return int(self._position()[1])

    @property
    def column(self) -> int:
        return int(self._position()[2])


class CompileError(_LocatedError, VerifyException):
    """The program cannot be read, verified or compiled. The text starts with file:line:col."""


class FatalCompileError(CompileError, SystemExit):
    """For code that only `xdsl-opt` runs. If nothing catches it, Python prints no traceback."""

    def __init__(self, message: str) -> None:
        SystemExit.__init__(self, message)


@contextmanager
def without_traceback() -> Generator[None]:
    """Make each CompileError a FatalCompileError."""
    try:
        yield
    except CompileError as error:
        raise FatalCompileError(str(error)) from None


class RuntimeCheckError(_LocatedError, RuntimeError):
    """A run-time check stopped the call. The text starts with file:line:col."""


class SourceName(str):
    """A file name that keeps the file's text, for as long as a location points into it."""

    lines: list[str]
    first_line: int


def _excerpt(at: FileLineColLoc | None) -> str:
    """The source line, if it is known, and below it a caret at the column."""
    if at is None or not isinstance(source := at.filename.data, SourceName):
        return ""
    line, column = source.lines[at.line.data - source.first_line], at.column.data - 1
    before = line[max(column - _EXCERPT_REACH, 0) : column]
    after = line[column : column + 2 * _EXCERPT_REACH].rstrip()
    indent = re.sub(r"[^\t]", " ", before)
    # Bytes that are not UTF-8 would stop the message from being printed.
    return f"\n{before}{after}\n{indent}^".encode(errors="replace").decode()


def _location_of(op: Operation | None) -> FileLineColLoc | None:
    while op is not None:
        if isinstance(op.location, FileLineColLoc):
            return op.location
        op = op.parent_op()
    return None


def _position(at: FileLineColLoc | None) -> str:
    if at is None:
        return _UNKNOWN_POSITION
    return f"{at.filename.data}:{at.line.data}:{at.column.data}"


def position_of(op: Operation) -> str:
    """file:line:col of `op`, or of the nearest op round it that has a position."""
    return _position(_location_of(op))


def error_at_location(at: FileLineColLoc | None, message: str) -> CompileError:
    return CompileError(f"{_position(at)}: error: {message[:_LONGEST_MESSAGE]}{_excerpt(at)}")


def error_at(op: Operation, message: str) -> CompileError:
    return error_at_location(_location_of(op), f"'{op.name}' op {message}")
