"""How the time and memory of each stage grow with the size of a module. Linear growth is 10x."""

import argparse
import gc
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from xdsl.transforms import get_all_passes

import xdsl_memref_ext as ext
from benchmarks import report
from benchmarks.large_modules import SHAPES, Module, chain
from benchmarks.measure import peak_resident_bytes, resident_bytes, seconds
from benchmarks.ours import WrongResult
from xdsl_memref_ext.universe import UNIVERSE

Stage = Callable[[Module], dict[str, float]]
"""Measures one thing on a module, and gives a value for each unit."""

_PASSES = {"canonicalize": get_all_passes()["canonicalize"], **UNIVERSE.all_passes}
_SCRIPTS = Path(sys.executable).parent
_MATRIX_SHAPE = (4, 4)

_PLUGIN_IMPORT = """
import time, xdsl.universe
start = time.perf_counter()
import xdsl_memref_ext.universe
print(time.perf_counter() - start)
"""


def _parse(module: Module) -> dict[str, float]:
    return {"ms": 1e3 * seconds(partial(ext.parse, module.text))}


def _pass(name: str, module: Module) -> dict[str, float]:
    apply = partial(_PASSES[name]()().apply, ext.make_context(), ext.parse(module.text))
    gc.collect()
    return {"ms": 1e3 * seconds(apply)}


def _jit_and_call(module: Module) -> None:
    matrix = np.zeros(_MATRIX_SHAPE, np.float32)
    ext.jit(module.text).kernel(matrix, 0)
    if matrix[0, 0] != module.added:
        raise WrongResult(f"the kernel added {matrix[0, 0]}, not {module.added}")


def _measure_jit(module: Module) -> dict[str, float]:
    _jit_and_call(chain(20))
    before = resident_bytes()
    time = seconds(partial(_jit_and_call, module))
    return {"ms": 1e3 * time, "peak MiB": (peak_resident_bytes() - before) / 2**20}


def _jit(module: Module) -> dict[str, float]:
    # Only a new process has a peak of memory that earlier stages have not raised.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_measure_jit, module).result()


def _command(line: str, module: Module) -> dict[str, float]:
    script, *arguments = line.split()
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "in.mlir").write_text(module.text)
        np.save(Path(directory, "a.npy"), np.zeros(_MATRIX_SHAPE, np.float32))
        command = [_SCRIPTS / script, *arguments]
        run = partial(subprocess.run, command, cwd=directory, stdout=subprocess.DEVNULL, check=True)
        return {"ms": 1e3 * seconds(run)}


STAGES: dict[str, Stage] = {
    "parse": _parse,
    **{name: partial(_pass, name) for name in _PASSES},
    "jit and first call": _jit,
    "xdsl-opt to LLVM IR": partial(_command, "xdsl-opt -f memref-ext in.mlir -t memref-ext-llvm"),
    "memref-ext run": partial(_command, "memref-ext run -e kernel in.mlir a.npy 0"),
}


def _best(stage: Stage, module: Module, repeats: int) -> dict[str, float]:
    runs: list[dict[str, float]] = []
    for _ in range(repeats):
        gc.collect()
        runs.append(stage(module))
    return {unit: min(run[unit] for run in runs) for unit in runs[0]}


def _print_start_up() -> None:
    command = [sys.executable, "-c", _PLUGIN_IMPORT]
    added = min(float(subprocess.check_output(command)) for _ in range(3))
    whole = _best(partial(_command, "xdsl-opt in.mlir"), Module("module {}", 0), 3)["ms"]
    print(f"\nPlain `xdsl-opt` on an empty module takes {whole:.0f} ms,", end=" ")
    print(f"of which importing our entry point takes {added * 1e3:.1f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", help="parts of stage names")
    parser.add_argument("--ops", nargs=2, type=int, default=[1000, 10000], metavar="N")
    parser.add_argument("--shapes", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    parser.add_argument("--repeats", type=int, default=2)
    options = parser.parse_args()

    report.print_machine()
    report.header("Stage", "Module", "Unit", *(f"{ops:,} ops" for ops in options.ops), "Growth")
    for name, stage in STAGES.items():
        if options.stages and not any(word in name for word in options.stages):
            continue
        for shape in options.shapes:
            few, many = (_best(stage, SHAPES[shape](ops), options.repeats) for ops in options.ops)
            for unit in few:
                growth = f"{many[unit] / few[unit]:.1f}x" if few[unit] > 0 else ""
                report.row(name, shape, unit, f"{few[unit]:,.1f}", f"{many[unit]:,.1f}", growth)
    if not options.stages:
        _print_start_up()


if __name__ == "__main__":
    main()
