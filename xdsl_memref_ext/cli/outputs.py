"""Writes a command's files: each one whole, and none unless all can be written."""

import errno
import os
import shutil
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from xdsl_memref_ext.cli.options import UserError

Content = bytes | Callable[[BinaryIO], object]


def _identity(name: str) -> object:
    try:
        status = os.stat(name)
    except FileNotFoundError:
        return os.path.realpath(name)
    return status.st_dev, status.st_ino


def _is_stream(name: str) -> bool:
    """Whether this is a device or a pipe, which must be written to and not replaced."""
    return os.path.exists(name) and not os.path.isfile(name)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[str]) -> None:
    """Refuse early what would fail, or would destroy a file, after the work is done."""
    taken = {_identity("/dev/stdin" if name == "-" else name): "an input" for name in inputs}
    for name in (name for name in outputs if name is not None):
        if os.path.isdir(name or ".") or name.endswith(os.sep):
            raise UserError(f"cannot write '{name}': it is a directory")
        if _is_stream(name):
            continue
        if (identity := _identity(name)) in taken:
            raise UserError(f"cannot write '{name}': it is also {taken[identity]}")
        taken[identity] = "another output"
        if not os.path.isdir(os.path.dirname(os.path.realpath(name))):
            raise UserError(f"cannot write '{name}': its directory does not exist")
        if os.path.exists(name) and not os.access(name, os.W_OK):
            raise UserError(f"cannot write '{name}': {os.strerror(errno.EACCES)}")


@contextmanager
def _writing(name: str) -> Generator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UserError(f"cannot write '{name}': {error.strerror or error}") from None


def write_outputs(contents: Mapping[str, Content]) -> None:
    drafts: dict[str, Path] = {}
    try:
        for name, content in contents.items():
            if not _is_stream(name):
                drafts[name] = Path(name).resolve().with_name(f".memref-ext-{os.urandom(8).hex()}")
            with _writing(name), open(drafts.get(name, name), "wb") as file:
                file.write(content) if isinstance(content, bytes) else content(file)
        for name, draft in drafts.items():
            with _writing(name):
                if os.path.exists(name):
                    shutil.copymode(name, draft)
                draft.replace(os.path.realpath(name))
    finally:
        for draft in filter(os.path.exists, drafts.values()):
            draft.unlink()
