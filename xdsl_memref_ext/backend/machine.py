"""LLVM's optimizer and code generator, for one kind of machine."""

import os
import re
import subprocess
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as binding

from xdsl_memref_ext.backend import probe
from xdsl_memref_ext.backend.optimizer import Settings, optimize, target_machine, vectorized
from xdsl_memref_ext.layout.loops.target import Target

LOCK = threading.RLock()
"""Held while we use LLVM, and across a fork, so that a child never finds LLVM half-way."""
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)

# The registers in which LLVM adds 64 bytes tell the widest vectors of integers that an x86 has.
_WIDE_ADDITION = """define <64 x i8> @f(<64 x i8> %a, <64 x i8> %b) {
  %sum = add <64 x i8> %a, %b
  ret <64 x i8> %sum
}"""
# SSE4a has no AVX encoding. One such shuffle makes a loop of AVX code 15 times as slow on a Zen 3.
_WITHOUT_SSE4A = "-sse4a"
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
    def is_x86(self) -> bool:
        return self.full_triple.startswith(("x86_64", "amd64"))

    @property
    def features(self) -> str:
        if self.is_host:
            return _host_features().replace("+sse4a", _WITHOUT_SSE4A)
        if self.is_x86 and self.cpu:
            return _WITHOUT_SSE4A
        return _RISCV_FEATURES if self.triple.startswith("riscv") else ""

    @property
    def target(self) -> Target:
        vector_bytes = _x86_vector_bytes(self) if self.is_x86 else 16
        return Target(vector_bytes, 16 if self.is_x86 and vector_bytes < 64 else 32, self.is_x86)

    @property
    def _settings(self) -> Settings:
        abi = _RISCV_ABI if self.triple.startswith("riscv") else ""
        return self.full_triple, self.cpu_name, self.features, abi, 0 if self.quick else 2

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
    def load(self, text: str, level: int | None = 3) -> Generator[binding.ModuleRef]:
        """Parse LLVM IR, and optimize it unless `level` is None."""
        # A context keeps every type and constant that it has seen, so each module gets its own.
        with (
            LOCK,
            binding.create_context() as context,
            binding.parse_assembly(text, context) as module,
        ):
            machine = target_machine(self._settings)
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            module.verify()
            if (
                level
                and level > 1
                and (done := vectorized(module.as_bitcode(), self._settings, level))
            ):
                with binding.parse_bitcode(done, context) as optimized:
                    yield optimized
                return
            if level is not None:
                optimize(module, self._settings, level, vectors=False)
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
        return target_machine(self._settings).emit_object(module)

    def assembly(self, module: binding.ModuleRef) -> str:
        return target_machine(self._settings).emit_assembly(module)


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
