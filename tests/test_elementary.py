"""Elementary functions of small floats: how near they are, and that all paths agree."""

import math

import ml_dtypes
import numpy as np
import pytest
from planning import as_written, eager_planner

import xdsl_memref_ext as ext

NAMES = [
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "tanh",
    "erf",
    "sin",
    "cos",
    "tan",
]
SPECIAL = [0, 1, np.inf, np.nan, 1e-45, 1e-38, 3.4e38, 88.72283, 88.7229, 103.97, 103.98, 128, 150]


# The f32 numbers that come nearest to a multiple of pi / 2, one for each exponent.
QUARTER_TURNS = [
    252.89821,
    2.1999385e10,
    4.399877e10,
    1.522789e12,
    4.6381834e25,
    7.729179e28,
    1.5458358e29,
    3.0916716e29,
]


def mapping(name, element):
    kind = f"memref<?x{element}>"
    return f"""func.func @kernel(%a: {kind}, %out: {kind}) {{
      linalg.map {{math.{name}}} ins(%a : {kind}) outs(%out : {kind})
      return
    }}"""


def exact(name, x):
    with np.errstate(all="ignore"):
        return (np.vectorize(math.erf) if name == "erf" else getattr(np, name))(x.astype("f8"))


def check_near(name, x, result, ulps):
    wanted = exact(name, x)
    with np.errstate(all="ignore"):
        rounded = wanted.astype(x.dtype)
        gaps = abs(rounded).astype("f8") - np.nextafter(abs(rounded), x.dtype.type(0)).astype("f8")
        gaps = np.maximum(gaps, np.spacing(abs(rounded)).astype("f8"))
        result, rounded = result.astype("f8"), rounded.astype("f8")
    finite = np.isfinite(rounded)
    np.testing.assert_array_equal(result[~finite], rounded[~finite])
    np.testing.assert_array_equal(np.signbit(result[finite]), np.signbit(rounded[finite]))
    assert np.nanmax(abs(result[finite] - wanted[finite]) / gaps[finite]) < ulps


@pytest.mark.parametrize("name", NAMES)
def test_f32_is_nearly_the_nearest_and_the_same_in_vectors(name):
    patterns = np.arange(0, 2**32, 40_009, dtype="u8").astype("u4").view("f4")
    near_one = 1 + np.arange(-50, 50, dtype="f4") * 2**-24
    edges = np.concatenate([SPECIAL, QUARTER_TURNS, near_one, np.linspace(0, 12, 5000)], dtype="f4")
    x = np.concatenate([patterns, edges, -edges])
    as_written(mapping(name, "f32"))(x, scalars := np.empty_like(x))
    check_near(name, x, scalars, 0.51)
    for vector_bytes in (16, 64):
        with eager_planner(vector_bytes):
            ext.jit(mapping(name, "f32")).kernel(x, vectors := np.empty_like(x))
        np.testing.assert_array_equal(vectors, scalars)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("element", "dtype"), [("f16", "f2"), ("bf16", ml_dtypes.bfloat16)])
def test_each_number_of_16_bits(name, element, dtype):
    x = np.arange(2**16, dtype="u2").view(dtype)
    ext.jit(mapping(name, element)).kernel(x, out := np.empty_like(x))
    check_near(name, x, out, 0.51)


def test_f64_is_left_to_the_c_library():
    x = np.linspace(-700, 700, 30_000)
    ext.jit(mapping("exp", "f64")).kernel(x, out := np.empty_like(x))
    assert out.tolist() == list(map(math.exp, x))


def test_a_vector_with_several_axes_is_refused_by_the_name_of_its_op():
    text = """func.func @kernel(%a: memref<vector<2x3xf32>>) {
      %x = memref.load %a[] : memref<vector<2x3xf32>>
      %y = math.exp %x : vector<2x3xf32>
      memref.store %y, %a[] : memref<vector<2x3xf32>>
      return
    }"""
    with pytest.raises(ext.CompileError, match=r"3:\d+: .*math\.exp"):
        ext.jit(text)
