"""The loops of the held-out kernels, written like those of `benchmarks.peers.numba_loops`."""
