"""Runs the `// RUN:` lines of each file in filecheck_tests/."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT

FILES = sorted((ROOT / "filecheck_tests").rglob("*.mlir"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(ROOT)))
def test_filecheck(path):
    lines = path.read_text().splitlines()
    commands = [line.removeprefix("// RUN:") for line in lines if line.startswith("// RUN:")]
    assert commands, "no RUN line"
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command in commands:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command.replace("%s", shlex.quote(str(path)))],
            env={**os.environ, "PATH": search_path},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
