"""What several test files share."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PROGRAMS = ROOT / "tests" / "programs"
RUN_PROGRAMS = sorted((PROGRAMS / "run").glob("*.mlir"))

MLIR_OPT = shutil.which("mlir-opt-22")
needs_mlir = pytest.mark.skipif(MLIR_OPT is None, reason="mlir-opt-22 is not installed")

RUNNER_LIBRARIES = sorted(Path("/usr/lib/llvm-22/lib").glob("libmlir_*runner_utils.so"))
needs_runner_libraries = pytest.mark.skipif(
    not RUNNER_LIBRARIES, reason="MLIR's runner libraries are not installed"
)


def modules(name):
    """The modules of a file in tests/programs that is split by `// -----`."""
    return (PROGRAMS / name).read_text().split("// -----\n")


def expected_output(path):
    lines = path.read_text().splitlines()
    return [
        line.removeprefix("// EXPECT:").strip() for line in lines if line.startswith("// EXPECT:")
    ]


def mlir_opt(text, *options):
    return subprocess.run([MLIR_OPT, *options], input=text, capture_output=True, text=True)
