"""Being installed changes nothing for other users of xDSL."""

import subprocess
import sys

PROGRAM = """
func.func @f(%m: memref<4xf32>) -> index {
  %c0 = arith.constant 0 : index
  %any = "memref.cast"(%m) : (memref<4xf32>) -> memref<?xf32>
  %n = "memref.dim"(%any, %c0) : (memref<?xf32>, index) -> index
  func.return %n : index
}"""

XDSL_OPT = """
import importlib.metadata, sys

if sys.argv.pop() == "without":
    find = importlib.metadata.entry_points
    importlib.metadata.entry_points = lambda **which: importlib.metadata.EntryPoints(
        entry for entry in find(**which) if "xdsl_memref_ext" not in entry.value
    )
from xdsl.xdsl_opt_main import xDSLOptMain

xDSLOptMain(args=["-p", "canonicalize,cse"]).run()
print(*sys.modules, file=sys.stderr)
"""


def xdsl_opt(plugin):
    command = [sys.executable, "-c", XDSL_OPT, plugin]
    done = subprocess.run(command, input=PROGRAM, capture_output=True, text=True, check=True)
    return done.stdout, set(done.stderr.split())


def test_plain_xdsl_opt_prints_the_same_and_loads_only_our_registry():
    (printed, loaded), (stock, stock_loaded) = xdsl_opt("with"), xdsl_opt("without")
    assert printed == stock and "memref.dim" in stock
    added = {name for name in loaded - stock_loaded if not name.startswith("__editable__")}
    assert added == {"xdsl_memref_ext", "xdsl_memref_ext.universe"}
