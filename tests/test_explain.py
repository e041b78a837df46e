"""`explain`: its text against brute force, and its picture against NumPy."""

import itertools
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, modules

import xdsl_memref_ext as ext
from xdsl_memref_ext import strategies
from xdsl_memref_ext.cli import main
from xdsl_memref_ext.explanation.coverage import coverage
from xdsl_memref_ext.explanation.grids import BufferGrid, view_grid
from xdsl_memref_ext.layout.view import View

KERNELS = sorted((ROOT / "benchmarks" / "kernels").glob("*.mlir"))


def words(explanation):
    return " ".join(ElementTree.fromstring(explanation._repr_svg_()).itertext())


@st.composite
def views(draw):
    axes = draw(st.lists(st.tuples(st.integers(1, 4), st.integers(-9, 9)), max_size=3))
    return View(draw(st.integers(0, 9)), tuple(a[0] for a in axes), tuple(a[1] for a in axes))


def visited(view):
    indices = itertools.product(*map(range, view.sizes))
    return [view.offset + int(np.dot(index, view.strides)) for index in indices]


@settings(max_examples=500)
@given(views())
def test_contiguity_and_overlap_against_brute_force(view):
    addresses = visited(view)
    if addresses == list(range(view.offset, view.offset + len(addresses))):
        assert coverage(view) == "contiguous"
    else:
        overlap = "overlaps itself" if len(set(addresses)) < len(addresses) else "no overlap"
        assert coverage(view) == f"not contiguous, {overlap}"


@given(views())
def test_grids_show_each_address_and_its_first_visit(view):
    addresses, buffer = visited(view), BufferGrid([view])
    if len(addresses) <= 12:
        assert [int(cell.label) for row in view_grid(view) for cell in row] == addresses
    cells = [cell for row in buffer.rows(view) for cell in row]
    assert 0 < len(cells) <= 12 * 16
    for address, cell in enumerate(cells if buffer.block == (1, 1) else (), buffer.first):
        assert cell.label == (str(addresses.index(address)) if address in addresses else "")
        assert cell.is_repeated == (addresses.count(address) > 1)


def test_dynamic_views_have_names_checks_and_example_values():
    explanation = ext.explain("""
      func.func @f(%a: memref<?x?xf32>, %n: index) {
        %e = memref.expand_shape %a [[0], [1, 2]] output_shape [%n, %n, 7] : memref<?x?xf32> into memref<?x?x7xf32>
        %s = memref.subview %a[2, %n] [1, 2] [1, 1] : memref<?x?xf32> to memref<2xf32, strided<[1], offset: ?>>
        return
      }""")
    text = str(explanation)
    assert (
        "line 3: %e = memref.expand_shape %a\n    sizes [%n, %n, 7], strides [7*%n, 7, 1]" in text
    )
    assert "offset %n + 2*%a.size1" in text and "checked at run time: element counts differ" in text
    rows, columns, n = map(
        int, re.search(r"size0=(\d+), .*size1=(\d+), %n=(\d+)", words(explanation)).groups()
    )
    assert rows == n > 2 and columns == 7 * n


def test_loops_have_a_plan_or_a_reason():
    text = str(
        ext.explain("""
      func.func private @g()
      func.func @f(%a: memref<?xf32>, %n: index, %x: f32) {
        affine.for %i = 0 to %n { affine.store %x, %a[%i] : memref<?xf32> }
        affine.for %i = 0 to %n { func.call @g() : () -> () }
        return
      }""")
    )
    assert "line 4: affine.for\n    plan: 1 loop" in text
    assert "line 4: affine.store\n    checked once, before its loop: index _ is out of" in text
    assert "line 5: affine.for\n    no plan: " in text


def test_a_huge_view_is_abridged_and_text_is_escaped():
    explanation = ext.explain(r"""
      func.func @"</text>&\1B"(%a: memref<1000000x1000000xi8>) {
        %t = memref.transpose %a (i, j) -> (j, i) : memref<1000000x1000000xi8> to memref<1000000x1000000xi8, strided<[1, 1000000]>>
        return
      }""")
    assert str(explanation).startswith("@</text>&\\x1b\n")
    assert "@</text>&\\x1b" in words(explanation) and "999999999999" in words(explanation)
    assert len(explanation.svg()) < 100_000


@pytest.mark.parametrize("path", KERNELS[::2], ids=lambda path: path.stem)
def test_kernels_are_planned_and_drawn(path):
    explanation = ext.explain(path)
    assert "    plan: " in str(explanation) and "Not drawn" not in words(explanation)


def test_valid_modules_are_explained_and_left_unchanged():
    for text in modules("accepted.mlir"):
        before = str(module := ext.parse(text))
        explanation = ext.explain(module)
        assert str(explanation) and words(explanation) and str(module) == before


@settings(max_examples=15)
@given(strategies.programs())
def test_each_view_of_a_random_program_is_listed(program):
    explanation = ext.explain(program.text)
    for name in ("subview", "transpose", "collapse_shape", "expand_shape", "reinterpret_cast"):
        assert str(explanation).count(f"= memref.{name} ") == program.text.count(f"memref.{name}")
    assert words(explanation)


def test_the_picture_in_the_docs_is_up_to_date(tmp_path, capsys):
    path = ROOT / "examples" / "views.mlir"
    assert main(["explain", str(path), "--svg", str(tmp_path / "views.svg")]) == 0
    assert capsys.readouterr().out == f"{ext.explain(path)}\n"
    assert (tmp_path / "views.svg").read_bytes() == (ROOT / "docs" / "views.svg").read_bytes()


def test_splitting_an_axis_cannot_overflow():
    text = """func.func @f(%row: memref<?xf32>) {
      %0 = linalg.reshape %row [affine_map<(i, c) -> (i, c)>] : memref<?xf32> into memref<?x3xf32>
      return
    }"""
    (check,) = re.findall("checked at run time: (.*)", str(ext.explain(text)))
    assert check.startswith("element counts differ")
