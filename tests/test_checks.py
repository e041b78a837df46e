"""Each run-time check: when it fails, what it says, and when it must stay quiet."""

import numpy as np
import pytest
from compiling import STRIDED, STRIDED_2D, compiled, fails, function

import xdsl_memref_ext as ext
from xdsl_memref_ext.cli import main

V, M, U = "memref<?xf32>", f"memref<?x?xf32, {STRIDED_2D}>", "memref<*xf32>"
S = f"memref<?xf32, {STRIDED}>"
LOWEST = -(2**63)


def ones(*shape):
    return np.ones(shape, np.float32)


def shape(*sizes):
    return np.array(sizes, np.int64)


# A signature, a body, arguments that pass, and pairs of arguments and the message they get.
CASES = {
    "reshape": (
        f"(%a: {V}, %s: memref<2xi64>)",
        f"%r = memref.reshape %a(%s) : ({V}, memref<2xi64>) -> memref<?x?xf32>",
        (ones(6), shape(2, 3)),
        ((ones(6), shape(2, 4)), r"cannot reshape 6 elements to \[2, 4\], which has 8"),
        ((ones(6), shape(-2, -3)), r"negative size in \[-2, -3\]"),
        ((ones(0), shape(2**32, 2**32)), "overflow"),
    ),
    "base buffer": (
        f"(%a: {V})",
        f"%b, %o, %n, %s = memref.extract_strided_metadata %a : {V} -> memref<f32>, index, index, index\n"
        "%x = memref.load %b[] : memref<f32>",
        (ones(1),),
        ((ones(0),), "outside its buffer of 0 bytes"),
    ),
    "unranked reshape": (
        f"(%a: {U}, %s: memref<?xi64>)",
        f"%r = memref.reshape %a(%s) : ({U}, memref<?xi64>) -> {U}",
        (ones(0, 3).T, shape(5, 0)),
        ((ones(2, 3), shape(7)), "cannot reshape 6 elements to a shape that has 7"),
        ((ones(2, 3).T, shape(6)), "not contiguous"),
        ((ones(6), shape(-1, -6)), "negative size"),
        ((ones(0), shape(2**32, 2**32)), "element counts differ"),
        ((ones(1), shape(*[1] * 65)), "rank 65 is over the limit of 64"),
    ),
    "expand": (
        f"(%a: {V}, %n: index)",
        f"%r = memref.expand_shape %a [[0, 1]] output_shape [%n, 4] : {V} into memref<?x4xf32>",
        (ones(8), 2),
        ((ones(9), 2), r"cannot reshape 9 elements to \[2, 4\]"),
        ((ones(8), 2**62 + 2), "overflow"),
    ),
    "collapse": (
        f"(%a: {M})",
        f"%r = memref.collapse_shape %a [[0, 1]] : {M} into {S}",
        (ones(4, 4)[:, :1],),
        ((ones(4, 4)[:, :2],), r"not contiguous: sizes \[4, 2\], strides \[4, 1\]"),
    ),
    "linalg.reshape": (
        f"(%a: {M})",
        f"%r = linalg.reshape %a [affine_map<(i, j) -> (i, j)>] : {M} into {S}",
        (ones(4, 4)[::-1, ::-1],),
        ((ones(2, 3).T,), "not contiguous"),
    ),
    "cast": (
        f"(%a: {U})",
        f"%r = memref.cast %a : {U} to memref<2xf32>",
        (ones(2),),
        ((ones(2, 1),), "rank is 2, but the result type says 1"),
        ((ones(3),), "axis 0 has size 3, but the type says 2"),
        ((ones(4)[::2],), r"strides are \[2\], but the type says \[1\]"),
    ),
    "cast of an offset": (
        f"(%a: {V}, %i: index)",
        f"%s = memref.subview %a[%i] [1] [1] : {V} to memref<1xf32, strided<[1], offset: ?>>\n"
        "%r = memref.cast %s : memref<1xf32, strided<[1], offset: ?>> to memref<1xf32>",
        (ones(4), 0),
        ((ones(4), 3), "offset is 3, but the type says 0"),
    ),
    "dim": (
        f"(%a: {M}, %b: {U}, %i: index)",
        f"%m = memref.dim %a, %i : {M}\n%n = memref.dim %b, %i : {U}",
        (ones(1, 1), ones(1, 1), 1),
        ((ones(1, 1), ones(1, 1, 1), 2), "axis 2 is out of range for rank 2"),
        ((ones(1, 1), ones(), 0), "axis 0 is out of range for rank 0"),
    ),
    "subview": (
        f"(%a: {V}, %o: index, %n: index, %s: index)",
        f"%r = memref.subview %a[%o] [%n] [%s] : {V} to {S}",
        (ones(5), 4, 3, -2),
        ((ones(5), 1, 3, 2), "offset 1, size 3 and stride 2 is out of bounds for axis 0 of size 5"),
        ((ones(5), 0, 5, 2**62), "out of bounds"),
        ((ones(5), 3, -1, 1), "negative size"),
    ),
    "reinterpret_cast in a callee": (
        f"(%a: {S}, %o: index, %n: index)",
        f"""%s = memref.subview %a[0] [1] [1] : {S} to memref<1xf32, {STRIDED}>
        call @g(%s, %o, %n) : (memref<1xf32, {STRIDED}>, index, index) -> ()
        return }}
        func.func private @g(%a: memref<1xf32, {STRIDED}>, %o: index, %n: index) {{
        %r = memref.reinterpret_cast %a to offset: [%o], sizes: [%n], strides: [1] : memref<1xf32, {STRIDED}> to {S}""",
        (ones(9)[6:1:-2], 0, 5),
        ((ones(9)[2:7:2], 0, 6), r"sizes \[6\].* outside its buffer of 20 bytes"),
        ((ones(9)[2:], -1, 1), "offset -1"),
        ((ones(9), 2**62, 1), "outside its buffer"),
    ),
    "view": (
        "(%a: memref<?xi8>, %o: index, %n: index)",
        f"%r = memref.view %a[%o][%n] : memref<?xi8> to {V}",
        (np.ones(9, np.int8), 1, 2),
        ((np.ones(9, np.int8), 2, 2), "9 bytes"),
        ((np.ones(9, np.int8), -1, 1), "9 bytes"),
    ),
    "load and store": (
        f"(%a: {V}, %i: index, %j: index)",
        f"%v = memref.load %a[%i] : {V}\naffine.store %v, %a[%j + 1] : {V}",
        (ones(3), 2, -1),
        ((ones(3), -1, 0), "'memref.load' op index -1 is out of bounds for axis 0 of size 3"),
        ((ones(0), 0, 0), "size 0"),
        ((ones(3), 0, 2), "'affine.store' op index 3"),
    ),
    "vector load": (
        f"(%a: {V}, %i: index)",
        f"%v = vector.load %a[%i] : {V}, vector<4xf32>",
        (ones(5), 1),
        ((ones(5), 2), "index 5"),
    ),
    "copy": (
        f"(%a: {V}, %b: {V}, %c: {U}, %d: {U})",
        f"memref.copy %a, %b : {V} to {V}\nmemref.copy %c, %d : {U} to {U}",
        (ones(0), ones(0), ones(), ones()),
        ((ones(2), ones(3), ones(), ones()), "size 2 in the source and 3 in the target"),
        ((ones(2), ones(2), ones(1), ones()), "rank 1, but target has rank 0"),
        ((ones(2), ones(2), ones(1, 2), ones(1, 3)), "axis 1 has size 2"),
    ),
    "linalg": (
        f"(%a: {M}, %x: {V}, %y: {V})",
        f"linalg.matvec ins(%a, %x : {M}, {V}) outs(%y : {V})",
        (ones(2, 3), ones(3), ones(2)),
        ((ones(2, 3), ones(4), ones(2)), "'linalg.matvec' op .*4"),
    ),
    "division": (
        "(%a: index, %b: index, %c: i8, %d: vector<2xi32>)",
        "%q = arith.divsi %a, %b : index\n%r = arith.remui %c, %c : i8\n"
        "%s = arith.divui %d, %d : vector<2xi32>",
        (LOWEST, 1, -1, [1, 2]),
        ((7, 0, 1, [1, 2]), "division by zero: 7 / 0"),
        ((LOWEST, -1, 1, [1, 2]), f"division overflows: {LOWEST} / -1"),
        ((1, 1, 0, [1, 2]), "'arith.remui' op division by zero"),
        ((1, 1, 1, [1, 0]), "'arith.divui' op division by zero"),
    ),
    "division in linalg": (
        "(%a: memref<?xi64>)",
        "linalg.div ins(%a, %a : memref<?xi64>, memref<?xi64>) outs(%a : memref<?xi64>)",
        (shape(1, 2),),
        ((shape(1, 0),), "division by zero"),
    ),
    "delinearize": (
        "(%i: index, %n: index)",
        "%r:2 = affine.delinearize_index %i into (4, %n) : index, index",
        (5, 2),
        ((5, 0), "division by zero"),
    ),
    "step": (
        "(%n: index, %s: index)",
        "scf.for %i = %c0 to %n step %s {}",
        (0, 0),
        ((3, 0), "step 0 is not positive"),
    ),
    "step of an unsigned loop": (
        "(%low: i32, %high: i32, %s: i32)",
        "scf.for unsigned %i = %low to %high step %s : i32 {}",
        (-1, 3, 0),
        ((3, -1, 0), "step 0 is not positive"),
        ((-5, -1, 0), "step 0 is not positive"),
    ),
    "alloc": (
        "(%n: index)",
        f"%r = memref.alloc(%n) : {V}",
        (0,),
        ((2**55,), f"cannot allocate {2**57} bytes"),
        ((-1,), "negative size"),
        ((2**62,), "overflow"),
    ),
    "alloca": (
        "(%n: index)",
        f"%r = memref.alloca(%n) : {V}",
        (10**5,),
        ((2**40,), "the stack is too small"),
    ),
    "recursion": (
        "(%n: index)",
        """%more = arith.cmpi ne, %n, %c0 : index
        %own = memref.alloca() : memref<9xf32>
        scf.if %more { %m = arith.subi %n, %c1 : index  func.call @f(%m) : (index) -> () }""",
        (1000,),
        ((-1,), "1:1: 'func.func' op overflows the stack"),
    ),
    "assert": (
        "(%ok: i1)",
        'cf.assert %ok, "100%s {} wrong"',
        (True,),
        ((False,), "failed: 100%s {} wrong"),
    ),
    "dealloc": (
        "(%a: memref<f32>, %k: index)",
        """%heap = memref.alloc() : memref<f32>
        %stack = memref.alloca() : memref<f32>
        %r = scf.index_switch %k -> memref<f32>
        case 0 { scf.yield %heap : memref<f32> }
        case 1 { scf.yield %stack : memref<f32> }
        case 2 { memref.dealloc %heap : memref<f32>  scf.yield %heap : memref<f32> }
        default { scf.yield %a : memref<f32> }
        memref.dealloc %r : memref<f32>""",
        (ones(), 0),
        ((ones(), 1), "frees stack memory"),
        ((ones(), 2), "already freed"),
        ((ones(), 3), "frees an argument"),
    ),
    "use after free, through a function value": (
        "(%free: i1)",
        """%heap = memref.alloc() : memref<f32>
        scf.if %free { memref.dealloc %heap : memref<f32> }
        %g = func.constant @g : (memref<f32>) -> ()
        func.call_indirect %g(%heap) : (memref<f32>) -> ()
        return }
        func.func @g(%a: memref<f32>) { %v = memref.load %a[] : memref<f32>""",
        (False,),
        ((True,), "uses a buffer that was freed"),
    ),
    "returning stack memory": (
        "(%a: memref<f32>, %own: i1) -> memref<f32>",
        """%stack = memref.alloca() : memref<f32>
        %r = arith.select %own, %stack, %a : memref<f32>
        return %r : memref<f32>""",
        (ones(), False),
        ((ones(), True), "returns stack memory"),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_check_fails_and_the_function_stays_usable(name):
    signature, body, good, *bad = CASES[name]
    f = compiled(signature, body)
    for arguments, message in bad:
        with fails(message) as caught:
            f(*arguments)
        assert caught.match(r"^<string>:\d+:\d+: '[\w.]+' op ")
        f(*good)


def test_the_message_names_the_place_the_op_and_the_values(tmp_path):
    path = tmp_path / "50%d é.mlir"
    path.write_text(function(f"(%a: {V}, %i: index)", f"// one\n   memref.load %a[%i] : {V}"))
    with pytest.raises(ext.RuntimeCheckError) as caught:
        ext.jit(path).f(ones(4), 7)
    error, said = caught.value, "'memref.load' op index 7 is out of bounds for axis 0 of size 4"
    assert str(error) == f"{path}:3:4: {said}"
    assert (error.file, error.line, error.column) == (str(path), 3, 4)


def fill(guard="arith.constant true"):
    return compiled(
        f"(%a: {V}, %low: index, %high: index, %step: index, %x: f32, %flag: i1)",
        f"""%n = memref.dim %a, %c0 : {V}
        scf.for %i = %low to %high step %step {{
          %go = {guard}
          scf.if %go {{ memref.store %x, %a[%i] : {V} }}
        }}""",
    )


def test_a_loop_fails_at_its_first_bad_access_and_not_before():
    f, memory = fill(), np.zeros(100_002, np.float32)
    f(memory[:0], 5, 5, 1, 1.0, True)
    f(memory[:0], 9, -9, 1, 1.0, True)
    f(memory[:4], 0, 6, 3, 0.0, True)
    with fails("index 100000 is out of bounds"):
        f(memory[1:-1], 0, 2**62, 1, 1.0, True)
    assert (memory[0], memory[-1]) == (0, 0) and memory[1:-1].all()


@pytest.mark.parametrize(
    "guard", ["arith.cmpi ult, %i, %n : index", "arith.andi %flag, %flag : i1"]
)
def test_a_guarded_access_does_not_fail(guard):
    fill(guard)(a := ones(3), -5, 500, 1, 2.0, False)
    assert a.tolist() == [2 if "ult" in guard else 1] * 3


def test_checks_that_are_proved_leave_nothing():
    body = f"""%n = memref.dim %a, %c0 : {V}
    scf.for %i = %c0 to %n step %c1 {{ memref.store %x, %a[%i] : {V} }}"""
    assert "out of bounds" not in ext.jit(function(f"(%a: {V}, %x: f32)", body)).llvm_ir


def test_a_store_to_a_constant_global_fails():
    lib = ext.jit(
        "memref.global constant @g : memref<2xf32> = dense<[1.0, 2.0]>\n"
        + "".join(
            function(
                f"(%a: {V}, %n: index, %x: f32) -> memref<2xf32>",
                f"""%g = memref.get_global @g : memref<2xf32>
                %s = memref.subview %g[0] [%n] [1] : memref<2xf32> to memref<?xf32, strided<[1]>>
                {write}
                return %g : memref<2xf32>""".replace("PART", "memref<?xf32, strided<[1]>>"),
                name,
            )
            for name, write in {
                "store": "scf.for %i = %c0 to %n step %c1 { memref.store %x, %s[%i] : PART }",
                "copy": f"memref.copy %a, %s : {V} to PART",
                "fill": "linalg.fill ins(%x : f32) outs(%s : PART)",
            }.items()
        )
    )
    for name in lib:
        with fails("writes to a constant global"):
            lib[name](ones(1), 1, 5.0)
        assert lib[name](ones(0), 0, 5.0).tolist() == [1, 2]


@pytest.mark.parametrize(
    "passes",
    [
        "canonicalize,cse",
        "memref-ext-fold-views",
        "memref-ext-expand-views",
        "memref-ext-normalize",
    ],
)
def test_our_passes_keep_the_bounds_of_a_view(passes):
    part = "memref<2xf32, strided<[1], offset: ?>>"
    f = compiled(
        f"(%a: {V}, %o: index, %i: index) -> f32",
        f"""%s = memref.subview %a[%o] [2] [1] : {V} to {part}
        %v = memref.load %s[%i] : {part}
        return %v : f32""",
        passes=passes,
    )
    data = np.arange(8, dtype=np.float32)
    assert f(data, 3, 1) == 4
    with fails("3:.*index 2 is out of bounds for axis 0 of size 2"):
        f(data, 3, 2)
    with fails("2:.*'memref.subview' op slice with offset 7"):
        f(data, 7, 0)


def test_the_command_line_keeps_them_too(tmp_path, capsys):
    part = "memref<2xf32, strided<[1], offset: ?>>"
    body = f"""%a = memref.alloc() : memref<8xf32>
    %s = memref.subview %a[%i] [2] [1] : memref<8xf32> to {part}
    %v = memref.load %s[%i] : {part}
    return %v : f32"""
    (path := tmp_path / "in.mlir").write_text(function("(%i: index) -> f32", body, "main"))
    assert main(["run", str(path), "-p", "memref-ext-fold-views", "2"]) != 0
    assert "index 2 is out of bounds for axis 0 of size 2" in capsys.readouterr().err


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("name", ["memref_ext.is_live.0", "memref_ext.check.0", "memref_ext.entry"])
def test_our_own_names_are_refused(name, checks):
    callee = f"func.func private @{name}() {{ return }}"
    with pytest.raises(ext.CompileError, match=r"<string>:4:1: .* 'memref_ext.' are reserved"):
        compiled("()", f"call @{name}() : () -> ()", callee, checks=checks)


@pytest.mark.parametrize("passes", ["", "canonicalize"])
def test_an_error_of_the_pass_does_not_exit_python(passes):
    with pytest.raises(ext.CompileError) as caught:
        ext.jit("func.func private @memref_ext.f()", passes=passes)
    assert not isinstance(caught.value, SystemExit)
