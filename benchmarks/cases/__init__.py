"""The benchmark kernels, with their arguments and their NumPy forms."""

from benchmarks.cases import copies, elementwise, image_copies, reductions, stencils
from benchmarks.cases.case import Case

CASES = [*copies.CASES, *image_copies.CASES, *elementwise.CASES, *stencils.CASES, *reductions.CASES]

# A short sample of the uses of views, which gets a geometric mean of its own.
CORE_KERNELS = frozenset(
    {
        "channel_bias",
        "hwc_to_chw",
        "pixel_shuffle",
        "sliding_fir",
        "split_heads",
        "strided_axpy",
        "sum_pool",
        "transpose",
        "unranked_relu",
    }
)


def select(words: list[str], cases: list[Case] = CASES) -> list[Case]:
    """The cases whose name holds one of `words`, or all of them. "core" names the core kernels."""
    return [
        case
        for case in cases
        if not words
        or any(case.kernel in CORE_KERNELS if w == "core" else w in case.name for w in words)
    ]
