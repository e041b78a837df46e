"""LLVM's optimizer. Run as a script, it serves the requests that come on standard input.

llvmlite's LLVM has assertions on, and those of its loop vectorizer fail on some valid loops. So
that runs in a process of its own, which must import nothing of this package to start quickly.
"""

import atexit
import os
import pickle
import resource
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any

import llvmlite.binding as binding
from llvmlite.binding.newpassmanagers import NewPassManager

Settings = tuple[str, str, str, str, int]
"""A triple, a CPU, its features, an ABI, and the level of the code generator."""
# They hold for a whole process, so only the child sets them.
_OPTIONS = (
    # Each check in a loop is an exit from it.
    "-unroll-runtime-multi-exit",
    # The terms of a sum of floats may come from vectors, if their lanes are added in order.
    "-force-ordered-reductions",
)


@cache
def target_machine(settings: Settings) -> binding.TargetMachine:
    triple, cpu, features, abi, level = settings
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    return binding.Target.from_triple(triple).create_target_machine(
        cpu, features, level, reloc="pic", codemodel="small", abiname=abi
    )


def optimize(module: binding.ModuleRef, settings: Settings, level: int, *, vectors: bool) -> None:
    with binding.create_pipeline_tuning_options(level) as options:
        options.loop_vectorization = options.slp_vectorization = vectors
        options.loop_interleaving = vectors
        with binding.create_pass_builder(target_machine(settings), options) as builder:
            passes = builder.getModulePassManager()
            passes.run(module, builder)
            NewPassManager._dispose(passes)  # pyright: ignore[reportArgumentType]
            passes.detach()


_server: Any = None


def _start() -> Any:
    return subprocess.Popen(
        [sys.executable or "", "-P", __file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(str(path) for path in sys.path if path)},
        start_new_session=True,
    )


@atexit.register
def _stop() -> None:
    """After a fork, this only lets go: `Popen` signals no process that is not its child."""
    global _server
    if server := _server:
        _server = None
        with server:
            server.kill()


os.register_at_fork(after_in_child=_stop)


def vectorized(bitcode: bytes, settings: Settings, level: int) -> bytes | None:
    """None if LLVM gives up. Call it from one thread at a time."""
    global _server
    result = None
    try:
        with suppress(OSError, EOFError, pickle.UnpicklingError):
            if _server and _server.poll() is not None:
                _stop()
            server = _server = _server or _start()
            with open(server.stdin.fileno(), "wb", closefd=False) as requests:
                pickle.dump((bitcode, settings, level), requests)
            with open(server.stdout.fileno(), "rb", closefd=False) as answers:
                result = pickle.load(answers)
    finally:
        # After an interrupt, a late answer would be taken for that of the next request.
        if result is None:
            _stop()
    return result


def _serve() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for option in _OPTIONS:
        binding.set_option("", option)
    while sys.stdin.buffer.peek(1):  # pyright: ignore[reportAttributeAccessIssue]
        bitcode, settings, level = pickle.load(sys.stdin.buffer)
        with binding.create_context() as context, binding.parse_bitcode(bitcode, context) as module:
            optimize(module, settings, level, vectors=True)
            pickle.dump(module.as_bitcode(), sys.stdout.buffer)
        sys.stdout.flush()


if __name__ == "__main__":
    _serve()
