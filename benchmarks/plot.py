"""The plot of the speed benchmark."""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path
from statistics import geometric_mean

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter


def plot_speedups(speedups: Mapping[tuple[str, int], float], path: Path) -> None:
    """One line per kernel, with a mark for each size."""
    by_kernel: dict[str, list[float]] = {}
    for (kernel, _), speedup in speedups.items():
        by_kernel.setdefault(kernel, []).append(speedup)
    kernels = sorted(by_kernel, key=lambda kernel: geometric_mean(by_kernel[kernel]))

    figure = Figure(figsize=(7, 1.4 + 0.22 * len(kernels)), layout="constrained")
    axes = figure.subplots()
    for size, marker in zip(sorted({size for _, size in speedups}), cycle("os^D")):
        values = [speedups.get((kernel, size), float("nan")) for kernel in kernels]
        axes.scatter(values, kernels, marker=marker, s=24, label=f"{size}² elements", zorder=3)
    mean = geometric_mean(speedups.values())
    axes.axvline(1, color="black", linewidth=1)
    axes.axvline(mean, color="grey", linestyle="--", label=f"geometric mean {mean:.2f}x")
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}x"))
    axes.set_xlabel("Speed against the fastest of MLIR, NumPy and Numba (right of 1x is a win)")
    axes.set_ylim(-0.7, len(kernels) - 0.3)
    axes.grid(color="0.9")
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize="small")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed"}):
        figure.savefig(path, metadata={"Date": None})
