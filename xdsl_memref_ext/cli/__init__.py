"""The `memref-ext` command. Each subcommand loads the compiler only when it runs."""

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from io import StringIO, TextIOWrapper

from xdsl_memref_ext.cli.options import UserError, parse_options
lazy from xdsl_memref_ext.errors import CompileError, RuntimeCheckError


def _fail(message: str) -> int:
    print(message, file=sys.stderr)
    return 1


def _drop_output() -> None:
    """Keep Python from trying again, when it exits, to write what it could not."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(arguments: Sequence[str]) -> int:
    options = parse_options(arguments)
    try:
        import_module(f"{__name__}.{options.command}").main(options)
    except (CompileError, RuntimeCheckError) as error:
        sys.stdout.flush()
        return _fail(str(error))
    sys.stdout.flush()
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status."""
    if sys.stdout is None:
        sys.stdout = StringIO()
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _dispatch(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _drop_output()
        return 128 + signal.SIGPIPE
    except OSError as error:
        _drop_output()
        subject = f"{error.filename}: " if error.filename else ""
        return _fail(f"memref-ext: error: {subject}{error.strerror or error}")
    except MemoryError:
        return _fail("memref-ext: error: out of memory")
    except UserError as error:
        return _fail(f"memref-ext: error: {error}")
