"""LLVM's optimizer and code generator, for one kind of machine."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import llvmlite.binding as binding
from llvmlite.binding.newpassmanagers import NewPassManager

from xdsl_memref_ext.layout.loops.target import Target

LOCK = threading.RLock()
"""Held while we use LLVM, and across a fork, so that a child never finds LLVM half-way."""
os.register_at_fork(
    before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK._at_fork_reinit
)  # type: ignore

_AVX512_CPUS = (
    "x86-64-v4",
    "znver4",
    "znver5",
    "skylake-avx512",
    "cascadelake",
    "icelake",
    "tigerlake",
    "sapphirerapids",
    "emeraldrapids",
    "graniterapids",
)
_PRE_AVX2_CPUS = (
    "generic",
    "x86-64",
    "x86-64-v2",
    "core2",
    "nehalem",
    "westmere",
    "sandybridge",
    "ivybridge",
)


@dataclass(frozen=True)
class Machine:
    """Empty fields mean the host. A `triple` without a `cpu` means its most basic CPU."""

    triple: str = ""
    cpu: str = ""

    @property
    def is_host(self) -> bool:
        return self.cpu == "native" or not (self.triple or self.cpu)

    @property
    def target(self) -> Target:
        is_x86 = _target_machine(self).triple.startswith("x86_64")
        if self.is_host:
            features = _host_features()
            wide, medium = "+avx512bw" in features, "+avx2" in features
        else:
            wide, medium = self.cpu.startswith(_AVX512_CPUS), self.cpu not in ("", *_PRE_AVX2_CPUS)
        vector_bytes = 16 if not is_x86 else 64 if wide else 32 if medium else 16
        return Target(vector_bytes, registers=32 if wide or not is_x86 else 16, is_x86=is_x86)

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
def _target_machine(machine: Machine) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    target = binding.Target.from_triple(machine.triple or binding.get_process_triple())
    return target.create_target_machine(
        cpu=binding.get_host_cpu_name() if machine.is_host else machine.cpu,
        features=_host_features() if machine.is_host else "",
        opt=2,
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
