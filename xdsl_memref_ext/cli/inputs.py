"""What the subcommands make of the options that they share."""

import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Generator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.universe import Universe
from xdsl.utils.arg_spec import parse_pipeline
from xdsl.utils.exceptions import ArgSpecParseError

from xdsl_memref_ext.backend.machine import Machine
from xdsl_memref_ext.cli.options import UserError
from xdsl_memref_ext.errors import CompileError
from xdsl_memref_ext.limits import MAX_SOURCE_BYTES
from xdsl_memref_ext.syntax.frontend import parse, read_source
from xdsl_memref_ext.transforms.pipeline import parse_passes, run_passes, with_early_checks


@contextmanager
def interruptible() -> Generator[None]:
    """Let Ctrl-C end the process at once. Python's handler would wait for native code to return."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def source_of(options: Namespace) -> tuple[str | bytes, str]:
    """The text, and the name that errors give."""
    if options.input != "-":
        return read_source(Path(options.input), options.input)
    if sys.stdin is None:
        raise UserError("standard input is closed")
    return sys.stdin.buffer.read(MAX_SOURCE_BYTES + 1), "<stdin>"


def _passes(pipeline: str) -> list[ModulePass]:
    known = Universe.get_multiverse().all_passes
    try:
        for spec in parse_pipeline(pipeline):
            if spec.name not in known:
                hints = "".join(f". Try '{n}'" for n in get_close_matches(spec.name, known, 1))
                raise ValueError(f"there is no pass '{spec.name}'{hints}")
        return parse_passes(pipeline)
    except (Exception, ArgSpecParseError) as error:
        raise UserError(f"-p {pipeline}: {error}") from None


def module_of(options: Namespace) -> ModuleOp:
    """The input, after the user's passes."""
    passes = [rewrite for pipeline in options.passes for rewrite in _passes(pipeline)]
    text, name = source_of(options)
    module = parse(text, filename=name)
    for rewrite in with_early_checks(passes) if getattr(options, "checks", False) else passes:
        try:
            run_passes(module, [rewrite])
        except CompileError:
            raise
        except Exception as error:
            # A pass from any package may be named, and each refuses a program in its own way.
            reason = str(error) or type(error).__name__
            raise UserError(f"the pass '{rewrite.name}' failed: {reason}") from None
    return module


def machine_of(options: Namespace) -> Machine:
    machine = Machine(options.target, options.cpu)
    if fault := machine.fault():
        raise UserError(fault)
    return machine
