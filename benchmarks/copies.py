"""Random permuted, reversed and stepped copies, beside memcpy over the bytes that they touch.

Each copy runs twice: from an argument whose strides are known only at run time, and from a dense
argument through view ops in the kernel.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from random import Random

import numpy as np

import xdsl_memref_ext as ext
from benchmarks import report
from benchmarks.cases.case import Function
from benchmarks.measure import best_times, memcpy
from benchmarks.ours import checked_call
from benchmarks.random_copies import ELEMENTS, KINDS, Copy, random_copy

SIZES = {"small": 128 << 10, "medium": 4 << 20, "large": 64 << 20}
TARGET = 2.5


@dataclass(frozen=True)
class Result:
    copy: Copy
    size: str
    kind: str
    form: str
    strides: tuple[int, ...]
    seconds: float
    ratio: float


_GROUPINGS: list[Callable[[Result], str]] = [
    lambda _: "all",
    lambda result: result.form,
    lambda result: result.kind,
    lambda result: result.size,
    lambda result: f"{result.copy.itemsize:2} bytes",
    lambda result: f"rank {len(result.copy.extents)}",
    lambda result: "powers of two" if result.copy.powers_of_two else "ragged",
]


@cache
def _compile(text: str) -> Function:
    return ext.jit(text, threads=1).kernel


def run(copy: Copy, size: str, kind: str, budget: float) -> list[Result]:
    buffer = copy.random_buffer()
    source = copy.view_of(buffer)
    expected = source.copy()
    calls = {}
    out = np.empty_like(expected)
    for form, text, argument in [
        ("strided argument", copy.strided_kernel(), source),
        ("view ops", copy.view_kernel(), buffer),
    ]:
        out[...] = 0
        calls[form] = checked_call(f"{copy} by {form}", _compile(text), [argument, out], expected)
    times = best_times({**calls, "memcpy": memcpy(copy.memcpy_bytes(buffer))}, budget)
    strides = tuple(stride // source.itemsize for stride in source.strides)
    return [
        Result(copy, size, kind, form, strides, times[form], times[form] / times["memcpy"])
        for form in calls
    ]


def _print_distribution(results: list[Result]) -> None:
    report.header("Time over memcpy", "Runs", "Median", "90%", "Worst", f"Within {TARGET}x")
    for grouping in _GROUPINGS:
        groups: dict[str, list[float]] = defaultdict(list)
        for result in results:
            groups[grouping(result)].append(result.ratio)
        for name, ratios in sorted(groups.items()):
            quantiles = (f"{value:.2f}" for value in np.quantile(ratios, [0.5, 0.9, 1]))
            within = sum(ratio <= TARGET for ratio in ratios) / len(ratios)
            report.row(name.strip(), len(ratios), *quantiles, f"{within:.0%}")


def _print_worst(results: list[Result], count: int) -> None:
    report.header("Worst copies", "Element", "Shape", "Source strides", "µs", "Over memcpy")
    for result in sorted(results, key=lambda result: -result.ratio)[:count]:
        report.row(
            result.form,
            f"`{ELEMENTS[result.copy.itemsize][0]}`",
            result.copy.shape,
            result.strides,
            report.microseconds(result.seconds),
            f"{result.ratio:.2f}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=40, help="copies of each size")
    parser.add_argument("--sizes", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--itemsizes", nargs="+", type=int, choices=ELEMENTS, default=[*ELEMENTS])
    parser.add_argument("--worst", type=int, default=15, help="how many slow copies to list")
    parser.add_argument("--budget", type=float, default=0.06, help="seconds of timing per copy")
    options = parser.parse_args()

    report.print_machine()
    results: list[Result] = []
    for size in options.sizes:
        random = Random(f"{options.seed} {size}")
        for _ in range(options.count):
            kind = random.choice(options.kinds)
            copy = random_copy(random, kind, random.choice(options.itemsizes), SIZES[size])
            results += run(copy, size, kind, options.budget)
    _print_distribution(results)
    _print_worst(results, options.worst)


if __name__ == "__main__":
    main()
