"""What the loop planner knows of a machine."""

from dataclasses import dataclass

CACHE_LINE, PAGE = 64, 4096
# The first cache holds this many lines whose addresses are a multiple of a page apart.
CACHE_WAYS = 8
# Every vector unit shuffles cheaply inside pieces of this many bytes.
PIECE_BYTES = 16


@dataclass(frozen=True)
class Target:
    vector_bytes: int
    registers: int
    # It has stores that go past the cache.
    can_stream: bool
    threads: int = 1

    @property
    def has_masks(self) -> bool:
        """Whether stores can skip lanes, and shuffles can cross pieces, at no extra cost."""
        return self.vector_bytes == 64

    @property
    def prefetches_far(self) -> bool:
        """Whether the hardware keeps memory busy along one or two paths, as newer x86 cores do."""
        return self.vector_bytes == 64
