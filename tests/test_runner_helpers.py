"""The built-in helpers print what those of MLIR's runner libraries print."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from compiling import compiled, function
from support import mlir_opt, needs_mlir

import xdsl_memref_ext as ext

RUNNER = shutil.which("mlir-runner-22")
LIBRARIES = [Path(f"/usr/lib/llvm-22/lib/libmlir_{kind}runner_utils.so") for kind in ("", "c_")]
needs_runner = pytest.mark.skipif(
    not (RUNNER and all(path.exists() for path in LIBRARIES)), reason="MLIR's runner is missing"
)
LOWERING = (
    "--convert-vector-to-scf --expand-strided-metadata --lower-affine --convert-scf-to-cf "
    "--convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts"
)
WRAPPED = "attributes {llvm.emit_c_interface}"

MEMREFS = [
    ("printMemrefF32", "2x2x3xf32", str(np.arange(12.0).reshape(2, 2, 3).tolist())),
    ("printMemrefF32", "f32", "1.5"),
    ("printMemrefF32", "1x1xf32", "1.0e-7"),
    ("printMemrefF32", "5xf32", "[0x7FC00000, 0xFFC00000, 0xFF800000, -0.0, 1234567.0]"),
    ("printMemrefF64", "3x1xf64", "[[0.1], [1.0e100], [-2.0]]"),
    ("printMemrefF16", "2xf16", "[0.1, -2.0]"),
    ("printMemrefBF16", "2xbf16", "[0.1, -2.0]"),
    ("printMemrefI8", "2xi8", "[65, 122]"),
    ("printMemrefI16", "2xi16", "[-1, 300]"),
    ("printMemrefI32", "2x2xi32", "[[-1, 2], [3, 2147483647]]"),
    ("printMemrefI64", "1xi64", "-9000000000"),
    ("printMemrefInd", "2xindex", "[-1, 7]"),
    ("printMemrefC32", "2xcomplex<f32>", "[(1.0, -2.0), (0.5, 0.0)]"),
    ("printMemrefC64", "1xcomplex<f64>", "(1.0, -2.0)"),
    ("printMemrefShapeF32", "2x3xf32", "1.0"),
    ("printMemref1dI32", "3xi32", "[1, 2, 3]"),
    ("printMemref2dF32", "2x1xf32", "[[1.0], [2.0]]"),
    ("printMemref0dF32", "f32", "1.5"),
]
SCALARS = [
    ("printI64", "-5 : i64"),
    ("printU64", "-5 : i64"),
    ("printF32", "0.1 : f32"),
    ("printF32", "0xFFC00000 : f32"),
    ("printF64", "123456789.0 : f64"),
    ("printF16", "15360 : i16"),
    ("printBF16", "16256 : i16"),
]
PRINTED = [
    "1 : i1",
    "-3 : i8",
    "-3 : index",
    "0.1 : f16",
    "0.1 : bf16",
    "1.0e20 : f64",
    "dense<[true, false]> : vector<2xi1>",
    "dense<[[1.0, 2.5], [3.0, 4.0]]> : vector<2x2xf32>",
    "dense<7> : vector<i32>",
]


def memref_program():
    declarations, body = {}, ""
    for k, (helper, shape, value) in enumerate(MEMREFS):
        kind = f"memref<{shape}>"
        axes = re.match(r"(\d+x)*", shape)[0]
        loose = "?x" * axes.count("x") if re.search(r"\dd", helper) else "*x"
        passed = f"memref<{loose}{shape.removeprefix(axes)}>"
        declarations[k] = f"memref.global @g{k} : {kind} = dense<{value}>"
        declarations[helper] = f"func.func private @{helper}({passed}) {WRAPPED}"
        body += f"""%g{k} = memref.get_global @g{k} : {kind}
        %u{k} = memref.cast %g{k} : {kind} to {passed}
        call @{helper}(%u{k}) : ({passed}) -> ()\n"""
    part = "memref<2x1x2xf32, strided<[6, 3, 2], offset: 3>>"
    body += f"""%s = memref.subview %g0[0, 1, 0] [2, 1, 2] [1, 1, 2] : memref<2x2x3xf32> to {part}
    %u = memref.cast %s : {part} to memref<*xf32>
    call @printMemrefF32(%u) : (memref<*xf32>) -> ()"""
    return "\n".join([*declarations.values(), function("()", body, "main")])


def scalar_program():
    declarations, body = {}, ""
    for k, (helper, constant) in enumerate(SCALARS):
        kind = constant.split(" : ")[1]
        declarations[helper] = f"func.func private @{helper}({kind})"
        body += f"%s{k} = arith.constant {constant}\ncall @{helper}(%s{k}) : ({kind}) -> ()\n"
        mark = ("printOpen", "printComma", "printClose", "printNewline")[k % 4]
        declarations[mark] = f"func.func private @{mark}()"
        body += f"call @{mark}() : () -> ()\n"
    return "\n".join([*declarations.values(), function("()", body, "main")])


def vector_print_program():
    body = 'vector.print str "50% {é}\\n"\nvector.print punctuation <open>\n'
    for k, constant in enumerate(PRINTED):
        kind = constant.split(" : ")[1]
        body += f"%p{k} = arith.constant {constant}\nvector.print %p{k} : {kind}\n"
    return function("()", body + "vector.print %c2 : index punctuation <comma>", "main")


def without_addresses(text):
    return re.sub("0x[0-9a-f]+", "ADDRESS", text)


@needs_mlir
@needs_runner
@pytest.mark.parametrize("program", [memref_program, scalar_program, vector_print_program])
def test_output_is_that_of_mlirs_runner(program, capsys):
    lowered = mlir_opt(program(), *LOWERING.split())
    assert lowered.returncode == 0, lowered.stderr
    options = ["--entry-point-result=void", f"--shared-libs={','.join(map(str, LIBRARIES))}"]
    theirs = subprocess.run(
        [RUNNER, *options], input=lowered.stdout, capture_output=True, text=True
    )
    assert theirs.returncode == 0, theirs.stderr
    ext.jit(program()).main()
    assert without_addresses(capsys.readouterr().out) == without_addresses(theirs.stdout)


def test_an_argument_is_printed_with_its_layout(capsys):
    declaration = "func.func private @printMemrefI32(memref<*xi32>)"
    f = compiled(
        "(%a: memref<*xi32>)", "call @printMemrefI32(%a) : (memref<*xi32>) -> ()", declaration
    )
    f(np.int32([[1, 2], [3, 4]])[:, ::-1])
    f(np.int32([]))
    assert without_addresses(capsys.readouterr().out).splitlines() == [
        "Unranked Memref base@ = ADDRESS rank = 2 offset = 1 sizes = [2, 2] strides = [2, -1] data = ",
        "[[2,   1], ",
        " [4,   3]]",
        "Unranked Memref base@ = ADDRESS rank = 1 offset = 0 sizes = [0] strides = [0] data = ",
        "[]",
    ]


def test_the_clock_and_the_comparison():
    unranked = "memref<*xf32>, memref<*xf32>"
    f = compiled(
        "(%a: memref<*xf32>, %b: memref<*xf32>) -> (f64, i64)",
        f"""%now = call @rtclock() : () -> f64
        %wrong = call @verifyMemRefF32(%a, %b) : ({unranked}) -> i64
        return %now, %wrong : f64, i64""",
        f"func.func private @rtclock() -> f64\nfunc.func private @verifyMemRefF32({unranked}) -> i64",
    )
    before = time.time()
    now, wrong = f(np.float32([1, 2, 3]), np.float32([1, 0, 0]))
    assert before <= now <= time.time() and wrong == 2


def test_a_function_or_global_of_the_module_does_not_disturb_printing(capsys):
    rest = function("()", name="printU64") + "memref.global @printNewline : memref<i8> = dense<1>"
    compiled("()", "vector.print %c2 : index", rest)()
    assert capsys.readouterr().out == "2\n"


@pytest.mark.parametrize(
    ("name", "arguments", "kind"),
    [
        ("printF32", "", "() -> ()"),
        ("printNewline", "%c0", "(index) -> ()"),
        ("printMemrefF32", "%c0", "(index) -> ()"),
        ("printString", "%c1", "(index) -> ()"),
        ("printI64", "%c0", "(index) -> index"),
        ("rtclock", "", "() -> i32"),
    ],
)
def test_a_helper_with_a_wrong_type_is_a_compile_error(name, arguments, kind):
    with pytest.raises(ext.CompileError, match=f"2:1: .*calls @{name} as .* has the type"):
        compiled("()", f"call @{name}({arguments}) : {kind}", f"func.func private @{name}{kind}")
