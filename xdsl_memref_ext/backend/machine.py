"""LLVM's optimizer and code generator, for one kind of machine."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as binding
from llvmlite.binding.newpassmanagers import NewPassManager

from xdsl_memref_ext.backend import probe
from xdsl_memref_ext.layout.loops.target import Target

LOCK = threading.RLock()
"""Held while we use LLVM, and across a fork, so that a child never finds LLVM half-way."""
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)

# The registers in which LLVM adds 64 bytes tell the widest vectors of integers that an x86 has.
_WIDE_ADDITION = """define <64 x i8> @f(<64 x i8> %a, <64 x i8> %b) {
  %sum = add <64 x i8> %a, %b
  ret <64 x i8> %sum
}"""
_X86_REGISTER_BYTES = {"x": 16, "y": 32, "z": 64}
# LLVM's basic RISC-V has no floating point, but Linux passes arguments in its registers.
_RISCV_FEATURES, _RISCV_ABI = "+m,+a,+f,+d,+c", "lp64d"


@dataclass(frozen=True)
class Machine:
    """Empty fields mean the host. A `triple` without a `cpu` means its most basic CPU."""

    triple: str = ""
    cpu: str = ""
    # Plain code that takes a fraction of the time to generate.
    quick: bool = False

    @property
    def is_host(self) -> bool:
        return self.cpu == "native" or not (self.triple or self.cpu)

    @property
    def full_triple(self) -> str:
        if not self.triple:
            return binding.get_process_triple()
        # LLVM reads the second field as a vendor, which people leave out.
        return re.sub(r"^(\w+)-linux", r"\1-unknown-linux", self.triple)

    @property
    def cpu_name(self) -> str:
        return binding.get_host_cpu_name() if self.is_host else self.cpu

    @property
    def features(self) -> str:
        if self.is_host:
            return _host_features()
        return _RISCV_FEATURES if self.triple.startswith("riscv") else ""

    @property
    def target(self) -> Target:
        is_x86 = self.full_triple.startswith(("x86_64", "amd64"))
        vector_bytes = _x86_vector_bytes(self) if is_x86 else 16
        return Target(vector_bytes, 16 if is_x86 and vector_bytes < 64 else 32, is_x86)

    def fault(self) -> str | None:
        """Why there is no code for this machine. LLVM may abort on one that has a fault."""
        if self.is_host and not self.triple:
            return None
        command = [sys.executable, "-P", probe.__file__, self.full_triple, self.cpu_name]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode == 0 and not done.stderr:
            return None
        if "not a recognized processor" in done.stderr or self.cpu == "help":
            return f"LLVM knows no CPU '{self.cpu}' for the target '{self.full_triple}'"
        reason = done.stderr.strip().partition("\n")[0] or "LLVM has crashed"
        prefix = r"^(LLVM ERROR|<unknown>:0: error|error)"
        return re.sub(prefix, "LLVM cannot compile for this machine", reason)

    def with_cpu(self, text: str) -> str:
        """LLVM IR whose functions name this CPU, so that other tools compile them for it."""
        wanted = {"target-cpu": self.cpu_name, "target-features": self.features}
        attributes = " ".join(f'"{key}"="{value}"' for key, value in wanted.items() if value)
        if not attributes:
            return text
        marked = re.sub(r"(?m)^(define .*) \{$", r"\1 #0 {", text)
        return f"{marked}\nattributes #0 = {{ {attributes} }}\n"

    @contextmanager
    def load(self, text: str, level: int | None = 3) -> Iterator[binding.ModuleRef]:
        """Parse LLVM IR, and optimize it unless `level` is None."""
        # A context keeps every type and constant that it has seen, so each module gets its own.
        with (
            LOCK,
            binding.create_context() as context,
            binding.parse_assembly(text, context) as module,
        ):
            machine = _target_machine(self)
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            module.verify()
            if level is not None:
                _optimize(module, machine, level)
            yield module

    def linked_ir(self, texts: Sequence[str]) -> str:
        """Several modules as one."""
        if len(texts) == 1:
            return texts[0]
        with (
            LOCK,
            binding.create_context() as context,
            binding.parse_assembly(texts[0], context) as whole,
        ):
            for text in texts[1:]:
                whole.link_in(binding.parse_assembly(text, context))
            return str(whole)

    def object_code(self, module: binding.ModuleRef) -> bytes:
        return _target_machine(self).emit_object(module)

    def assembly(self, module: binding.ModuleRef) -> str:
        return _target_machine(self).emit_assembly(module)


@cache
def _host_features() -> str:
    return binding.get_host_cpu_features().flatten()


@cache
def _x86_vector_bytes(machine: Machine) -> int:
    if machine.is_host:
        return 64 if "+avx512bw" in machine.features else 32 if "+avx2" in machine.features else 16
    with machine.load(_WIDE_ADDITION, level=None) as module:
        register = re.search(r"paddb.*%([xyz])mm", machine.assembly(module))
    return _X86_REGISTER_BYTES[register[1] if register else "x"]


@cache
def _target_machine(machine: Machine) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    target = binding.Target.from_triple(machine.full_triple)
    return target.create_target_machine(
        cpu=machine.cpu_name,
        features=machine.features,
        abiname=_RISCV_ABI if machine.triple.startswith("riscv") else "",
        opt=0 if machine.quick else 2,
        reloc="pic",
        codemodel="small",
    )


def _optimize(module: binding.ModuleRef, machine: binding.TargetMachine, level: int) -> None:
    with binding.create_pipeline_tuning_options(level) as options:
        options.loop_vectorization = options.slp_vectorization = level > 1
        with binding.create_pass_builder(machine, options) as builder:
            passes = builder.getModulePassManager()
            passes.run(module, builder)
            NewPassManager._dispose(passes)  # pyright: ignore[reportArgumentType]
            passes.detach()
