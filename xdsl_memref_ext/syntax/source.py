"""Program text, and positions in it."""

from bisect import bisect_right
from itertools import accumulate

from xdsl.dialects.builtin import FileLineColLoc, IntAttr, StringAttr

from xdsl_memref_ext.errors import CompileError, SourceName, error_at_location
from xdsl_memref_ext.limits import MAX_SOURCE_BYTES


def check_size(size: int, name: str) -> None:
    if size > MAX_SOURCE_BYTES:
        raise CompileError(f"{name}:1:1: error: the input is larger than {MAX_SOURCE_BYTES} bytes")


class Source:
    """Text that starts `line_offset` lines into the file `name`."""

    def __init__(self, content: str | bytes, name: str, line_offset: int = 0) -> None:
        check_size(len(content), name)
        # Like MLIR, allow any bytes in comments. The lexer refuses them elsewhere.
        text = content if isinstance(content, str) else content.decode(errors="surrogateescape")
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.name = SourceName(name)
        self.name.lines = lines = self.text.split("\n")
        self.name.first_line = line_offset + 1
        self._filename = StringAttr(self.name)
        self._starts = list(accumulate((len(line) + 1 for line in lines[:-1]), initial=0))

    def location(self, position: int) -> FileLineColLoc:
        row = bisect_right(self._starts, position) - 1
        line, column = self.name.first_line + row, position - self._starts[row] + 1
        return FileLineColLoc(self._filename, IntAttr(line), IntAttr(column))

    def error(self, position: int, message: str) -> CompileError:
        return error_at_location(self.location(position), message)
