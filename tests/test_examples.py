"""The programs in examples/. Those in Python compare their own results with NumPy's."""

import runpy
import shutil
import subprocess

import pytest
from support import ROOT

from xdsl_memref_ext.cli import main

EXAMPLES = ROOT / "examples"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.name)
def test_python_example(path, capsys):
    runpy.run_path(str(path), run_name="__main__")
    assert capsys.readouterr().out


def test_reshape(capsys):
    assert main(["run", str(EXAMPLES / "reshape.mlir")]) == 0
    assert capsys.readouterr().out == "[[0 1 2]\n [3 4 5]]\n"


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_rotate_from_c(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["build", str(EXAMPLES / "rotate.mlir"), "-orotate.o", "--header=rotate.h"]) == 0
    subprocess.run(["cc", "-I.", EXAMPLES / "rotate.c", "rotate.o", "-o", "rotate"], check=True)
    assert subprocess.check_output("./rotate") == b"cf\nbe\nad\n"
