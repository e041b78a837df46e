"""Whole programs, with and without checks."""

from io import StringIO

import numpy as np
import pytest
from compiling import STRIDED, STRIDED_2D, compiled, function
from support import RUN_PROGRAMS, expected_output, modules
from xdsl.dialects import func, scf
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Block, Region

import xdsl_memref_ext as ext
from xdsl_memref_ext.backend.target import LLVMTarget
from xdsl_memref_ext.limits import MAX_NESTING

both_ways = pytest.mark.parametrize("checks", [True, False], ids=["checked", "unchecked"])


@both_ways
@pytest.mark.parametrize("path", RUN_PROGRAMS, ids=lambda path: path.stem)
def test_program_prints_its_expected_output(path, checks, capsys):
    ext.jit(path, checks=checks).main()
    assert [line.strip() for line in capsys.readouterr().out.splitlines()] == expected_output(path)


def test_every_rejected_module_is_a_compile_error():
    for text in modules("rejected.mlir"):
        with pytest.raises(ext.CompileError, match=r"^<string>:\d+:\d+: error"):
            ext.jit(text)


def test_a_module_is_left_unchanged():
    module = ext.parse(RUN_PROGRAMS[0])
    before = str(module)
    ext.jit(module, passes="canonicalize")
    assert str(module) == before


UNRANKED = """
func.func @reshaped(%a: memref<*xf32>, %shape: memref<?xi64>) -> memref<*xf32> {
  %r = memref.reshape %a(%shape) : (memref<*xf32>, memref<?xi64>) -> memref<*xf32>
  return %r : memref<*xf32>
}
func.func @scf(%a: memref<*xf32>, %b: memref<*xf32>, %shape: memref<?xi64>, %n: index) -> (memref<*xf32>, memref<*xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%x = %a, %y = %b) -> (memref<*xf32>, memref<*xf32>) {
    %new = func.call @reshaped(%y, %shape) : (memref<*xf32>, memref<?xi64>) -> memref<*xf32>
    scf.yield %new, %x : memref<*xf32>, memref<*xf32>
  }
  return %r#0, %r#1 : memref<*xf32>, memref<*xf32>
}
func.func @cf(%a: memref<*xf32>, %b: memref<*xf32>, %shape: memref<?xi64>, %n: index) -> (memref<*xf32>, memref<*xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  cf.br ^head(%c0, %a, %b : index, memref<*xf32>, memref<*xf32>)
^head(%i: index, %x: memref<*xf32>, %y: memref<*xf32>):
  %new = memref.reshape %y(%shape) : (memref<*xf32>, memref<?xi64>) -> memref<*xf32>
  %next = arith.addi %i, %c1 : index
  %more = arith.cmpi slt, %i, %n : index
  cf.cond_br %more, ^head(%next, %new, %x : index, memref<*xf32>, memref<*xf32>), ^done
^done:
  return %x, %y : memref<*xf32>, memref<*xf32>
}
"""


@both_ways
def test_unranked_values_are_returned_carried_and_made_a_million_times(checks):
    lib, a = ext.jit(UNRANKED, checks=checks), np.arange(6, dtype=np.float32)
    b, shape = -a.reshape(1, 6), np.array([3, 1, 2])
    for loop in (lib.scf, lib.cf):
        for trips, wanted in [
            (0, (a, b)),
            (1, (b.reshape(shape), a)),
            (10**6, (a.reshape(shape), b.reshape(shape))),
        ]:
            for actual, expected in zip(loop(a, b, shape, trips), wanted):
                np.testing.assert_array_equal(actual, expected, strict=True)
    for rank in (0, 64):
        assert lib.reshaped(a[:1], np.ones(rank, np.int64)).shape == (1,) * rank


@both_ways
@pytest.mark.parametrize("opening", ["scf.for %i = %c0 to %n step %c1", "affine.for %i = 0 to %n"])
def test_alloca_in_a_long_loop_does_not_grow_the_stack(opening, checks):
    f = compiled(
        "(%n: index, %size: index, %last: memref<index>)",
        f"""{opening} {{
          %small = memref.alloca() : memref<index>
          %large = memref.alloca(%size) : memref<?xindex>
          memref.store %i, %large[%c1] : memref<?xindex>
          %v = memref.load %large[%c1] : memref<?xindex>
          memref.store %v, %small[] : memref<index>
          memref.copy %small, %last : memref<index> to memref<index>
        }}""",
        checks=checks,
    )
    f(10**5, 100, last := np.array(0))
    assert last == 10**5 - 1


@both_ways
def test_realloc_keeps_the_elements(checks):
    f = compiled(
        "(%a: memref<3xi32>, %n: index) -> memref<?xi32>",
        """%old = memref.alloc() : memref<3xi32>
        memref.copy %a, %old : memref<3xi32> to memref<3xi32>
        %new = memref.realloc %old(%n) : memref<3xi32> to memref<?xi32>
        return %new : memref<?xi32>""",
        checks=checks,
    )
    for size in (0, 2, 1000):
        result = f(np.int32([7, 8, 9]), size)
        assert (result.size, result[:3].tolist()) == (size, [7, 8, 9][:size])


@pytest.mark.parametrize("size", [0, 1, 5, 200])
def test_an_overlapping_copy_acts_as_if_through_a_temporary(size):
    kind = f"memref<?x?xi32, {STRIDED_2D}>"
    copy = compiled(f"(%a: {kind}, %b: {kind})", f"memref.copy %a, %b : {kind} to {kind}")
    for source, target in [
        (lambda a: a.T, lambda a: a),
        (lambda a: a[::-1, ::-1], lambda a: a),
        (lambda a: a[:-1], lambda a: a[1:]),
        (lambda a: a[:, 1:], lambda a: a[:, :-1]),
        (lambda a: np.broadcast_to(a[:1], a.shape), lambda a: a.T),
    ]:
        actual = np.arange(size * size, dtype=np.int32).reshape(size, size)
        expected = actual.copy()
        target(expected)[...] = source(expected).copy()
        copy(source(actual), target(actual))
        np.testing.assert_array_equal(actual, expected)


def test_overlapping_arguments_give_the_sequential_result():
    kind = f"memref<?xi64, {STRIDED}>"
    f = compiled(
        f"(%a: {kind}, %b: {kind})", f"linalg.add ins(%a, %b : {kind}, {kind}) outs(%b : {kind})"
    )
    data = np.ones(50_000, np.int64)
    f(data[:-1], data[1:])
    np.testing.assert_array_equal(data, np.arange(1, 50_001))


@both_ways
@pytest.mark.parametrize(
    "suffix",
    [
        "",
        ", 3",
        ", strided<[1, 2]>",
        ", strided<[8, 2], offset: 5>, 1",
        ", strided<[-3, -1], offset: 2>",
    ],
)
def test_globals_with_layouts_and_memory_spaces(suffix, checks):
    kind = f"memref<2x3xi16{suffix}>"
    values = {"a": "dense<[[1, 2, 3], [4, 5, 6]]>", "b": "dense<7>", "c": "uninitialized"}
    rest = "".join(f"memref.global @{name} : {kind} = {value}\n" for name, value in values.items())
    body = "".join(f"%{name} = memref.get_global @{name} : {kind}\n" for name in values)
    kinds = ", ".join([kind] * 3)
    f = compiled(f"() -> ({kinds})", f"{body}return %a, %b, %c : {kinds}", rest, checks=checks)
    f()[2][...] = 9
    assert [a.tolist() for a in f()] == [[[1, 2, 3], [4, 5, 6]], [[7] * 3] * 2, [[9] * 3] * 2]


def test_a_scalar_global_of_the_llvm_dialect():
    f = compiled(
        "() -> i32",
        "%p = llvm.mlir.addressof @g : !llvm.ptr  %v = llvm.load %p : !llvm.ptr -> i32  return %v : i32",
        "llvm.mlir.global internal @g(-7 : i32) : i32",
    )
    assert f() == -7


def test_huge_splat_globals_are_not_expanded():
    kind = f"memref<{2**28}xf32>"
    f = compiled(
        "(%i: index) -> f32",
        f"%g = memref.get_global @zeros : {kind}\n%v = memref.load %g[%i] : {kind}\nreturn %v : f32",
        f"memref.global @zeros : {kind} = dense<0.0>\n"
        f"memref.global @unused : memref<{2**40}xf32> = dense<1.5>",
    )
    assert f(2**28 - 1) == 0


def test_a_false_alignment_does_no_harm():
    f = compiled(
        "(%a: memref<?xf32>)",
        """%b = memref.assume_alignment %a, 4096 : memref<?xf32>
        linalg.add ins(%b, %b : memref<?xf32>, memref<?xf32>) outs(%b : memref<?xf32>)""",
    )
    f((data := np.ones(50_000, np.float32))[1:])
    assert data[0] == 1 and (data[1:] == 2).all()


def test_nested_modules_share_one_set_of_names(capsys):
    def inner(name):
        printing = function("()", "call @printOpen() : () -> ()", name)
        return f"module {{ func.func private @printOpen() module {{}} {printing} }}\n"

    lib = ext.jit(inner("f") + inner("g") + function("()", name="h"))
    lib.f(), lib.g(), lib.h()
    assert capsys.readouterr().out == "( ( "
    with pytest.raises(ext.CompileError, match="another module has a @f, at <string>:1:"):
        ext.jit(inner("f") + inner("f"))


@pytest.mark.parametrize(
    "opening", ["scf.if %yes {", "scf.for %i{} = %c0 to %n step %c1 {", "memref.alloca_scope {"]
)
def test_regions_nest_up_to_the_limit(opening):
    depth = MAX_NESTING - 6
    body = "".join(opening.replace("{}", str(level)) + "\n" for level in range(depth))
    body += "memref.store %n, %a[%n] : memref<?xindex>\n" + "}" * depth
    compiled("(%a: memref<?xindex>, %n: index, %yes: i1)", body)(a := np.array([0, 0]), 1, True)
    assert a.tolist() == [0, 1]


def test_a_module_built_past_the_nesting_limit_is_refused():
    entry, inner = Block(arg_types=[i1]), []
    for _ in range(2 * MAX_NESTING):
        inner = [scf.IfOp(entry.args[0], [], [*inner, scf.YieldOp()])]
    entry.add_ops([*inner, func.ReturnOp()])
    with pytest.raises(ext.CompileError, match=f"more than {MAX_NESTING} levels"):
        ext.jit(ModuleOp([func.FuncOp("f", ([i1], []), Region(entry))]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (function("()", "%t = tensor.empty() : tensor<2xf32>"), "2:.*'tensor.empty' op cannot be"),
        (function("(%t: tensor<2xf32>)"), "1:.*tensor<2xf32>"),
        (function("(%x: f80)", "%y = arith.addf %x, %x : f80"), "f80"),
        ("%c = arith.constant 1 : i32", "outside a function"),
        (
            "memref.global @g : memref<2xf32, strided<[?]>> = dense<1.0>",
            "static offset and strides",
        ),
        (function("()", 'llvm.call_intrinsic "llvm.memcpy"() : () -> ()'), "LLVM"),
        (function("()", 'llvm.call_intrinsic "llvm.nothing"() : () -> ()'), "LLVM"),
        (b"\xff\x00", "1:1"),
    ],
)
def test_what_cannot_be_lowered_is_a_compile_error(text, message):
    with pytest.raises(ext.CompileError, match=message):
        ext.jit(text)


def test_an_undefined_external_stops_jit_but_not_llvm_ir():
    (text,) = [text for text in modules("accepted.mlir") if "// func.emit_c\n" in text]
    LLVMTarget().emit(ext.make_context(), ext.parse(text), output := StringIO())
    assert "declare void @_mlir_ciface_p(" in output.getvalue()
    with pytest.raises(ext.CompileError, match="3:.*undefined external symbol '_mlir_ciface_p'"):
        ext.jit(text)
