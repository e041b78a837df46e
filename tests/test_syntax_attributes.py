"""Types and constants mean what they mean in MLIR."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import mlir_opt, needs_mlir

import xdsl_memref_ext as ext
from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.syntax.constants import constant_bytes


def attribute(text):
    return ext.parse(f"module attributes {{test.it = {text}}} {{}}").attributes["test.it"]


def mapped(expression):
    return f"memref<4x4xf32, affine_map<(i, j)[s] -> ({expression})>>"


EQUAL_TYPES = [
    ("memref<4xf32, affine_map<(i) -> (i)>>", "memref<4xf32>"),
    ("memref<4xf32, affine_map<(i) -> (i * 1 + 0)>, 0>", "memref<4xf32>"),
    ("memref<*xf32, 0 : i32>", "memref<*xf32>"),
    ("memref<4xf32, strided<[1], offset: 0>>", "memref<4xf32, strided<[1]>>"),
    (mapped("4 * i + j"), mapped("i * 4 + j")),
    (mapped("s * i + 1 + j"), mapped("i * s + j + 1")),
    (mapped("(i * 8 + j) floordiv 4"), mapped("i * 2 + j floordiv 4")),
    (mapped("i mod 8 mod 2"), mapped("i mod 2")),
    (mapped("i - (i floordiv 4) * 4"), mapped("i mod 4")),
    (mapped("(i + j) * 3 * s"), mapped("(i + j) * s * 3")),
]


@pytest.mark.parametrize(("one", "other"), EQUAL_TYPES)
def test_equal_types(one, other):
    assert attribute(one) == attribute(other)


@needs_mlir
def test_mlir_takes_them_for_equal_too():
    functions = (
        f"func.func @f{n}(%m: {one}) -> {one} {{ return %m : {other} }}"
        for n, (one, other) in enumerate(EQUAL_TYPES)
    )
    assert mlir_opt("\n".join(functions)).stderr == ""


def test_a_strided_layout_is_not_the_identity():
    assert attribute("memref<4xf32, strided<[1]>>") != attribute("memref<4xf32>")


OPERATORS = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "mod": lambda a, b: a % b,
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
}


@st.composite
def expressions(draw, values, depth=4):
    """The text of an expression, and its value."""
    if depth == 0 or draw(st.integers(0, 5)) == 0:
        return draw(st.sampled_from([*values.items(), ("0", 0), ("-3", -3)]))
    operator = draw(st.sampled_from([*OPERATORS, "remainder"]))
    left, a = draw(expressions(values, depth - 1))
    if operator in "+-":
        right, b = draw(expressions(values, depth - 1))
    else:
        right, b = draw(st.sampled_from([("s", values["s"]), *((str(n), n) for n in (1, 2, 3, 8))]))
    if operator == "remainder":
        return f"({left} - {left} floordiv {right} * {right})", a % b
    return f"({left} {operator} {right})", OPERATORS[operator](a, b)


@given(st.data(), st.integers(-50, 50), st.integers(-50, 50), st.integers(1, 9))
def test_the_normal_form_keeps_the_value(data, i, j, s):
    text, value = data.draw(expressions({"i": i, "j": j, "s": s}))
    read = attribute(f"affine_map<(i, j)[s] -> ({text})>")
    assert list(apply_map(read.data, [i, j, s])) == [value]
    assert attribute(str(read)) == read


@pytest.mark.parametrize(
    ("text", "values", "is_splat"),
    [
        ("dense<[[1, -2], [3, 255]]> : tensor<2x2xi8>", np.int8([1, -2, 3, -1]), False),
        ("dense<[7, 7]> : tensor<2xindex>", np.int64([7]), True),
        ("dense<[0.0, -0.0, 1.0e39]> : tensor<3xf32>", np.float32([0.0, -0.0, np.inf]), False),
        ("dense<0x7FA00001> : tensor<2xf32>", np.uint32([0x7FA00001]), True),
        ("dense<[0.1, 2.0]> : tensor<2xf16>", np.float16([0.1, 2]), False),
        ("dense<(1.0, 0xFF800000)> : tensor<2xcomplex<f32>>", np.float32([1, -np.inf]), True),
        ("dense<[true, false]> : tensor<2xi1>", np.bool([1, 0]), False),
        ('dense<"0x0501"> : tensor<9xi1>', np.bool([1, 0, 1, 0, 0, 0, 0, 0, 1]), False),
        ('dense<"0x01000200"> : tensor<2xi16>', np.int16([1, 2]), False),
        ("dense<> : tensor<0xf32>", np.float32([]), False),
    ],
)
def test_constant_bytes(text, values, is_splat):
    assert constant_bytes(attribute(text)) == (values.tobytes(), is_splat)


def initial_value(module):
    return module.ops.first.initial_value


def test_resources_of_the_same_name_stay_apart():
    for byte in (1, 2):
        module = ext.parse(f"""
            memref.global @g : memref<2xi8> = dense_resource<weights>
            {{-# dialect_resources: {{ builtin: {{ weights: "0x010000000{byte}09" }} }} #-}}""")
        assert constant_bytes(initial_value(module)) == (bytes([byte, 9]), False)


def test_a_resource_without_data_has_no_bytes():
    with pytest.raises(ext.CompileError, match="'__elided__' has no data"):
        constant_bytes(attribute("dense_resource<__elided__> : tensor<2xf32>"))


def test_a_huge_splat_stays_one_element():
    module = ext.parse("memref.global @g : memref<1000000x1000000xf32> = dense<1.5>")
    for copy in (module, module.clone(), ext.parse(str(module))):
        assert constant_bytes(initial_value(copy)) == (np.float32(1.5).tobytes(), True)


@pytest.mark.parametrize(
    "tail", ["memref<2xf32> = dense<[0.0, -0.0]>", f"memref<200xi1> = dense<{[1, 0] * 100}>"]
)
def test_a_global_is_printed_element_by_element_where_xdsl_would_change_it(tail):
    module = ext.parse(f"memref.global @g : {tail}")
    assert "dense<[" in str(module)
    assert initial_value(ext.parse(str(module))) == initial_value(module)
