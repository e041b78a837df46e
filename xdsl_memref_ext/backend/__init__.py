"""From lowered IR to LLVM IR and machine code."""
