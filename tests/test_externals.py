"""External functions from Python and from C, and users' own dialects and passes."""

import math
import pickle
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from compiling import STRIDED, compiled, fails, function
from xdsl.dialects import memref
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter
from xdsl.transforms.canonicalize import CanonicalizePass

import xdsl_memref_ext as ext

V = "memref<?xf32>"


def forwarding(inputs, outputs, name="g", attributes="", **options):
    """A compiled function that only calls the external `name`."""
    arguments = ", ".join(f"%a{k}" for k in range(len(inputs)))
    results = ", ".join(f"%r{k}" for k in range(len(outputs)))
    kind = f"({', '.join(inputs)}) -> ({', '.join(outputs)})"
    parameters = ", ".join(f"%a{k}: {t}" for k, t in enumerate(inputs))
    call = f"call @{name}({arguments}) : {kind}\nreturn"
    body = f"{results} = {call} {results} : {', '.join(outputs)}" if outputs else call
    signature = f"({parameters}) -> ({', '.join(outputs)})"
    return compiled(signature, body, f"func.func private @{name}{kind} {attributes}", **options)


def test_python_gets_and_gives_scalars():
    kinds = ["i1", "i8", "f32", "complex<f64>", "index"]
    f = forwarding(kinds, kinds[::-1], externals={"g": lambda *values: values[::-1]})
    assert f(True, -3, 0.5, 1j, 2**40) == (2**40, 1j, 0.5, -3, True)


@pytest.mark.parametrize("kind", [f"memref<?xf32, {STRIDED}>", "memref<*xf32>"])
def test_python_writes_to_an_argument_in_place(kind):
    f = forwarding([kind], [], externals={"g": lambda view: np.copyto(view, [1, 2])})
    f((data := np.zeros(4, np.float32))[::-2])
    assert data.tolist() == [0, 2, 0, 1]


def test_python_may_keep_an_array_that_the_module_frees():
    kept = []
    f = compiled(
        "() -> f32",
        f"""%m = memref.alloc(%c2) : {V}
        call @g(%m) : ({V}) -> ()
        %v = memref.load %m[%c1] : {V}
        memref.dealloc %m : {V}
        return %v : f32""",
        f"func.func private @g({V})",
        externals={"g": lambda view: (view.fill(len(kept) + 1), kept.append(view))},
    )
    assert [f(), f()] == [1, 2] and [view.tolist() for view in kept] == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("memref<?x2xf32>", np.arange(6, dtype=">f4").reshape(2, 3).T),
        ("memref<i32>", np.int32(4)),
        ("memref<?xi1>", np.zeros(0, bool)),
        ("memref<?xvector<2xf64>>", np.eye(2)),
    ],
)
def test_python_returns_an_array(kind, value):
    assert np.array_equal(forwarding([], [kind], externals={"g": lambda: value})(), value)


@pytest.mark.parametrize(
    ("outputs", "value", "error"),
    [
        (["i8"], 300, ValueError),
        (["f32"], None, TypeError),
        (["f32", "f32"], 1.0, TypeError),
        (["memref<2xf32>"], np.ones(3, np.float32), ValueError),
        (["memref<2xf32>"], np.ones(2), TypeError),
    ],
)
def test_a_wrong_result_from_python_is_refused(outputs, value, error):
    with pytest.raises(error, match="Python function for @g"):
        forwarding([], outputs, externals={"g": lambda: value})()


@pytest.mark.parametrize("checks", [True, False])
def test_python_calls_back_in_and_its_exceptions_come_out(checks):
    def factorial(n):
        if n < 0:
            raise KeyboardInterrupt
        return n * f(n - 1) if n else 1

    f = forwarding(["i64"], ["i64"], externals={"g": factorial}, checks=checks)
    with pytest.raises(KeyboardInterrupt):
        f(-1)
    assert f(10) == math.factorial(10)


def test_an_external_named_like_libc_gets_only_its_own_calls():
    seen = []
    f = compiled(
        "(%a: memref<*xf32>) -> memref<*xf32>",
        """call @free(%c2) : (index) -> ()
        %b = call @same(%a) : (memref<*xf32>) -> memref<*xf32>
        return %b : memref<*xf32>""",
        "func.func private @free(index)\n"
        + function("(%a: memref<*xf32>) -> memref<*xf32>", "return %a : memref<*xf32>", "same"),
        externals={"free": seen.append},
    )
    assert f(np.ones(3, np.float32)).shape == (3,) and seen == [2]


def test_the_c_library_needs_no_binding_and_externals_come_first():
    assert forwarding(["f64", "f64"], ["f64"], "hypot")(3.0, 4.0) == 5
    assert forwarding(["f64", "f64"], ["f64"], "hypot", externals={"hypot": max})(3.0, 4.0) == 4


@pytest.mark.parametrize("externals", [{}, {"cbrt": np.cbrt}], ids=["c", "python"])
def test_an_external_as_a_function_value(externals):
    f = compiled(
        "(%x: f64) -> f64",
        """%g = func.constant @cbrt : (f64) -> f64
        %y = func.call_indirect %g(%x) : (f64) -> f64
        return %y : f64""",
        "func.func private @cbrt(f64) -> f64",
        externals=externals,
    )
    assert f(8.0) == 2


def test_an_undefined_symbol_is_an_error_where_it_is_used():
    with pytest.raises(ext.CompileError, match="^<string>:2:1: .*undefined external symbol 'g'"):
        forwarding([], [])
    with pytest.raises(ext.CompileError, match="undefined external symbol 'table'"):
        compiled(
            "()", "memref.get_global @table : memref<f32>", "memref.global @table : memref<f32>"
        )
    with pytest.raises(ext.CompileError, match="a Python function cannot have the type"):
        forwarding([], ["memref<*xf32>"], externals={"g": print})
    assert compiled("()", rest="func.func private @unused()")() is None


C_SOURCE = """
typedef struct { float *allocated, *aligned; long offset, size, stride; } Vector;
float plain_last(float *allocated, float *aligned, long offset, long size, long stride) {
  return aligned[offset + (size - 1) * stride];
}
float _mlir_ciface_last(Vector *v) { return v->aligned[v->offset + (v->size - 1) * v->stride]; }
void _mlir_ciface_head(Vector *result, Vector *v) { *result = *v; result->size = 1; }
"""


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")
def test_a_shared_library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("own.c").write_text(C_SOURCE)
    subprocess.run(["cc", "-shared", "-fPIC", "own.c", "-o", "own.so"], check=True)
    kind, wrapped = f"memref<?xf32, {STRIDED}>", "attributes {llvm.emit_c_interface}"
    data = np.float32([1, 2, 3, 4])[::-2]
    assert forwarding([kind], ["f32"], "plain_last", libraries=["./own.so"])(data) == 2
    last = forwarding([kind], ["f32"], "last", wrapped, libraries=Path("own.so"))
    head = forwarding([kind], [kind], "head", wrapped, libraries="./own.so")
    monkeypatch.chdir("..")
    assert last(data) == pickle.loads(pickle.dumps(last))(data) == 2
    assert head(data).tolist() == [4] and np.shares_memory(head(data), data)


@dataclass
class Scale:
    factor: float

    def __call__(self, x):
        return self.factor * x


@pytest.mark.parametrize("external", [abs, Scale(-1)])
def test_python_externals_are_pickled_too(external):
    f = forwarding(["f64"], ["f64"], externals={"g": external})
    assert pickle.loads(pickle.dumps(f))(-2.0) == 2


@irdl_op_definition
class PeekOp(IRDLOperation):
    name = "own.peek"
    source, index, result = operand_def(), operand_def(), result_def()


class LowerPeek(ModulePass):
    name = "lower-peek"

    def apply(self, ctx, op):
        for peek in [inner for inner in op.walk() if isinstance(inner, PeekOp)]:
            Rewriter.replace_op(peek, memref.LoadOp.get(peek.source, [peek.index]))


def test_own_dialects_and_passes_get_checks_and_can_be_pickled():
    ctx = ext.make_context()
    ctx.load_dialect(Dialect("own", [PeekOp]))
    signature = f"(%a: {V}, %i: index) -> f32"
    body = f'%v = "own.peek"(%a, %i) : ({V}, index) -> f32\nreturn %v : f32'
    f = compiled(signature, body, ctx=ctx, passes=["canonicalize", LowerPeek(), "cse"])
    for version in (f, pickle.loads(pickle.dumps(f))):
        assert version(np.float32([5, 6]), 1) == 6
        with fails("index 2 is out of bounds"):
            version(np.float32([5, 6]), 2)
    with pytest.raises(ext.CompileError, match="2:.*'own.peek' op cannot be lowered"):
        compiled(signature, body, ctx=ctx)


def test_passes_may_be_one_pass_but_not_a_class():
    assert compiled("() -> index", "return %c2 : index", passes=CanonicalizePass())() == 2
    with pytest.raises(TypeError, match="a pass must be a pipeline or a ModulePass object"):
        compiled("()", passes=[CanonicalizePass])
