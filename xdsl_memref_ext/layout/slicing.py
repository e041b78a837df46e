"""Python's rules for indices and slices, on numbers of the algebra."""

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.functions import absolute, ceildiv, lt, maximum, minimum, select


def wrap_index(index: Num, size: Num) -> Num:
    """A negative index counts from the end."""
    return select(lt(index, 0), index + size, index)


def resolve_slice(
    size: Num,
    start: Num | None,
    stop: Num | None,
    step: Num | None,
    *,
    exact_start: bool = False,
    exact_stop: bool = False,
) -> tuple[Num, Num, Num]:
    """The first index, the count and the step. An exact bound is neither wrapped nor clamped."""
    step = 1 if step is None else step
    backwards = lt(step, 0)
    low, high = -backwards, size - backwards

    def bound(given: Num | None, default: Num, exact: bool) -> Num:
        if given is None or exact:
            return default if given is None else given
        return select(lt(given, 0), maximum(given + size, low), minimum(given, high))

    first = bound(start, select(backwards, high, low), exact_start)
    end = bound(stop, select(backwards, low, high), exact_stop)
    count = maximum(ceildiv(select(backwards, first - end, end - first), absolute(step)), 0)
    if count == 0:
        return 0, 0, 1
    # An empty slice that runs backwards starts at -1, which is no offset.
    return first if exact_start else maximum(first, 0), count, step
