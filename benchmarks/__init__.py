"""Benchmarks. Run each from the repository's root, as `python -m benchmarks.speed --help`.

speed     kernels at one thread, beside MLIR, NumPy, Numba and memcpy
copies    random permuted, reversed and stepped copies, beside memcpy
threads   default threads, beside one thread and Numba's prange
latency   text to first result, and the cost of a call, beside Numba
scaling   compile time and memory as modules grow
leaks     resident memory over many calls and compiles
"""

import os

# NumPy is a one-thread peer, and its BLAS reads this when it loads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# Numba's idle threads would spin, taking a core from the next call and at times from each other.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
