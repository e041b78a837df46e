"""Markdown output, printed row by row so that a long run can be watched."""

import os
import platform
import re
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from statistics import geometric_mean


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles: str) -> None:
    print()
    row(*titles)
    print("|---" + "|--:" * (len(titles) - 1) + "|")


def microseconds(seconds: float) -> str:
    return f"{seconds * 1e6:,.{0 if seconds >= 1e-4 else 2}f}"


def summarize(title: str, ratios: Mapping[str, float], *, high_is_good: bool = True) -> None:
    """A bullet with the geometric mean of `ratios` and the three worst."""
    if not ratios:
        return
    worst = sorted(ratios, key=ratios.__getitem__, reverse=not high_is_good)[:3]
    print(
        f"- {title}: geometric mean **{geometric_mean(ratios.values()):.3f}x**",
        f"over {len(ratios)} cases; worst",
        ", ".join(f"{name} {ratios[name]:.2f}x" for name in worst),
    )


def _version(package: str) -> str:
    try:
        return f"{package} {version(package)}"
    except PackageNotFoundError:
        return f"no {package}"


def print_machine() -> None:
    from llvmlite import binding

    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else "")
    print(
        f"{models[0] if models else platform.machine()} ({binding.get_host_cpu_name()}),",
        f"{os.cpu_count()} cores; Python {platform.python_version()},",
        ", ".join(map(_version, ["xdsl", "llvmlite", "numpy", "numba"])),
    )
