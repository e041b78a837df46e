"""Tiles of several rows share their loads, and give the same bits as the written loops."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    arithmetic,
    buffer_of,
    check_against_written,
    checked_tile,
    placements,
    strided,
)

import xdsl_memref_ext as ext

SIDES = st.sampled_from([8, 9, 11, 16, 33, 70])


def stencil(kind, loads, body):
    return f"""func.func @kernel(%a: {kind}, %b: {kind}, %out: {kind}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %h = memref.dim %out, %c0 : {kind}
      %w = memref.dim %out, %c1 : {kind}
      affine.for %i = 0 to %h {{
        affine.for %j = 0 to %w {{
          {chr(10).join(f"%v{k} = affine.load {place} : {kind}" for k, place in enumerate(loads))}
          {body}
          affine.store %r, %out[%i, %j] : {kind}
        }}
      }}
      return
    }}"""


@settings(max_examples=40)
@given(st.data(), SIDES, SIDES, REAL_ELEMENTS, MACHINES, st.sampled_from([1, 1, 2]))
def test_random_taps(data, height, width, element, machine, step):
    taps = st.tuples(st.sampled_from("aaab"), st.integers(0, 4), st.integers(0, 2))
    loads = [
        f"%{name}[%i * {step} + {p}, %j + {q}]"
        for name, p, q in data.draw(st.lists(taps, min_size=5, max_size=14))
    ]
    body = arithmetic(data.draw, element, [f"%v{k}" for k in range(len(loads))], ["%i", "%j"])
    shapes = [(height * step + 4, width + 2)] * 2 + [(height, width)]
    text = stencil(strided(2, element), loads, body)
    check_against_written(text, DTYPES[element], data.draw(placements(shapes)), machine)


@settings(max_examples=30)
@given(
    st.data(),
    SIDES,
    SIDES,
    st.tuples(st.integers(2, 5), st.integers(1, 5)),
    st.sampled_from(["conv_2d", "matmul"]),
    REAL_ELEMENTS,
    MACHINES,
)
def test_sums_of_products(data, height, width, window, op, element, machine):
    kind, (p, q) = strided(2, element), window
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}, %out: {kind}) {{
      linalg.{op} ins(%a, %b : {kind}, {kind}) outs(%out : {kind})
      return
    }}"""
    inputs = {
        "conv_2d": [(height + p - 1, width + q - 1), window],
        "matmul": [(height, 4 * p * q), (4 * p * q, width)],
    }[op]
    placement = data.draw(placements([*inputs, (height, width)]))
    check_against_written(text, DTYPES[element], placement, machine)


@pytest.mark.parametrize(("side", "second", "leaders"), [(3, "a", 1), (5, "a", 1), (5, "b", 2)])
def test_a_box_is_loaded_once_for_each_array(side, second, leaders):
    loads = [f"%{second if p > 2 else 'a'}[%i + {p}, %j + {q}]" for p, q in np.ndindex(side, side)]
    sums = [f"%s{k} = arith.addf %s{k - 1}, %v{k} : f32" for k in range(1, len(loads))]
    body = "\n".join(["%s0 = arith.negf %v0 : f32", *sums, f"%r = arith.negf %s{len(sums)} : f32"])
    a, b = buffer_of(2 * 50 * 70, "f4").reshape(2, 50, 70)
    out = np.zeros((51 - side, 71 - side), "f4")
    tile = checked_tile(stencil("memref<?x?xf32>", loads, body), a, b, out, vector_bytes=32)
    assert tile.is_stacked
    assert len(tile.nest.streams) - len(tile.shifts) == leaders + 1


def test_a_long_integer_product_is_vectorized_across_its_outputs():
    text = """func.func @kernel(%a: memref<?x?xi8>, %b: memref<?x?xi8>, %out: memref<?x?xi32>) {
      linalg.matmul ins(%a, %b : memref<?x?xi8>, memref<?x?xi8>) outs(%out : memref<?x?xi32>)
      return
    }"""
    a, b = buffer_of(2 * 100 * 100, "i1").reshape(2, 100, 100)
    assert checked_tile(text, a, b, np.zeros((100, 100), "i4"), vector_bytes=32).width >= 8


def test_a_kernel_with_many_vectors_aligns_its_stack():
    loads = [f"%a[%i + {p}, %j + {q}]" for p, q in np.ndindex(5, 5)]
    sums = [f"%s{k} = arith.mulf %s{k - 1}, %v{k} : f32" for k in range(1, len(loads))]
    body = "\n".join(["%s0 = arith.negf %v0 : f32", *sums, "%r = arith.negf %s24 : f32"])
    module = ext.jit(stencil("memref<?x?xf32>", loads, body))
    assert "alignstack(64)" in module.llvm_ir
