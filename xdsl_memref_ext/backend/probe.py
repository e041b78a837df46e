"""Run as a script with a triple and a CPU, this tries LLVM's code generator on them.

LLVM only warns about an unknown CPU, and aborts on some, so the trial needs its own process.
"""

import sys

import llvmlite.binding as binding


def main(triple: str, cpu: str) -> None:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple(triple).create_target_machine(cpu, codemodel="small")
    except RuntimeError:
        sys.exit(f"LLVM has no target '{triple}'. A triple looks like aarch64-linux-gnu")
    layout = str(machine.target_data).split("-")
    if "E" in layout or any(f.startswith("p:") and not f.startswith("p:64") for f in layout):
        sys.exit(f"the target '{triple}' is not 64-bit and little-endian")
    machine.emit_object(binding.parse_assembly("define void @f() { ret void }"))


if __name__ == "__main__":
    main(*sys.argv[1:])
