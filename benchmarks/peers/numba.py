"""A kernel compiled by Numba."""

from benchmarks.cases.case import Function


def compile_kernel(kernel: str, parallel: bool = False) -> Function:
    """A fresh dispatcher, which compiles at its first call. Numba is imported only if asked for."""
    from numba import njit

    from benchmarks.peers import numba_loops

    return njit(getattr(numba_loops, kernel), parallel=parallel)
