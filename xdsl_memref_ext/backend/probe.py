"""Run as a script with a triple and a CPU, this tries LLVM's code generator on them.

LLVM only warns about an unknown CPU, and aborts on some, so the trial needs its own process.
"""

import sys

import llvmlite.binding as binding

# What every check does, and what targets such as GPUs cannot.
_TRIAL = """declare i32 @snprintf(ptr, i64, ptr, ...)
define void @f(ptr %format, i64 %n) {
  %text = alloca i8, i64 %n
  call i32 (ptr, i64, ptr, ...) @snprintf(ptr %text, i64 %n, ptr %format, i64 %n, i64 %n, i64 %n)
  ret void
}"""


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
    try:
        (module := binding.parse_assembly(f'target triple = "{machine.triple}"\n{_TRIAL}')).verify()
    except RuntimeError:
        sys.exit(f"the target '{triple}' cannot call the C library")
    machine.emit_object(module)


if __name__ == "__main__":
    main(*sys.argv[1:])
