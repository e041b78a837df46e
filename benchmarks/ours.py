"""A kernel of ours, made ready to be timed."""

from functools import partial

from benchmarks.cases.case import Array, Function, result_of, same_bits
from benchmarks.measure import WARM_UP_CALLS, Call

# A nest of few iterations, such as a border, needs many calls before it gets its kernel.
_WARM_UP_ELEMENTS = 1 << 21


class WrongResult(Exception):
    """Our result differs from the reference, so its time means nothing."""


def checked_call(name: str, kernel: Function, arguments: list[Array], expected: Array) -> Call:
    """A warm call of `kernel`, which is bit-exact both at first and once it is specialized."""

    def check() -> None:
        if not same_bits(result_of(kernel, arguments), expected):
            raise WrongResult(f"{name}: the result differs from the reference")

    check()
    before = arguments[-1].copy(order="K")
    for _ in range(max(WARM_UP_CALLS, _WARM_UP_ELEMENTS // max(a.size for a in arguments))):
        kernel(*arguments)
    arguments[-1][...] = before
    check()
    return partial(kernel, *arguments)
