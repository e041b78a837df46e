"""Growth of resident memory over many calls, and over modules that are compiled and dropped."""

import argparse
import gc
from functools import partial
from itertools import count

import numpy as np

import xdsl_memref_ext as ext
from benchmarks import report
from benchmarks.measure import Call, resident_bytes

_MODULE = """
func.func @copy(%a: memref<?xf32, strided<[?]>>, %out: memref<?xf32>) {
  memref.copy %a, %out : memref<?xf32, strided<[?]>> to memref<?xf32>
  return
}

// The copy fails its check, with the allocation live, unless %n is the size of %a.
func.func @clone(%a: memref<?xf32>, %n: index) -> memref<?xf32> {
  %new = memref.alloc(%n) : memref<?xf32>
  memref.copy %a, %new : memref<?xf32> to memref<?xf32>
  return %new : memref<?xf32>
}
"""


def growth(action: Call, repeats: int) -> int:
    """Bytes gained over `repeats` actions, once a tenth as many have filled pools and caches."""

    def resident_after(times: int) -> int:
        for _ in range(times):
            action()
        gc.collect()
        return resident_bytes()

    before = resident_after(repeats // 10 + 5)
    return resident_after(repeats) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--modules", type=int, default=300)
    options = parser.parse_args()

    library = ext.jit(_MODULE)
    a, out = np.ones(64, np.float32), np.zeros(64, np.float32)
    serial_numbers = count()

    def fail_a_check() -> None:
        try:
            library.clone(a, a.size + 1)
        except ext.RuntimeCheckError:
            return
        raise AssertionError("a copy between different shapes passed its check")

    # A copy with this stride is long enough to get a kernel of its own.
    long_a, long_out = np.ones(2**16, np.float32)[::2], np.zeros(2**15, np.float32)

    def compile_and_drop(source: np.ndarray, target: np.ndarray) -> None:
        name = f"copy{next(serial_numbers)}"
        ext.jit(_MODULE.replace("@copy", f"@{name}"))[name](source, target)
        # IR is cyclic, and garbage that awaits the collector is no leak.
        gc.collect()

    report.print_machine()
    report.header("Action", "Times", "Growth, KiB", "Bytes each")
    for title, action, repeats in [
        ("call", lambda: library.copy(a, out), options.calls),
        ("call that returns an allocation", lambda: library.clone(a, a.size), options.calls),
        ("call that allocates, then fails a check", fail_a_check, options.calls),
        ("compile, call and drop a module", partial(compile_and_drop, a, out), options.modules),
        ("the same, with a kernel", partial(compile_and_drop, long_a, long_out), options.modules),
    ]:
        gained = growth(action, repeats)
        report.row(title, f"{repeats:,}", f"{gained // 1024:,}", f"{gained / repeats:,.1f}")


if __name__ == "__main__":
    main()
