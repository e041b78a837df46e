"""The sizes past which input is refused."""

MAX_RANK = 64

# Leaves room to add and scale extents without overflow, which the proofs of checks rely on.
MAX_EXTENT = 2**56

# Regions, types, attributes and brackets inside one another.
MAX_NESTING = 256

MAX_INTEGER_BITS = 2**16

MAX_AFFINE_OPERATORS = 1024

MAX_SOURCE_BYTES = 2**30

# Of one global in object code. `jit` keeps large globals outside it, and has no such limit.
MAX_GLOBAL_BYTES = 2**30
