"""The spellings of earlier versions of MLIR are read as today's ops."""

import pytest
from support import mlir_opt, modules, needs_mlir

import xdsl_memref_ext as ext
from xdsl_memref_ext.syntax import legacy

STANDARD, LAYOUTS, EXPAND, LINALG, SEGMENTS = TEXTS = modules("syntax_legacy.mlir")


@pytest.mark.parametrize(
    ("text", "modern"),
    [
        (STANDARD, "func.func private @print_memref_f32("),
        (STANDARD, "%grid = memref.reshape %buffer(%shape)"),
        (STANDARD, "%empty = arith.cmpi eq, %rows, %zero"),
        (LAYOUTS, "-> memref<?x?xf32, strided<[?, 1]>>"),
        (EXPAND, "%1 = memref.dim %m, %0 : memref<6x?xi32>"),
        (EXPAND, "%2 = arith.constant 4 : index\n    %3 = arith.divui %1, %2"),
        (EXPAND, "output_shape [2, 3, %3, 4]"),
        (EXPAND, "%4 = arith.constant 2 : index\n    %size = memref.dim %split, %4"),
        (LINALG, "linalg.fill ins(%x : f32) outs(%a :"),
        (LINALG, "linalg.fill ins(%x : f32) outs(%b :"),
        (LINALG, "linalg.copy ins(%a : memref<2x2xf32>) outs(%b :"),
        (SEGMENTS, "memref.alloc(%n) : memref<?xf32>"),
    ],
    ids=lambda text: text.splitlines()[0],
)
def test_old_text_is_printed_the_modern_way(text, modern):
    assert modern in str(ext.parse(text))


@needs_mlir
@pytest.mark.parametrize("text", [STANDARD, EXPAND, LINALG, SEGMENTS], ids=lambda text: text[3:30])
def test_mlir_reads_the_modern_text(text):
    assert mlir_opt(str(ext.parse(text))).stderr == ""


def test_every_old_name_stands_for_an_op():
    ctx = ext.make_context()
    assert [name for name in legacy._MODERN_NAMES.values() if not ctx.get_optional_op(name)] == []


def test_two_unknown_sizes_in_a_group_need_an_output_shape():
    with pytest.raises(ext.CompileError, match="3:3: .*group #1 has several dynamic sizes"):
        ext.parse(EXPAND.replace("?x4xi32", "?x?xi32"))


@pytest.mark.parametrize(
    ("source", "maps", "message"),
    [
        ("f32", "() -> (0)", "expected non-zero memref ranks"),
        (
            "?x?x?xf32",
            "(a, b, c) -> (a, b)",
            "result view(2) to be the number of reassociation maps(1)",
        ),
        (
            "?x?x?xf32",
            "(a) -> (a), (a, b, c) -> (c)",
            "of same rank as source memref(3), but got 1",
        ),
        ("?x?x?xf32", "(a, b, c) -> (a, b), (a, b, c) -> (c, b)", "#1 to be valid and contiguous"),
    ],
)
def test_a_wrong_op_is_reported_before_the_missing_return(source, maps, message):
    result = "f32" if source == "f32" else "?x?xf32, offset: 0, strides: [?, 1]"
    op = f"%0 = linalg.reshape %m [{maps}] : memref<{source}> into memref<{result}>"
    with pytest.raises(ext.CompileError) as caught:
        ext.parse(f"func @f(%m: memref<{source}>) {{\n{op}\n}}")
    assert message in str(caught.value)
