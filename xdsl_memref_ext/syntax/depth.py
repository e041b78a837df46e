"""Room on Python's stack for deeply nested programs."""

import sys

from xdsl.ir import Operation

from xdsl_memref_ext.errors import error_at
from xdsl_memref_ext.limits import MAX_NESTING

FRAMES_PER_LEVEL = 20

_DEFAULT_RECURSION_LIMIT = 1000

# What the default limit is taken to have left for us.
_SPARE_FRAMES = 400


def reserve_frames(count: int) -> None:
    """Raise the recursion limit if `count` frames need it.

    It stays raised, because every later walk over the program recurses as deeply.
    """
    needed = _DEFAULT_RECURSION_LIMIT - _SPARE_FRAMES + count
    if needed > sys.getrecursionlimit():
        sys.setrecursionlimit(needed)


def check_nesting(module: Operation) -> None:
    """Do for a module that was built in Python what the parser does for text."""
    level = [module]
    for depth in range(MAX_NESTING + 2):
        level = [op for outer in level for r in outer.regions for b in r.blocks for op in b.ops]
        if not level:
            return reserve_frames(FRAMES_PER_LEVEL * depth)
    raise error_at(level[0], f"is nested more than {MAX_NESTING} levels deep")
