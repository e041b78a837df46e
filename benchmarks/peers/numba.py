"""A kernel compiled by Numba."""

from benchmarks.cases.case import Function


def compile_kernel(kernel: str, parallel: bool = False) -> Function:
    """A fresh dispatcher, which compiles at its first call. Numba is imported only if asked for."""
    from numba import njit

    from benchmarks.held_out import numba_loops as held_out_loops
    from benchmarks.irregular import numba_loops as irregular_loops
    from benchmarks.peers.numba_loops import MODULES

    modules = [*MODULES, held_out_loops, irregular_loops]
    (loops,) = (getattr(m, kernel) for m in modules if hasattr(m, kernel))
    return njit(loops, parallel=parallel)
