"""What the loop planner knows of a machine."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    vector_bytes: int
    registers: int
    is_x86: bool
