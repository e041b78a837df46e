"""Imports point only up the list in docs/architecture.md."""

import ast
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "xdsl_memref_ext"
SHARED = ["errors", "limits", "collector"]
# An op names its canonicalization patterns.
EXCEPTIONS = {("dialects/view_ops.py", "xdsl_memref_ext.transforms.canonicalize")}


def documented_rows():
    table = (ROOT / "docs/architecture.md").read_text().split("## Layout")[1].split("\n## ")[0]
    cells = (line.split("|")[1] for line in table.splitlines() if line.startswith("| `"))
    return [SHARED, *filter(None, (re.findall(r"`(\w+)/`", cell) for cell in cells))]


ROWS = documented_rows()
PARTS = [part for row in ROWS for part in row]


def imports(part):
    """Each file of a part with each module that it imports, inside functions too."""
    for path in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        name = path.relative_to(PACKAGE).as_posix()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{name} has a relative import"
                yield from ((name, f"{node.module}.{alias.name}") for alias in node.names)
            elif isinstance(node, ast.Import):
                yield from ((name, alias.name) for alias in node.names)


def test_every_folder_is_in_the_documented_list():
    folders = {path.parent.name for path in PACKAGE.glob("*/__init__.py")}
    assert folders == set(PARTS) - set(SHARED)


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_parts_above_it(part):
    allowed = PARTS[: PARTS.index(part) + 1]
    wrong = [
        (name, imported)
        for name, imported in imports(part)
        if imported.startswith("xdsl_memref_ext.")
        and imported.split(".")[1] not in allowed
        and (name, imported.rpartition(".")[0]) not in EXCEPTIONS
    ]
    assert wrong == []


def test_layout_imports_neither_xdsl_nor_llvm():
    packages = {imported.split(".")[0] for _, imported in imports("layout")}
    assert packages - sys.stdlib_module_names == {"xdsl_memref_ext"}
    # The error classes are xDSL's.
    assert not any(name.startswith("xdsl_memref_ext.errors") for _, name in imports("layout"))
