"""Keeps Python's cycle collector from walking a large module again and again while it grows."""

import gc
import os
from collections.abc import Generator
from contextlib import contextmanager

_is_paused = False


def _resume() -> None:
    global _is_paused
    if _is_paused:
        _is_paused = False
        gc.enable()


os.register_at_fork(after_in_child=_resume)


@contextmanager
def collector_paused() -> Generator[None]:
    """Also a decorator. Without it, time grows faster than the size of the module."""
    global _is_paused
    if not gc.isenabled():
        yield
        return
    _is_paused = True
    gc.disable()
    try:
        yield
    finally:
        _resume()
