"""The structured linalg ops: syntax and meaning against MLIR, results against NumPy."""

import math
from functools import cache

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import mlir_opt, needs_mlir
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.parser import Parser
from xdsl.printer import Printer

import xdsl_memref_ext as ext
from xdsl_memref_ext.dialects.structured import structured
from xdsl_memref_ext.dialects.structured_maps import CONVOLUTIONS, DEFAULT_MAPS, POOLINGS

RANDOM = np.random.default_rng(0)
TYPES = {"f4": "f32", "f8": "f64", "f2": "f16", "i1": "i8", "i2": "i16", "i4": "i32", "b1": "i1"}
SIZES = dict(zip("nbmkxyzcfgdhwDHW", (2, 2, 3, 4, 2, 3, 2, 3, 2, 2, 2, 3, 4, 2, 3, 2)))
CASES = {}


def numbers(axes, dtype="f4", low=-5):
    """Small whole numbers, so that sums are exact in any order."""
    shape = [SIZES[axis] for axis in axes] if isinstance(axes, str) else axes
    return RANDOM.integers(low, 6, shape).astype(dtype)


def type_of(value):
    element = TYPES[value.dtype.str[1:]]
    shape = "".join(f"{size}x" for size in value.shape)
    return f"memref<{shape}{element}>" if isinstance(value, np.ndarray) else element


def case(name, inputs, output, expected, before="", after=""):
    operands = [*inputs, output]
    names, types = [f"%a{k}" for k in range(len(operands))], list(map(type_of, operands))
    ins = f"ins({', '.join(names[:-1])} : {', '.join(types[:-1])})" if inputs else ""
    key = f"{name}_{len(CASES)}"
    text = f"""func.func @{key}({", ".join(map(": ".join, zip(names, types)))}) {{
      linalg.{name} {before} {ins} outs({names[-1]} : {types[-1]}) {after}
      return
    }}"""
    CASES[key] = text, operands, expected


def pointwise(name, function, *inputs, dtype=None, before=""):
    case(name, inputs, numbers("mk", dtype or inputs[-1].dtype), function(*inputs), before)


def unsigned(function):
    return lambda *arrays: function(*(a.view("u1") for a in arrays)).view("i1")


def add_pointwise_cases():
    positive, other = numbers("mk", low=1) * np.float32(0.75), numbers("mk") + np.float32(0.5)
    small, divisor = numbers("mk", "i1"), numbers("mk", "i1", low=1)
    flags = [numbers("mk") > 0 for _ in range(2)]
    functions = [
        *((name, getattr(np, name), positive) for name in ("exp", "log", "sqrt", "tanh")),
        *((name, getattr(np, name), other) for name in ("abs", "ceil", "floor", "square")),
        ("reciprocal", np.reciprocal, other),
        ("negf", np.negative, other),
        ("round", lambda a: np.trunc(a + np.copysign(0.5, a)), other),
        ("rsqrt", lambda a: 1 / np.sqrt(a), positive),
        ("erf", np.vectorize(math.erf), other),
        ("powf", np.power, positive, other),
        ("div", np.divide, positive, other),
        ("div", lambda a, b: np.trunc(a / b), small, divisor),
        ("div_unsigned", unsigned(np.floor_divide), small, divisor),
        ("add", np.logical_or, *flags),
        ("mul", np.logical_and, *flags),
        ("select", np.where, flags[0], positive, other),
    ]
    binary = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
    for name, function in (binary | {"max": np.maximum, "min": np.minimum}).items():
        functions += [(name, function, positive, other), (name, function, small, divisor)]
    for name, function, *inputs in functions:
        kind = f"{name}_signed" if name in ("max", "min") else name
        pointwise(name, function, *inputs)
        pointwise("elementwise", function, *inputs, before=f"kind=#linalg.elementwise_kind<{kind}>")
    for kind, function in (("max_unsigned", np.maximum), ("min_unsigned", np.minimum)):
        before = f"kind=#linalg.elementwise_kind<{kind}>"
        pointwise("elementwise", unsigned(function), small, divisor, before=before)
    for source, dtype in (
        (small, "f4"),
        (small, "i4"),
        (other, "i2"),
        (other, "f8"),
        (other, "f2"),
    ):
        pointwise("copy", lambda a, dtype=dtype: a.astype(dtype), source, dtype=dtype)
    for dtype in ("f4", "i4"):
        cast = "{cast = #linalg.type_fn<cast_unsigned>}"
        pointwise("copy", lambda a: a.view("u1"), small, dtype=dtype, before=cast)
    pointwise("fill", lambda a: a, np.float32(2.5))
    pointwise("add", np.add, other, np.float32(2.5))
    pointwise("map", np.subtract, positive, other, before="{ arith.subf }")


def add_axis_cases():
    cube, row, start = numbers("bmk"), numbers("m"), numbers("m")
    case(
        "transpose",
        [cube],
        numbers("mkb"),
        cube.transpose(1, 2, 0),
        after="permutation = [1, 2, 0]",
    )
    case("broadcast", [row], numbers("bmk"), row[:, None], after="dimensions = [0, 2]")
    axes = "dimensions = [0, 2]"
    case("reduce", [cube], start, start - cube.sum((0, 2)), "{ arith.subf }", axes)
    body = "(%x: f32, %y: f32) { %z = arith.maximumf %x, %y : f32 linalg.yield %z : f32 }"
    case("reduce", [cube], start, np.maximum(start, cube.max((0, 2))), after=f"{axes} {body}")
    body = """{ ^bb0(%x: f32, %y: f32):
      %i = linalg.index 0 : index  %n = arith.index_cast %i : index to i32
      %f = arith.sitofp %n : i32 to f32  %z = arith.mulf %x, %f : f32  linalg.yield %z : f32 }"""
    maps = "indexing_maps = [affine_map<(i) -> (2 - i)>, affine_map<(i) -> (i)>]"
    traits = f'{{{maps}, iterator_types = ["parallel"]}}'
    case("generic", [row], start, row[::-1] * np.arange(3), traits, body)


def add_contraction_cases():
    swapped = "[affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, "
    swapped = f"indexing_maps = {swapped} affine_map<(m, n, k) -> (m, n)>]"
    for name, subscripts, *before in (
        ("dot", "k,k->"),
        ("matvec", "mk,k->m"),
        ("vecmat", "k,kn->n"),
        ("matmul", "mk,kn->mn"),
        ("matmul", "km,nk->mn", swapped),
        ("contract", "km,nk->mn", swapped),
        ("mmt4d", "mkxz,nkyz->mnxy"),
        ("batch_matvec", "bmk,bk->bm"),
        ("batch_vecmat", "bk,bkn->bn"),
        ("batch_matmul", "bmk,bkn->bmn"),
        ("batch_mmt4d", "bmkxz,bnkyz->bmnxy"),
        ("batch_reduce_matmul", "bmk,bkn->mn"),
        ("quantized_matmul", "mk,kn->mn"),
        ("quantized_batch_matmul", "bmk,bkn->bmn"),
    ):
        *axes, result = subscripts.replace("->", ",").split(",")
        zeros = [np.int32(3), np.int32(-2)] if "quantized" in name else []
        inputs, start = [numbers(a, "i1") for a in axes], numbers(result, "i4" if zeros else "f4")
        shifted = (a.astype(int) - zero for a, zero in zip(inputs, zeros or (0, 0)))
        case(name, inputs + zeros, start, start + np.einsum(subscripts, *shifted), *before)


def windows(layout, dtype, *, spaced=True):
    """An image, its windows with the axes `layout + window`, and the op's attributes."""
    spatial = [axis for axis in layout if axis in "dhw"]
    strides, gaps = ([2, 1, 3], [1, 3, 2]) if spaced else ([1] * 3, [1] * 3)
    spans = {a: (SIZES[a.upper()] - 1) * gap + 1 for a, gap in zip(spatial, gaps)}
    step = dict(zip(spatial, strides))
    image = numbers([(SIZES[a] - 1) * step.get(a, 1) + spans.get(a, 1) for a in layout], dtype)
    every = sliding_window_view(image, list(spans.values()), [layout.index(a) for a in spatial])
    steps = [step.get(axis, 1) for axis in layout] + gaps[: len(spatial)]
    attributes = ", ".join(
        f"{name} = dense<{values[: len(spatial)]}> : tensor<{len(spatial)}xi64>"
        for name, values in (("strides", strides), ("dilations", gaps))
    )
    return image, every[tuple(slice(None, None, s) for s in steps)], f"{{{attributes}}}" * spaced


def window_axes(layout):
    return "".join(axis.upper() if axis in "dhw" else axis for axis in layout)


def add_window_cases():
    plain = {"conv_1d": "w", "conv_2d": "hw", "conv_3d": "dhw"}
    for name in (*plain, *(full.removeprefix("linalg.") for full in CONVOLUTIONS)):
        layout, kernel = (
            [plain[name]] * 2 if name in plain else name.removesuffix("_q").split("_")[-2:]
        )
        result = layout + "m" * ("m" in kernel) if "depthwise" in name else layout.replace("c", "f")
        zeros = [np.int32(3), np.int32(-2)] if name.endswith("_q") else []
        image, view, attributes = windows(layout, "i1" if zeros else "f4", spaced=name not in plain)
        weights, start = (
            numbers(window_axes(kernel), image.dtype),
            numbers(result, "i4" if zeros else "f4"),
        )
        inside = "".join(filter(str.isupper, window_axes(layout)))
        shifted = (a.astype(int) - zero for a, zero in zip((view, weights), zeros or (0, 0)))
        sums = np.einsum(f"{layout}{inside},{window_axes(kernel)}->{result}", *shifted)
        case(name, [image, weights, *zeros], start, start + sums, attributes)
    for name in (full.removeprefix("linalg.") for full in POOLINGS):
        _, layout, kind, *is_unsigned = name.split("_")
        image, view, attributes = windows(layout, "i1" if is_unsigned else "f4")
        start, inside = numbers(layout, image.dtype), tuple(range(len(layout), view.ndim))
        combine = {"sum": np.add, "max": np.maximum, "min": np.minimum}[kind]
        order = "u1" if is_unsigned else "f4"
        expected = combine(start.view(order), combine.reduce(view.view(order), inside))
        window = numbers(view.shape[len(layout) :])
        case(name, [image, window], start, expected.view(start.dtype), attributes)


add_pointwise_cases()
add_axis_cases()
add_contraction_cases()
add_window_cases()
TEXT = "\n".join(text for text, _, _ in CASES.values())


def test_every_op_has_a_case():
    assert {f"linalg.{key.rpartition('_')[0]}" for key in CASES} == set(DEFAULT_MAPS)


@cache
def library():
    return ext.jit(TEXT)


@pytest.mark.parametrize("key", CASES)
def test_result_equals_numpy(key):
    _, (*inputs, start), expected = CASES[key]
    output = start.copy()
    library()[key](*inputs, output)
    np.testing.assert_allclose(output, np.broadcast_to(expected, output.shape), rtol=1e-6)


def as_mlir_reads(text, *options):
    done = mlir_opt(text, "--mlir-print-op-generic", "--mlir-print-local-scope", *options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@needs_mlir
@pytest.mark.parametrize("generic", [False, True])
def test_mlir_reads_the_same_ops_from_what_we_print(generic, capsys):
    Printer(print_generic_format=generic).print_op(ext.parse(TEXT))
    assert as_mlir_reads(capsys.readouterr().out) == as_mlir_reads(TEXT)


@needs_mlir
def test_maps_and_bodies_equal_those_of_mlir():
    def meanings(text):
        ops = filter(None, map(structured, ext.parse(text).walk()))
        return [([str(m) for m in op.maps], [inner.name for inner in op.body.ops]) for op in ops]

    ours = meanings(TEXT)
    assert len(ours) == len(CASES)
    assert ours == meanings(as_mlir_reads(TEXT)) == meanings(mlir_opt(TEXT).stdout)
    generalized = meanings(as_mlir_reads(TEXT, "--linalg-generalize-named-ops"))
    assert [maps for maps, _ in ours] == [maps for maps, _ in generalized]


def function(op):
    return f"""func.func @f(%v: memref<4xf32>, %w: memref<5xf32>, %m: memref<4x4xf32>, %x: f32,
                            %i: memref<4xi8>, %d: memref<?xf32>) {{
      {op}
      return
    }}"""


def generic(index, body="linalg.yield %a : f32", source="%w : memref<5xf32>"):
    return f"""linalg.generic {{iterator_types = ["parallel"],
      indexing_maps = [affine_map<(i) -> ({index})>, affine_map<(i) -> (i)>]}}
      ins({source}) outs(%v : memref<4xf32>) {{ ^bb0(%a: f32, %b: f32): {body} }}"""


V, W, M = "%v : memref<4xf32>", "%w : memref<5xf32>", "%m : memref<4x4xf32>"
INVALID = [
    (f"linalg.copy ins({V}) outs({W})", "axis 0 of operand 1 has size 5"),
    (f"linalg.copy ins({M}) outs({V})", "operand #0 to have rank 1"),
    (f"linalg.add ins({V}) outs({V})", "expected 2 inputs"),
    (f"linalg.fill ins({V}) outs({V})", "scalar input"),
    ("linalg.fill ins(%x : f32) outs(%i : memref<4xi8>)", r"yield \(i8\)"),
    ("linalg.fill ins(%x : f32) outs(%x : f32)", "outputs"),
    ("linalg.exp ins(%i : memref<4xi8>) outs(%i : memref<4xi8>)", "exp is not defined on 'i8'"),
    (f"linalg.transpose ins({M}) outs({M}) permutation = [0, 0]", "not a permutation"),
    (f"linalg.broadcast ins({V}) outs({M}) dimensions = [2]", "dimensions below 2"),
    (f"linalg.reduce {{ arith.addf }} ins({M}) outs({W}) dimensions = [0]", "has size 5"),
    (f"linalg.map {{ no.such_op }} ins({V}) outs({V})", "unknown op"),
    (f"linalg.elementwise ins({V}) outs({V})", "kind"),
    (f"linalg.conv_1d ins(%w, %v : memref<5xf32>, memref<4xf32>) outs({V})", "from 0 to 6"),
    (generic("i + 2"), "from 2 to 5"),
    (generic("2 - i"), "from -1 to 2"),
    (generic("i + 1", "linalg.yield"), "yield"),
    (generic("i + 1", "%k = linalg.index 1 : index linalg.yield %a : f32"), "loop 1"),
    ("%k = linalg.index 0 : index", "structured linalg op"),
]


@pytest.mark.parametrize(("op", "message"), INVALID)
def test_invalid_op_is_refused(op, message):
    with pytest.raises(ext.CompileError, match=message):
        ext.parse(function(op))


@needs_mlir
def test_mlir_refuses_them_too():
    text = "\n// -----\n".join(function(op) for op, _ in INVALID)
    assert "func.func" not in mlir_opt(text, "--split-input-file").stdout


@pytest.mark.parametrize(
    ("index", "needed"), [("i", 4), ("2 * i + 1", 8), ("i floordiv 2", 2), ("(i + 1) mod 8", 5)]
)
def test_dynamic_shapes_are_checked_exactly(index, needed):
    run = ext.jit(function(generic(index, source="%d : memref<?xf32>"))).f
    others = numbers([4]), numbers([5]), numbers([4, 4]), 0.0, numbers([4], "i1")
    run(*others, numbers([needed]))
    with pytest.raises(ext.RuntimeCheckError, match=f"operand 0 has size {needed - 1}"):
        run(*others, numbers([needed - 1]))


def test_ops_built_with_the_classes_of_xdsl_run():
    text = function(f"""linalg.transpose ins({M}) outs(%t : memref<4x4xf32>) permutation = [1, 0]
      linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%t : memref<4x4xf32>)""")
    ctx = Context()
    for name, load in get_all_dialects().items():
        ctx.register_dialect(name, load)
    module = Parser(ctx, text.replace("%d: memref<?xf32>", "%t: memref<4x4xf32>")).parse_module()
    matrix, out = numbers([4, 4]), numbers([4, 4])
    ext.jit(module).f(numbers([4]), numbers([5]), matrix, 0.0, numbers([4], "i1"), out)
    np.testing.assert_array_equal(out, matrix.T + matrix @ matrix)


@pytest.mark.parametrize("checks", [True, False])
def test_op_on_tensors_is_a_compile_error(checks):
    text = """!t = tensor<999xf32>
    func.func @f(%a: !t) -> !t {
      %r = linalg.add ins(%a, %a : !t, !t) outs(%a : !t) -> !t
      return %r : !t
    }"""
    with pytest.raises(ext.CompileError, match=":3:.*works on tensors"):
        ext.jit(text, checks=checks)
