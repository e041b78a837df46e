"""The host dialects are read, printed and verified as MLIR does."""

from io import StringIO

import pytest
from support import mlir_opt, modules, needs_mlir
from xdsl.printer import Printer

import xdsl_memref_ext as ext
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.transforms.lower_control import lower_control
from xdsl_memref_ext.transforms.lower_synonyms import lower_synonyms

GENERIC = "--mlir-print-op-generic"
each_module = pytest.mark.parametrize(
    "text", modules("host_dialects.mlir"), ids=lambda text: text.partition("@")[2].split("(")[0]
)


def printed(module, generic=False):
    stream = StringIO()
    Printer(stream, print_generic_format=generic).print_op(module)
    return stream.getvalue()


@each_module
@pytest.mark.parametrize("generic", [False, True])
def test_we_read_what_we_print(text, generic):
    module = ext.parse(text)
    assert ext.parse(printed(module, generic)).is_structurally_equivalent(module)


@needs_mlir
@each_module
def test_a_module_travels_to_and_from_mlir(text):
    wanted = mlir_opt(text, GENERIC).stdout
    assert wanted
    for spelling, generic in ((text, False), (mlir_opt(text).stdout, True), (wanted, False)):
        assert mlir_opt(printed(ext.parse(spelling), generic), GENERIC).stdout == wanted


@each_module
def test_lowering_leaves_only_core_ops(text):
    module = ext.parse(text)
    lower_synonyms(module)
    lower_control(module)
    verify_module(module)
    gone = ("affine.", "index.", "ub.", "scf.parallel", "scf.reduce", "scf.forall", "vector.trans")
    assert [op.name for op in module.walk() if op.name.startswith(gone)] == []


def function(body):
    return f"""func.func @f(%n: index, %i: i32, %u: ui32, %c: i1, %x: f32, %v: vector<4xf32>,
        %m: memref<4x4xf32>, %s: memref<8xf32, strided<[2]>>) {{\n{body}\nreturn\n}}"""


INVALID = {
    "affine.for %k = 0 to 4 step 0 {}": "positive step",
    "affine.for %k = 0 to affine_map<() -> (1, 2)>() {}": "needs 'min'",
    "%r = affine.for %k = 0 to 4 iter_args(%t = %x) -> f32 {}": "'affine.yield' operands",
    "affine.if affine_set<(d0) : (d0 >= 0)>() {}": "expected 1 dimensions",
    "%r = affine.if affine_set<() : (0 == 0)>() -> f32 { affine.yield %x : f32 }": "else block",
    "affine.parallel (%a, %b) = (0) to (4) {}": "expected 2 bounds",
    '%r = affine.parallel (%a) = (0) to (4) reduce ("addi") -> f32 { affine.yield %x : f32 }': (
        "cannot reduce f32"
    ),
    "%r = affine.load %m[%n] : memref<4x4xf32>": "expected 2 indices",
    "%r = affine.load %m[%n * %n, 0] : memref<4x4xf32>": "not affine",
    "%r = affine.apply affine_map<(d0) -> (d0, d0)>(%n)": "one result",
    "%r = affine.max affine_map<() -> ()>()": "with a result",
    "%r:2 = affine.delinearize_index %n into (4, 0) : index, index": "positive basis",
    "%r = affine.linearize_index [%n, %n, %n] by (4) : index": "basis element",
    "%r = scf.if %c -> f32 { scf.yield %x : f32 }": "else block",
    "%r = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %i : i32 }": r"\(f32\), but got",
    "scf.for %k = %n to %n step %n { scf.yield %x : f32 }": "'scf.yield' operands",
    "scf.while : () -> () { scf.condition(%c) %x : f32 } do { scf.yield }": "'scf.condition'",
    "scf.while : () -> () { scf.yield } do { scf.yield }": "end with 'scf.condition'",
    "%r = scf.execute_region -> f32 { scf.yield }": "'scf.yield' operands",
    "%z = arith.constant 0 : index scf.parallel (%k) = (%n) to (%n) step (%z) {}": "positive",
    "scf.forall (%a, %b) in (4) {}": "expected 2 lower bounds",
    "%r = arith.addi %u, %u : ui32": "signless",
    "%r = arith.cmpi olt, %i, %i : i32": "expected one of",
    "%r = arith.cmpi eq, %x, %x : f32": "does not verify",
    "%r = arith.extf %x : f32 to f16": "cannot cast",
    "%r = arith.truncf %x : f32 to f32": "cannot cast",
    "%r = arith.bitcast %n : index to i64": "cannot cast",
    "%r = arith.fptosi %v : vector<4xf32> to vector<2xi32>": "cannot cast",
    "%r = arith.sitofp %n : index to f32": "cannot cast",
    "%r = index.casts %i : i32 to i64": "cannot cast",
    "%r = vector.load %s[%n] : memref<8xf32, strided<[2]>>, vector<4xf32>": "stride 1",
    "%r = vector.extract %v[4] : f32 from vector<4xf32>": "outside",
    "%r = vector.broadcast %v : vector<4xf32> to vector<8xf32>": "cannot broadcast",
    "%r = vector.from_elements %x : vector<2xf32>": "expected 2 operands",
    "%r = vector.constant_mask [5] : vector<4xi1>": "from 0 to its size",
}


@pytest.mark.parametrize(("body", "message"), INVALID.items())
def test_invalid_op_is_refused(body, message):
    with pytest.raises(ext.CompileError, match=f"<string>:3:.*{message}"):
        ext.parse(function(body))


@needs_mlir
def test_mlir_refuses_the_same_ops():
    assert mlir_opt(function("")).returncode == 0
    accepted = [body for body in INVALID if mlir_opt(function(body)).returncode == 0]
    assert accepted == ["affine.for %k = 0 to 4 step 0 {}"]  # which its documentation forbids
