"""The sizes past which input is refused."""

MAX_RANK = 64

# Leaves room to add and scale extents without overflow, which the proofs of checks rely on.
MAX_EXTENT = 2**56
