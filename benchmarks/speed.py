"""Kernel time at one thread, with checks on, beside MLIR 22 + clang, NumPy, Numba and memcpy.

A peer's column is its time over ours, so above 1 we are faster. The memcpy column is our time over
that of copying the kernel's largest argument.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

import xdsl_memref_ext as ext
from benchmarks import held_out, irregular, report
from benchmarks.cases import CASES, CORE_KERNELS, select
from benchmarks.cases.case import Array, Case, Function, bytes_moved, result_of
from benchmarks.measure import Call, best_times, memcpy
from benchmarks.ours import checked_call
from benchmarks.peers import mlir, numba

PEERS = ["MLIR", "NumPy", "Numba"]

_numba_kernel = cache(numba.compile_kernel)


@dataclass(frozen=True)
class Result:
    case: Case
    size: int
    times: dict[str, float]
    """Seconds for "ours", "unchecked", "memcpy" and each peer that gave the right result."""
    dropped: dict[str, str]

    @property
    def name(self) -> str:
        return f"{self.case.name} {self.size}"

    @property
    def speedup(self) -> float | None:
        peers = [self.times[peer] for peer in PEERS if peer in self.times]
        return min(peers) / self.times["ours"] if peers else None


@cache
def _our_kernel(path: Path, checks: bool) -> Function:
    return ext.jit(path, checks=checks, threads=1).kernel


def _peer_builders(case: Case, arguments: list[Array]) -> Iterator[tuple[str, Callable[[], Call]]]:
    for text in mlir.variants(case.path.read_text()):
        yield "MLIR", lambda text=text: mlir.compile_kernel(text).bind(*arguments)
    yield "NumPy", lambda: partial(case.numpy, *arguments)
    yield "Numba", lambda: partial(_numba_kernel(case.kernel), *arguments)


def _is_close(call: Call, arguments: list[Array], expected: Array) -> bool:
    """Whether a peer is right, allowing it to sum in another order."""
    result = result_of(lambda *_: call(), arguments)
    if np.array_equal(result, expected):
        return True
    return expected.dtype.kind == "f" and np.allclose(result, expected, rtol=1e-4, atol=1e-4)


def run(case: Case, size: int, peers: list[str], budget: float) -> Result:
    arguments = case.arguments(size)
    expected = case.expected(arguments)
    calls = [
        (name, checked_call(case.name, _our_kernel(case.path, checks), arguments, expected))
        for name, checks in [("ours", True), ("unchecked", False)]
    ]
    dropped: dict[str, str] = {}
    for peer, build in _peer_builders(case, arguments):
        if peer not in peers:
            continue
        try:
            if _is_close(call := build(), arguments, expected):
                calls.append((peer, call))
            else:
                dropped[peer] = "wrong"
        except Exception:
            dropped[peer] = "fails"
    calls.append(("memcpy", memcpy(bytes_moved(arguments))))

    times: dict[str, float] = {}
    for index, time in best_times(dict(enumerate(call for _, call in calls)), budget).items():
        name = calls[index][0]
        times[name] = min(time, times.get(name, time))
    return Result(case, size, times, dropped)


def _print_row(result: Result, peers: list[str]) -> None:
    times, ours = result.times, result.times["ours"]
    report.row(
        result.case.name,
        result.size,
        report.microseconds(ours),
        *(f"{times[p] / ours:.2f}" if p in times else result.dropped[p] for p in peers),
        f"**{result.speedup:.2f}**" if result.speedup else "",
        f"{ours / times['memcpy']:.2f}",
    )


def _print_summary(results: list[Result], peers: list[str]) -> None:
    def ratios(top: str, bottom: str) -> dict[str, float]:
        return {r.name: r.times[top] / r.times[bottom] for r in results if top in r.times}

    print()
    core = [result for result in results if result.case.kernel in CORE_KERNELS]
    for title, group in [("the nine core kernels", core), ("all kernels", results)]:
        speedups = {result.name: result.speedup for result in group if result.speedup}
        report.summarize(f"Speed against the fastest peer, {title}", speedups)
    for peer in peers:
        report.summarize(f"Speed against {peer}", ratios(peer, "ours"))
    report.summarize("Time over memcpy", ratios("ours", "memcpy"), high_is_good=False)
    report.summarize("Time over checks=False", ratios("ours", "unchecked"), high_is_good=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help='parts of kernel names, or "core" for the nine')
    for flag, cases, meaning in (
        ("--held-out", held_out.CASES, "the planner is not tuned on"),
        ("--irregular", irregular.CASES, "are not one rectangular nest"),
    ):
        text = f"time the kernels that {meaning}"
        parser.add_argument(flag, dest="cases", action="store_const", const=cases, help=text)
    parser.add_argument("--sizes", nargs="+", type=int, default=[200, 1000, 4096], metavar="N")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS, help="may be empty")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds of timing per case")
    parser.add_argument("--svg", type=Path, help="plot the speed against the fastest peer")
    options = parser.parse_args()

    report.print_machine()
    if "MLIR" in options.peers:
        print(mlir.versions())
    report.header("Kernel", "n", "Ours, µs", *options.peers, "Fastest peer", "Over memcpy")
    results: list[Result] = []
    for case in select(options.kernels, options.cases or CASES):
        for size in options.sizes:
            results.append(run(case, size, options.peers, options.budget))
            _print_row(results[-1], options.peers)
    _print_summary(results, options.peers)
    if options.svg:
        from benchmarks.plot import plot_speedups

        plot_speedups({(r.case.name, r.size): r.speedup for r in results if r.speedup}, options.svg)


if __name__ == "__main__":
    main()
