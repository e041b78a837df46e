"""Kernels that the planner is never tuned on, which show how its speed carries over to new code.

`python -m benchmarks.speed --held-out` times them. One that prompts a change to the planner is no
longer held out, and belongs in `benchmarks.cases`.
"""

from dataclasses import replace
from pathlib import Path

from benchmarks.held_out import copies, elementwise, reductions

KERNELS = Path(__file__).parent / "kernels"

CASES = [
    replace(case, folder=KERNELS) for case in [*copies.CASES, *elementwise.CASES, *reductions.CASES]
]
