import sys

import pytest
from support import RUN_PROGRAMS, mlir_opt, needs_mlir
from xdsl.dialects import memref
from xdsl.rewriter import Rewriter
from xdsl.transforms.canonicalize import CanonicalizePass

import xdsl_memref_ext as ext
from xdsl_memref_ext.dialects.verify import verify_module

ANY = "memref<?x?xf32, strided<[?, ?], offset: ?>>"


def canonicalized(module):
    CanonicalizePass().apply(ext.make_context(), module)
    verify_module(module)
    return module


def ops_named(module, name):
    return [op for op in module.walk() if op.name == name]


def test_dim_of_xdsls_own_class_is_folded_and_keeps_its_location():
    module = ext.parse("""func.func @f(%m: memref<*xf32>, %s: memref<?xindex>, %i: index) -> index {
      %r = memref.reshape %m(%s) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
      %size = memref.dim %r, %i : memref<*xf32>
      return %size : index
    }""")
    (ours,) = ops_named(module, "memref.dim")
    stock = memref.DimOp(*ours.operands)
    stock.location = ours.location
    Rewriter.replace_op(ours, stock)
    (load,) = ops_named(canonicalized(module), "memref.load")
    assert load.location.line.data == 3
    assert not ops_named(module, "memref.dim")


@needs_mlir
def test_mlir_reads_the_canonical_sample_programs():
    texts = [str(canonicalized(ext.parse(path))) for path in RUN_PROGRAMS]
    assert mlir_opt("\n// -----\n".join(texts), "--split-input-file").stderr == ""


@needs_mlir
def test_no_subview_is_made_whose_dropped_axis_mlir_would_mistake():
    source, result = "memref<1x4x1xf32, strided<[?, 1, ?]>>", "memref<1x4xf32, strided<[?, ?]>>"
    text = f"""func.func @f(%m: {source}) -> {result} {{
      %one = arith.constant 1 : index
      %s = memref.subview %m[0, 0, 0] [1, 4, 1] [1, %one, 1] : {source} to {result}
      return %s : {result}
    }}"""
    assert mlir_opt(text).stderr == ""
    assert mlir_opt(str(canonicalized(ext.parse(text)))).stderr == ""


LINKS = {
    "transposes": [f"memref.transpose {{}} (i, j) -> (j, i) : {ANY} to {ANY}"],
    "subviews": [f"memref.subview {{}}[%zero, %n] [%four, %four] [%n, %n] : {ANY} to {ANY}"],
    "checked casts": [
        f"memref.cast {{}} : {ANY} to memref<?x?xf32>",
        f"memref.transpose {{}} (i, j) -> (j, i) : memref<?x?xf32> to {ANY.replace('[?, ?], offset: ?', '[1, ?]')}",
        f"memref.cast {{}} : {ANY.replace('[?, ?], offset: ?', '[1, ?]')} to {ANY}",
    ],
}


def calls_to_canonicalize(link, length):
    """Work is counted in Python calls, on a chain in which each view is also asked its size."""
    lines, view = ["%zero = arith.constant 0 : index", "%four = arith.constant 4 : index"], "%m"
    for index in range(length):
        for step, template in enumerate(link):
            lines.append(f"%v{index}_{step} = {template.format(view)}")
            view = f"%v{index}_{step}"
        lines.append(f"%d{index} = memref.dim {view}, %zero : {ANY}")
        lines.append(f"memref.store %x, {view}[%d{index}, %zero] : {ANY}")
    body = "\n".join(lines)
    module = ext.parse(f"func.func @f(%m: {ANY}, %n: index, %x: f32) {{\n{body}\nreturn }}")
    ctx, calls = ext.make_context(), 0

    def count(frame, event, argument):
        nonlocal calls
        calls += event == "call"

    sys.setprofile(count)
    try:
        CanonicalizePass().apply(ctx, module)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("kind", LINKS)
def test_work_grows_linearly_along_a_chain(kind):
    assert calls_to_canonicalize(LINKS[kind], 120) < 4.5 * calls_to_canonicalize(LINKS[kind], 30)
