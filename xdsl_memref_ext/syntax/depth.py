"""Room on Python's stack for deeply nested programs."""

import sys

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
