"""Default threads beside our one thread and Numba's prange. Above 1, default threads are faster.

The last column is what all cores gain on a plain copy of that size, timed in the same rounds. It is
about the most that a kernel can gain if memory is its limit.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from math import ceil, sqrt

import xdsl_memref_ext as ext
from benchmarks import report
from benchmarks.cases import select
from benchmarks.cases.case import Array, Case, bytes_moved, result_of, same_bits
from benchmarks.measure import Call, best_times, memcpy
from benchmarks.ours import checked_call
from benchmarks.peers import numba

_PROBE_SIDE = 600
_CORES = len(os.sched_getaffinity(0))


def _arguments_of(case: Case, megabytes: float) -> list[Array]:
    """Arguments of which the largest has `megabytes`, or a little more."""
    scale = sqrt(1.02 * megabytes * 2**20 / bytes_moved(case.arguments(_PROBE_SIDE)))
    return case.arguments(ceil(_PROBE_SIDE * scale))


def _copies(pool: ThreadPoolExecutor, size: int) -> dict[str, Call]:
    """The same pieces in turn and at once. NumPy releases the GIL while it copies."""
    pieces = [memcpy(size // _CORES) for _ in range(_CORES)]

    def together() -> None:
        others = [pool.submit(piece) for piece in pieces[1:]]
        pieces[0]()
        wait(others)

    return {"copy alone": lambda: [piece() for piece in pieces], "copy together": together}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", help='parts of kernel names, or "core" for the nine')
    parser.add_argument("--small", nargs="*", type=float, default=[0.01, 0.25, 2], metavar="MB")
    parser.add_argument("--large", nargs="*", type=float, default=[32, 128], metavar="MB")
    parser.add_argument("--no-numba", action="store_true")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds of timing per case")
    options = parser.parse_args()

    report.print_machine()
    report.header("Kernel", "MB", "Default threads, µs", "One thread", "Numba prange", "Copy")
    small: dict[str, float] = {}
    large: dict[str, float] = {}
    against_numba: dict[str, float] = {}
    copy_gains: dict[str, float] = {}
    pool = ThreadPoolExecutor(_CORES)
    for case in select(options.kernels):
        kernels = {
            "default": ext.jit(case.path).kernel,
            "one": ext.jit(case.path, threads=1).kernel,
        }
        peer = None if options.no_numba else numba.compile_kernel(case.kernel, parallel=True)
        for megabytes in [*options.small, *options.large]:
            name, is_large = f"{case.name} {megabytes:g} MB", megabytes in options.large
            arguments = _arguments_of(case, megabytes)
            expected = case.expected(arguments)
            calls = {n: checked_call(name, k, arguments, expected) for n, k in kernels.items()}
            numba_cell = ""
            if is_large and peer:
                if same_bits(result_of(peer, arguments), expected):
                    calls["Numba"] = partial(peer, *arguments)
                else:
                    numba_cell = "wrong"
            if is_large:
                calls |= _copies(pool, bytes_moved(arguments))
            times = best_times(calls, options.budget if is_large else options.budget / 5)
            gain = (large if is_large else small)[name] = times["one"] / times["default"]
            if "Numba" in times:
                against_numba[name] = times["Numba"] / times["default"]
                numba_cell = f"{against_numba[name]:.2f}"
            if is_large:
                copy_gains[name] = times["copy alone"] / times["copy together"]
            copy_cell = f"{copy_gains[name]:.2f}" if is_large else ""
            ours = report.microseconds(times["default"])
            report.row(case.name, f"{megabytes:g}", ours, f"{gain:.2f}", numba_cell, copy_cell)
    print()
    report.summarize("Large inputs, speed against one thread", large)
    report.summarize("Large inputs, speed against Numba prange", against_numba)
    report.summarize("A plain copy of that size, all cores against one", copy_gains)
    report.summarize("Small inputs, speed against one thread", small)


if __name__ == "__main__":
    main()
