"""Every arith and math op, run natively on edge values, against Python and NumPy."""

import cmath
import math
import operator
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import xdsl_memref_ext as ext

WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
# The bits of precision, and the largest exponent.
FLOATS = {"f16": (11, 15), "bf16": (8, 127), "f32": (24, 127), "f64": (53, 1023)}
ORDERS = {name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")}


def each_type(scalars, vectors):
    cases = [*product(scalars, [0]), *product(vectors, [2])]
    return pytest.mark.parametrize(("kind", "lanes"), cases)


def signed(number, width):
    return (int(number) + 2 ** (width - 1)) % 2**width - 2 ** (width - 1)


def rounded(number, kind, to_integer=round):
    """`number` in the float type `kind`."""
    precision, top = FLOATS[kind]
    if number == 0 or not math.isfinite(number):
        return float(number)
    unit = Fraction(2) ** (max(math.frexp(number)[1], 2 - top) - precision)
    exact = to_integer(Fraction(number) / unit) * unit
    return math.copysign(math.inf if abs(exact) >= 2 ** (top + 1) else exact, number)


def edges(kind):
    if kind in WIDTHS:
        width = WIDTHS[kind]
        half = 2 ** (width - 1)
        numbers = (0, 1, -1, 2, 7, -7, width - 1, half - 1, half, half + 1, 3**39)
        return sorted({signed(n, width) for n in numbers})
    precision, top = FLOATS[kind]
    extremes = (2.0 ** (2 - top - precision), (2 - 2.0 ** (1 - precision)) * 2.0**top)
    numbers = (0.0, -0.0, 0.1, 0.5, 1, -1, 1.5, -2.5, 3, 200.7, math.inf, -math.inf, math.nan)
    return [rounded(n, kind) for n in (*numbers, *extremes)]


def wide(kind):
    return "f64" if kind in FLOATS else "i64"


def cast(value, source, target, vector):
    if source == target:
        return f"arith.select %true, {value}, {value} : {vector(source)}"
    narrows, of_floats = source in ("i64", "f64"), source in FLOATS
    name = ("truncf" if narrows else "extf") if of_floats else ("trunci" if narrows else "extsi")
    name = "index_cast" if "index" in (source, target) else name
    return f"arith.{name} {value} : {vector(source)} to {vector(target)}"


def check(kind, cases, lanes, ulps=0):
    """A case is `(text, result type, oracle)`. The oracle gives None where nothing is defined.

    The text computes `%r` from `%a` and `%b`, whose type is `T`. `R` is the result type.
    """

    def vector(element):
        return f"vector<{lanes}x{element}>" if lanes else element

    source, lines = wide(kind), []
    for row, (text, result, _) in enumerate(cases):
        lines += ["scf.execute_region {", f"%k = arith.constant {row} : index"]
        for name in "ab":
            lines.append(f"%{name}0 = memref.load %{name}s[%k, %i] : memref<?x?x{source}>")
            if lanes:
                lines.append(f"%{name}2 = vector.broadcast %{name}0 : {source} to {vector(source)}")
            lines.append(f"%{name} = " + cast(f"%{name}{lanes}", source, kind, vector))
        text = text.replace("i1", vector("i1")).replace("T", vector(kind))
        lines.append(text.replace("R", vector(result)))
        out = wide(result)
        lines.append(f"%w{lanes} = " + cast("%r", result, out, vector))
        if lanes:
            lines.append(f"%w0 = vector.extract %w2[1] : {out} from {vector(out)}")
        lines += [f"memref.store %w0, %{out}[%k, %i] : memref<?x?x{out}>", "scf.yield }"]
    pairs = list(product(edges(kind), repeat=2))
    body = "\n".join(lines)
    lib = ext.jit(f"""
    func.func @f(%as: memref<?x?x{source}>, %bs: memref<?x?x{source}>,
                 %i64: memref<?x?xi64>, %f64: memref<?x?xf64>, %n: index) {{
      %true = arith.constant true
      affine.for %i = 0 to %n {{ {body} }}
      return
    }}""")
    with np.errstate(all="ignore"):
        rows = [[(a, b, oracle(a, b)) for a, b in pairs] for _, _, oracle in cases]
    rows = [([t for t in row if t[2] is not None] * len(pairs))[: len(pairs)] for row in rows]
    dtype = np.float64 if kind in FLOATS else np.int64
    a, b = (np.array([[t[n] for t in row] for row in rows], dtype) for n in (0, 1))
    outputs = {"i64": np.zeros(a.shape, np.int64), "f64": np.zeros(a.shape)}
    lib.f(a, b, *outputs.values(), len(pairs))
    wrong = {}
    for number, (row, (text, result, _)) in enumerate(zip(rows, cases)):
        for (x, y, wanted), got in zip(row, outputs[wide(result)][number].tolist()):
            if not agrees(got, wanted, result, ulps):
                wrong.setdefault(text, f"({x}, {y}) gave {got}, not {wanted}")
    assert not wrong, "\n".join(f"{text}: {fault}" for text, fault in wrong.items())


def agrees(got, wanted, kind, ulps):
    if kind in WIDTHS:
        return got == signed(wanted, WIDTHS[kind])
    wanted = rounded(wanted, kind)
    precision, top = FLOATS[kind]
    unit = max(abs(wanted), 2.0 ** (1 - top)) * 2.0 ** (1 - precision)
    return repr(got) == repr(wanted) or abs(got - wanted) < min(ulps * unit, math.inf)


def integer_cases(kind):
    width = WIDTHS[kind]

    def unsigned(function):
        return lambda a, b: function(a % 2**width, b % 2**width)

    def division(function):
        return lambda a, b: None if b == 0 or (a, b) == (-(2**width) // 2, -1) else function(a, b)

    def shift(function):
        return lambda a, b: function(a, b % 2**width) if b % 2**width < width else None

    def power(a, b):
        if b < 0:
            return None if a == 0 else (a ** (b % 2) if abs(a) == 1 else 0)
        return pow(a, b, 2**width)

    truncating = division(lambda a, b: int(Fraction(a, b)))
    ceiling = division(lambda a, b: -(-a // b))
    binary = {
        "arith.addi": operator.add,
        "arith.subi": operator.sub,
        "arith.muli": operator.mul,
        "arith.andi": operator.and_,
        "arith.ori": operator.or_,
        "arith.xori": operator.xor,
        "arith.divsi": truncating,
        "arith.divui": unsigned(division(operator.floordiv)),
        "arith.floordivsi": division(operator.floordiv),
        "arith.ceildivsi": ceiling,
        "arith.ceildivui": unsigned(ceiling),
        "arith.remsi": lambda a, b: a - b * int(Fraction(a, b)) if b else None,
        "arith.remui": unsigned(division(operator.mod)),
        "arith.minsi": min,
        "arith.maxsi": max,
        "arith.minui": unsigned(min),
        "arith.maxui": unsigned(max),
        "arith.shli": shift(operator.lshift),
        "arith.shrsi": shift(operator.rshift),
        "arith.shrui": unsigned(shift(operator.rshift)),
        "math.ipowi": power,
    }
    unary = {
        "math.absi": lambda a, _: abs(a),
        "math.ctlz": unsigned(lambda a, _: width - a.bit_length()),
        "math.cttz": lambda a, _: (a & -a).bit_length() - 1 if a else width,
        "math.ctpop": unsigned(lambda a, _: a.bit_count()),
    }
    predicates = {"eq": operator.eq, "ne": operator.ne}
    for name in ("lt", "le", "gt", "ge"):
        predicates |= {f"s{name}": ORDERS[name], f"u{name}": unsigned(ORDERS[name])}
    carry = unsigned(lambda a, b: (a + b) >> width)
    return [
        *((f"%r = {name} %a, %b : T", kind, oracle) for name, oracle in binary.items()),
        *((f"%r = {name} %a : T", kind, oracle) for name, oracle in unary.items()),
        *((f"%r = arith.cmpi {name}, %a, %b : T", "i1", p) for name, p in predicates.items()),
        ("%r, %o = arith.addui_extended %a, %b : T, i1", kind, operator.add),
        ("%o, %r = arith.addui_extended %a, %b : T, i1", "i1", carry),
        ("%r, %o = arith.mulsi_extended %a, %b : T", kind, operator.mul),
        ("%o, %r = arith.mulsi_extended %a, %b : T", kind, lambda a, b: a * b >> width),
        ("%o, %r = arith.mului_extended %a, %b : T", kind, unsigned(lambda a, b: a * b >> width)),
        ("%c = arith.cmpi slt, %a, %b : T %r = arith.select %c, %a, %b : i1, T", kind, min),
    ]


def integer_casts(kind):
    width = WIDTHS[kind]
    for target in (*WIDTHS, *FLOATS):
        if target in FLOATS:
            names = ("sitofp", "uitofp") if kind != "index" else ()
        elif (kind == "index") != (target == "index"):
            names = ("index_cast", "index_castui")
        else:
            names = ("extsi", "extui") if WIDTHS[target] > width else ()
            names = ("trunci",) if WIDTHS[target] < width else names
        for name, oracle in zip(names, (lambda a, _: a, lambda a, _: a % 2**width)):
            yield f"%r = arith.{name} %a : T to R", target, oracle


@each_type(WIDTHS, ["i32"])
def test_integer_ops(kind, lanes):
    check(kind, [*integer_cases(kind), *integer_casts(kind)], lanes)


@pytest.mark.parametrize(("kind", "number"), [("f64", 2.0**30), ("i64", 2**30)])
def test_a_cast_to_bf16_rounds_once(kind, number):
    lib = ext.jit(f"""func.func @f(%a: {kind}) -> f32 {{
      %b = arith.{"truncf" if kind == "f64" else "sitofp"} %a : {kind} to bf16
      %c = arith.extf %b : bf16 to f32
      return %c : f32
    }}""")
    near_ties = [number + k * 2**22 + offset for k in (1, 3) for offset in (-1, 0, 1)]
    assert list(map(lib.f, near_ties)) == [rounded(n, "bf16") for n in near_ties]


@pytest.mark.parametrize(
    ("cast", "kind", "sign", "shift"),
    [
        ("sitofp", "i64", 1, 0),
        ("sitofp", "i64", -1, 0),
        ("uitofp", "i64", 1, 1),
        ("sitofp", "i128", -1, 25),
        ("uitofp", "i128", 1, 65),
    ],
)
def test_a_cast_of_an_integer_that_f64_cannot_hold_to_bf16_rounds_once(cast, kind, sign, shift):
    tops = [2 ** (bits + shift) for bits in (52, 53, 54, 62)]
    numbers = [sign * (t + k * (t >> 8) + d) for t in tops for k in (1, 3) for d in (-1, 0, 1)]
    lines = (
        f"""%a{k} = arith.constant {number} : {kind}
        %b{k} = arith.{cast} %a{k} : {kind} to bf16
        %c{k} = arith.extf %b{k} : bf16 to f32
        affine.store %c{k}, %out[{k}] : memref<?xf32>"""
        for k, number in enumerate(numbers)
    )
    out = np.zeros(len(numbers), np.float32)
    ext.jit(f"func.func @f(%out: memref<?xf32>) {{ {' '.join(lines)} return }}").f(out)
    assert out.tolist() == [rounded(number, "bf16") for number in numbers]


def test_a_comparison_that_canonicalize_folds_compiles():
    text = """func.func @f(%x: i8) -> (i1, i1) {
      %no = arith.cmpi ult, %x, %x : i8
      %yes = arith.cmpi sge, %x, %x : i8
      return %no, %yes : i1, i1
    }"""
    assert ext.jit(text, passes="canonicalize").f(3) == (False, True)


def test_index_dialect():
    cases = {text: oracle for text, _, oracle in integer_cases("index")}
    stems = "add sub mul and or xor shl divs divu ceildivs ceildivu floordivs rems remu"
    names = f"{stems} mins minu maxs maxu shrs shru".split()
    unsigned_less = cases["%r = arith.cmpi ult, %a, %b : T"]
    check(
        "index",
        [
            *(
                (f"%r = index.{name} %a, %b", "index", cases[f"%r = arith.{name}i %a, %b : T"])
                for name in names
            ),
            ("%r = index.cmp ult(%a, %b)", "i1", unsigned_less),
            ("%t = index.casts %a : T to i8 %r = index.castu %t : i8 to T", "index", low_byte),
            ("%r = index.sizeof", "index", lambda a, b: 64),
            ("%r = index.constant -5", "index", lambda a, b: -5),
            ("%r = index.bool.constant true", "i1", lambda a, b: 1),
            ("%r = ub.poison : T", "index", lambda a, b: 0),
        ],
        lanes=0,
    )


def low_byte(a, _):
    return a % 256


def on_first(function):
    return lambda a, _: function(np.float64(a))


def with_sign(a):
    return a, math.copysign(1, a)


def unordered(a, b):
    return math.isnan(a) or math.isnan(b)


def half_away(number):
    return math.floor(abs(Fraction(number)) + Fraction(1, 2)) * (1 if number > 0 else -1)


def fused(a, b):
    """`a * a + b`, before its one rounding."""
    if not (a and abs(a) < 1e100 and abs(b) < 1e100):
        return None
    return Fraction(a) ** 2 + Fraction(b) if abs(a) > 1e-100 else None


def exact_float_cases(kind):
    binary = {
        "arith.addf": np.add,
        "arith.subf": np.subtract,
        "arith.mulf": np.multiply,
        "arith.divf": np.divide,
        "arith.remf": np.fmod,
        "arith.maximumf": lambda a, b: math.nan if unordered(a, b) else max(a, b, key=with_sign),
        "arith.minimumf": lambda a, b: math.nan if unordered(a, b) else min(a, b, key=with_sign),
        "arith.maxnumf": lambda a, b: None if a == b == 0 else np.fmax(a, b),
        "arith.minnumf": lambda a, b: None if a == b == 0 else np.fmin(a, b),
        "math.copysign": lambda a, b: None if math.isnan(b) else np.copysign(a, b),
    }
    unary = {
        "arith.negf": np.negative,
        "math.absf": np.abs,
        "math.ceil": np.ceil,
        "math.floor": np.floor,
        "math.round": lambda a: math.copysign(half_away(a), a) if np.isfinite(a) else a,
        "math.roundeven": np.rint,
        "math.sqrt": np.sqrt,
        "math.trunc": np.trunc,
    }
    tests = {"isfinite": np.isfinite, "isinf": np.isinf, "isnan": np.isnan}
    tests["isnormal"] = lambda a: 2.0 ** (1 - FLOATS[kind][1]) <= abs(a) < math.inf
    predicates = {"false": lambda a, b: 0, "true": lambda a, b: 1, "uno": unordered}
    predicates["ord"] = lambda a, b: not unordered(a, b)
    for name, order in ORDERS.items():
        predicates[f"o{name}"] = lambda a, b, order=order: not unordered(a, b) and order(a, b)
        predicates[f"u{name}"] = lambda a, b, order=order: unordered(a, b) or order(a, b)

    def clamped(a, b):
        return np.clip(a, -abs(b), abs(b)) if a and b and not unordered(a, b) else None

    return [
        *((f"%r = {name} %a, %b : T", kind, oracle) for name, oracle in binary.items()),
        *((f"%r = {name} %a : T", kind, on_first(oracle)) for name, oracle in unary.items()),
        *((f"%r = math.{name} %a : T", "i1", on_first(test)) for name, test in tests.items()),
        *((f"%r = arith.cmpf {name}, %a, %b : T", "i1", p) for name, p in predicates.items()),
        ("%r = math.fma %a, %a, %b : T", kind, fused),
        (
            "%h = math.absf %b : T %l = arith.negf %h : T %r = math.clampf %a to [%l, %h] : T",
            kind,
            clamped,
        ),
    ]


def float_casts(kind):
    def integral(low, high):
        return lambda a, _: int(a) if low - 1 < a < high else None

    def directed(target, to_integer):
        return lambda a, _: None if 6e4 < abs(a) < math.inf else rounded(a, target, to_integer)

    for target in ("i8", "i32", "i64"):
        half = 2 ** (WIDTHS[target] - 1)
        yield "%r = arith.fptosi %a : T to R", target, integral(-half, half)
        yield "%r = arith.fptoui %a : T to R", target, integral(0, 2 * half)
    modes = {"downward": math.floor, "upward": math.ceil, "toward_zero": math.trunc}
    modes |= {"to_nearest_even": round, "to_nearest_away": half_away}
    for target in FLOATS:
        if int(target[-2:]) > int(kind[-2:]):
            yield "%r = arith.extf %a : T to R", target, lambda a, _: a
        elif int(target[-2:]) < int(kind[-2:]):
            yield "%r = arith.truncf %a : T to R", target, lambda a, _: a
            for mode, to_integer in modes.items():
                yield f"%r = arith.truncf %a {mode} : T to R", target, directed(target, to_integer)


@each_type(FLOATS, ["bf16", "f64"])
def test_correctly_rounded_float_ops(kind, lanes):
    check(kind, [*exact_float_cases(kind), *float_casts(kind)], lanes)


@each_type(FLOATS, ["f16"])
def test_transcendental_ops(kind, lanes):
    names = "cbrt cos cosh exp exp2 expm1 log log10 log1p log2 sin sinh tan tanh"
    unary = {name: getattr(np, name) for name in names.split()}
    for name in ("cos", "cosh", "sin", "sinh", "tan", "tanh"):
        unary[f"a{name}"] = getattr(np, f"arc{name}")
    unary |= {"erf": math.erf, "erfc": math.erfc, "rsqrt": lambda a: 1 / np.sqrt(a)}
    exponent = "%e = arith.constant -3 : i32"
    if lanes:
        exponent = "%e = arith.constant dense<-3> : vector<2xi32>"
    power = f"{exponent} %r = math.fpowi %a, %e : T, {exponent.split()[-1]}"
    cases = [
        *((f"%r = math.{name} %a : T", kind, on_first(oracle)) for name, oracle in unary.items()),
        ("%r = math.atan2 %a, %b : T", kind, np.arctan2),
        ("%r = math.powf %a, %b : T", kind, lambda a, b: np.power([a, a], [b, b])[0]),  # as C does
        ("%r, %o = math.sincos %a : T", kind, on_first(np.sin)),
        ("%o, %r = math.sincos %a : T", kind, on_first(np.cos)),
        (power, kind, lambda a, _: np.float64(a) ** -3 if abs(a) < 10 else None),
    ]
    check(kind, cases, lanes, ulps=4)


COMPLEX_OPS = {
    "add %a, %b": np.add,
    "sub %a, %b": np.subtract,
    "mul %a, %b": np.multiply,
    "div %a, %b": np.divide,
    "neg %a": np.negative,
    "conj %a": np.conj,
    "sign %a": lambda a: a / np.where(a == 0, 1, abs(a)),
    **{f"{name} %a": getattr(np, name) for name in ("exp", "log", "sqrt", "sin", "cos")},
}
COMPLEX_TO_REAL = {"abs %a": np.abs, "angle %a": np.angle}
COMPLEX_TESTS = {"eq %a, %b": np.equal, "neq %a, %b": np.not_equal}


@pytest.mark.parametrize(("part", "dtype"), [("f32", np.complex64), ("f64", np.complex128)])
def test_complex_ops(part, dtype):
    ops, kind, lines = COMPLEX_OPS | COMPLEX_TO_REAL | COMPLEX_TESTS, f"complex<{part}>", []
    for row, text in enumerate(ops):
        value = f"%r{row}"
        lines.append(f"{value} = complex.{text} : {kind}")
        if text in COMPLEX_TESTS:
            lines.append(f"{value}f = arith.uitofp {value} : i1 to {part}")
            value += "f"
        if text not in COMPLEX_OPS:
            lines.append(f"{value}c = complex.create {value}, %zero : {kind}")
            value += "c"
        lines.append(f"affine.store {value}, %out[{row}, %i] : memref<?x?x{kind}>")
    lib = ext.jit(f"""
    func.func @f(%in: memref<2x?x{kind}>, %out: memref<?x?x{kind}>, %n: index) {{
      %zero = arith.constant 0.0 : {part}
      affine.for %i = 0 to %n {{
        %a = affine.load %in[0, %i] : memref<2x?x{kind}>
        %b = affine.load %in[1, %i] : memref<2x?x{kind}>
        {" ".join(lines)}
      }}
      return
    }}""")
    numbers = [0, 1, -4, 2j, 3 - 4j, -0.5 + 7j, complex(-1, -0.0), cmath.rect(1e-30, 2)]
    a, b = inputs = np.array(list(product(numbers, repeat=2)), dtype).T.copy()
    out = np.zeros((len(ops), a.size), dtype)
    lib.f(inputs, out, a.size)
    for got, (text, oracle) in zip(out, ops.items()):
        with np.errstate(all="ignore"):
            wanted = oracle(a, b) if "%b" in text else oracle(a)
        np.testing.assert_allclose(got, wanted, rtol=8 * np.finfo(dtype).eps, err_msg=text)
