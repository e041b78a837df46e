"""From text to a verified module."""

from dataclasses import dataclass
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.utils.exceptions import ParseError
from xdsl.utils.frontend import Frontend
from xdsl.utils.lexer import Input, Span

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.errors import CompileError, FatalCompileError, without_traceback
from xdsl_memref_ext.syntax.context import context_over, make_context
from xdsl_memref_ext.syntax.parser import ModuleParser
from xdsl_memref_ext.syntax.source import Source, check_size

_CHUNK_SEPARATOR = b"// -----"


@collector_paused()
def _read_module(ctx: Context, source: Source) -> ModuleOp:
    parser = None
    try:
        parser = ModuleParser(ctx, source)
        return parser.parse_module()
    except ParseError as error:
        raise source.error(error.span.start, error.msg) from None
    except Exception as error:
        # xDSL's attributes refuse bad text with exceptions of many kinds.
        message = str(error) or f"cannot read this ({type(error).__name__})"
        raise source.error(parser.pos if parser else 0, message) from error


def read_source(
    source: str | bytes | PathLike[str], filename: str | None
) -> tuple[str | bytes, str]:
    """The text, and the name that errors give."""
    if not isinstance(source, PathLike):
        return source, filename or "<string>"
    path = Path(source)
    check_size(path.stat().st_size, filename or str(path))
    return path.read_bytes(), filename or str(path)


def parse(
    source: str | bytes | PathLike[str], *, ctx: Context | None = None, filename: str | None = None
) -> ModuleOp:
    """Read and verify MLIR text, or the file at a `Path`. Bad text raises a CompileError.

    `ctx` should come from `make_context`. `filename` is the name that errors give.
    """
    module = _read_module(ctx or make_context(), Source(*read_source(source, filename)))
    verify_module(module)
    return module


class _SyntaxError(ParseError, FatalCompileError):
    """Our message, in the exception that `--parsing-diagnostics` catches."""

    def __init__(self, message: str) -> None:
        ParseError.__init__(self, Span(0, 0, Input("", "")), message)
        FatalCompileError.__init__(self, message)

    def __str__(self) -> str:
        return self.msg


def _lines_before(chunk: bytes, path: Path) -> int:
    """Where a chunk of `--split-input-file` starts, which xDSL does not tell a frontend."""
    chunks = path.read_bytes().split(_CHUNK_SEPARATOR) if path.is_file() else []
    earlier = chunks[: chunks.index(chunk)] if chunk in chunks else []
    return sum(text.count(b"\n") for text in earlier)


@dataclass(frozen=True)
class MemRefExtFrontend(Frontend):
    """`xdsl-opt -f memref-ext`. With `-f 'memref-ext{verify=false}'` it only reads."""

    name = "memref-ext"

    verify: bool = True

    def parse(self, ctx: Context, input: IO[bytes], input_name: str = "input") -> ModuleOp:
        names = ctx.registered_dialect_names
        ours = context_over({name: partial(ctx.get_dialect, name) for name in names})
        ours.allow_unregistered = ctx.allow_unregistered
        content = input.read()
        offset = _lines_before(content, Path(input_name)) if isinstance(input, BytesIO) else 0
        try:
            module = _read_module(ours, Source(content, input_name, offset))
        except CompileError as error:
            raise _SyntaxError(str(error)) from None
        if self.verify:
            with without_traceback():
                verify_module(module)
        return module
