"""Runs the examples of each page, in order, in a directory with a copy of examples/.

A block whose first line is `// NAME.mlir` or `// NAME.c` is saved under that name. Every `mlir`
block must parse, unless it holds `// error`. In a `console` block a command starts with `$ `, and
must succeed unless its shown output has an error. In shown output, `...` stands for any text.
"""

import os
import re
import shutil
import subprocess
import sys
import types
from pathlib import Path

import pytest
from support import ROOT

import xdsl_memref_ext as ext

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
NOT_RUN = re.compile(
    r"pip3? install|apt(-get)? install|-m venv|git clone|pytest|\.ci/run|-m benchmarks"
)
OPTIONAL_TOOLS = re.compile(r"(?<![\w.-])(cc|[a-z-]+-22)(?= )")
SHOWS_FAILURE = re.compile(r"error|:\d+:\d+: '")


def commands(block):
    """Each command, with its shown output. A block without prompts holds only commands."""
    block = block.replace("\\\n", "")
    if not re.search(r"^\$ ", block, re.MULTILINE):
        return [(line, "") for line in block.splitlines() if line.strip()]
    return [part.partition("\n")[::2] for part in re.split(r"(?m)^\$ ", block)[1:]]


def matches(shown, printed):
    pattern = ".*".join(re.escape(part.strip()) for part in " ".join(shown.split()).split("..."))
    return re.fullmatch(pattern, " ".join(printed.split())) is not None


def run_console(block):
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for command, shown in commands(block):
        if not all(map(shutil.which, OPTIONAL_TOOLS.findall(command))):
            return
        if NOT_RUN.search(command):
            continue
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            env={**os.environ, "PATH": search_path},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        report = f"$ {command}\n{done.stdout}"
        assert done.returncode == 0 or SHOWS_FAILURE.search(shown), report
        assert not shown.strip() or matches(shown, done.stdout), report


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    # Dataclasses and pickle look up the module that a class is defined in.
    monkeypatch.setitem(sys.modules, "page", module := types.ModuleType("page"))
    text = page.read_text()
    for found in BLOCK.finditer(text):
        language, block = found.groups()
        if name := re.match(r"// ([\w-]+\.(?:mlir|c))\n", block):
            Path(name[1]).write_text(block)
        if language == "mlir" and "// error" in block:
            with pytest.raises(ext.CompileError):
                ext.jit(block)
        elif language == "mlir":
            ext.parse(block)
        elif language == "python":
            lines_before = "\n" * text.count("\n", 0, found.start(2))
            exec(compile(lines_before + block, str(page), "exec"), vars(module))
        elif language == "console":
            run_console(block)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]*)?\)", BLOCK.sub("", page.read_text())):
        assert (page.parent / target).exists(), target
