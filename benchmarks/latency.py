"""Source to first result in a warm process, and the cost of a tiny call, beside Numba."""

import argparse
from collections.abc import Callable
from functools import partial

import xdsl_memref_ext as ext
from benchmarks import report
from benchmarks.cases import select
from benchmarks.cases.case import Array, Case, Function, random, result_of, same_bits
from benchmarks.measure import WARM_UP_CALLS, best_times, seconds
from benchmarks.ours import WrongResult, checked_call
from benchmarks.peers import numba


def _first_calls(build: Callable[[], Function], case: Case, size: int) -> tuple[float, float]:
    """Seconds to the first result, and to the end of the calls that may compile again."""
    arguments = case.arguments(size)
    expected = case.expected(arguments)
    kernels: list[Function] = []

    def build_and_call() -> None:
        kernels.append(build())
        kernels[0](*arguments)

    first = seconds(build_and_call)
    if not same_bits(arguments[-1], expected):
        raise WrongResult(f"{case.name}: the first result differs from the reference")
    return first, first + sum(
        seconds(partial(kernels[0], *arguments)) for _ in range(WARM_UP_CALLS)
    )


def _ours(case: Case) -> Function:
    return ext.jit(case.path.read_text()).kernel


def _first_results(cases: list[Case], sizes: list[int], repeats: int) -> None:
    calls = WARM_UP_CALLS + 1
    report.header("First result", "n", "Ours, ms", "Numba, ms", "Speed", f"Speed to call {calls}")
    first: dict[str, float] = {}
    settled: dict[str, float] = {}
    for case in cases:
        builders = partial(_ours, case), partial(numba.compile_kernel, case.kernel)
        for size in sizes:
            rounds = [[_first_calls(b, case, size) for b in builders] for _ in range(repeats)]
            ours, theirs = (min(times) for times in zip(*rounds))
            name = f"{case.name} {size}"
            first[name], settled[name] = theirs[0] / ours[0], theirs[1] / ours[1]
            milliseconds = (f"{times[0] * 1e3:.0f}" for times in (ours, theirs))
            report.row(case.name, size, *milliseconds, f"{first[name]:.2f}", f"{settled[name]:.2f}")
    print()
    report.summarize("Speed against Numba to the first result", first)
    report.summarize(f"Speed against Numba to call {calls}", settled)


def _tiny_calls() -> None:
    report.header("Call with two tiny arrays", "Ours, ns", "Numba, ns", "Speed")
    tiny: dict[str, list[Array]] = {
        "transpose": [random(2, 2), random(2, 2)],
        "strided_axpy/stepped": [random(2, 4)[:, ::2], random(2, 4)[:, ::2]],
        "unranked_relu": [random(4), random(4)],
    }
    for case in select([]):
        if (arguments := tiny.get(case.name)) is None:
            continue
        ours = checked_call(case.name, _ours(case), arguments, case.expected(arguments))
        peer = numba.compile_kernel(case.kernel)
        result_of(peer, arguments)
        times = best_times({"ours": ours, "Numba": partial(peer, *arguments)}, budget=0.2)
        nanoseconds = (f"{time * 1e9:.0f}" for time in times.values())
        report.row(case.name, *nanoseconds, f"{times['Numba'] / times['ours']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help='parts of kernel names, or "core" for the nine')
    parser.add_argument("--sizes", nargs="*", type=int, default=[32, 1000], metavar="N")
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()

    report.print_machine()
    # These come first, and so warm both compilers.
    _tiny_calls()
    _first_results(select(options.kernels), options.sizes, options.repeats)


if __name__ == "__main__":
    main()
