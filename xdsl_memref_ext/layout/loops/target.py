"""What the loop planner knows of a machine."""

from dataclasses import dataclass

CACHE_LINE = 64
# Every vector unit shuffles cheaply inside pieces of this many bytes.
PIECE_BYTES = 16


@dataclass(frozen=True)
class Target:
    vector_bytes: int
    registers: int
    is_x86: bool
    threads: int = 1

    @property
    def has_masks(self) -> bool:
        """Whether stores can skip lanes, and shuffles can cross pieces, at no extra cost."""
        return self.vector_bytes == 64
