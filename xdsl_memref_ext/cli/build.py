"""`memref-ext build`."""

import os
import shlex
import subprocess
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from xdsl_memref_ext.backend.header import c_header
from xdsl_memref_ext.backend.machine import Machine
from xdsl_memref_ext.backend.target import llvm_for_c
from xdsl_memref_ext.cli.inputs import interruptible, machine_of, module_of
from xdsl_memref_ext.cli.options import UserError
from xdsl_memref_ext.cli.outputs import check_outputs, write_outputs
from xdsl_memref_ext.dialects.symbols import symbol_name
from xdsl_memref_ext.transforms.pipeline import prepare
from xdsl_memref_ext.transforms.to_llvm.names import C_INTERFACE

_SUFFIXES = (".ll", ".s", ".o", ".so")


def _shared_library(object_code: bytes) -> bytes:
    compiler = os.environ.get("CC", "").strip() or "cc"
    with TemporaryDirectory() as directory:
        source, library = Path(directory, "module.o"), Path(directory, "module.so")
        source.write_bytes(object_code)
        try:
            command = [*shlex.split(compiler), "-shared", source, "-o", library, "-lm"]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            reason = done.stderr.strip() if done.returncode or not library.exists() else None
        except (OSError, ValueError) as error:
            reason = str(error)
        if reason is not None:
            hint = "Set CC to a C compiler for the target, or build a .o file"
            raise UserError(f"'{compiler}' could not link. {hint}.\n{reason}")
        return library.read_bytes()


def _compiled(text: str, machine: Machine, suffix: str) -> bytes:
    try:
        with machine.load(text) as optimized:
            if suffix in (".o", ".so"):
                return machine.object_code(optimized)
            return (str(optimized) if suffix == ".ll" else machine.assembly(optimized)).encode()
    except RuntimeError as error:
        # Ops of the `llvm` dialect, and external names, reach LLVM as the user wrote them.
        raise UserError(f"LLVM refuses the module: {error}") from None


def main(options: Namespace) -> None:
    suffix = Path(options.output).suffix
    if suffix not in _SUFFIXES:
        raise UserError(f"-o {options.output}: the name must end in one of {', '.join(_SUFFIXES)}")
    check_outputs([options.output, options.header], [options.input])
    with interruptible():
        machine, module = machine_of(options), module_of(options)
        names = (symbol_name(op) or "" for op in module.ops if op.name == "llvm.func")
        if options.header and any(name.startswith(C_INTERFACE) for name in names):
            raise UserError("--header needs the memref types, but this module is lowered already")
        prepare(module, checks=options.checks)
        header = c_header(module) if options.header else ""
        code = _compiled(llvm_for_c(module, machine, checks=options.checks), machine, suffix)
    contents = {options.output: _shared_library(code) if suffix == ".so" else code}
    write_outputs(contents | ({options.header: header.encode()} if options.header else {}))
