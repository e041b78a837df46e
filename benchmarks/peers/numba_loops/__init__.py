"""Each kernel as the plain loops that one writes for Numba, under the name of its file.

`prange` is `range` unless the function is compiled with `parallel=True`.
"""

from benchmarks.peers.numba_loops import copies, elementwise, image_copies, reductions, stencils

MODULES = [copies, image_copies, elementwise, stencils, reductions]
