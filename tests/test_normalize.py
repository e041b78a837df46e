"""Memrefs with strided, permuted and tiled layouts: under `jit`, and after normalization."""

import numpy as np
import pytest
from support import mlir_opt, needs_mlir
from test_layout_passes import after, assert_idempotent

import xdsl_memref_ext as ext
from xdsl_memref_ext.transforms.insert_checks import InsertChecksPass
from xdsl_memref_ext.transforms.normalize import NormalizePass, explain_normalization

NORMALIZE = NormalizePass()
PIPELINES = {"none": [], "normalize": [NORMALIZE], "checked": [InsertChecksPass(), NORMALIZE]}
each_pipeline = pytest.mark.parametrize("steps", PIPELINES.values(), ids=PIPELINES)

TILES = "affine_map<(i, j) -> (i floordiv 2, j floordiv 4, i mod 2, j mod 4)>"
# The shape and layout of a 3 x 6 memref, and the operands of its `alloc`.
LAYOUTS = {
    "tiled": ("3x6", TILES, "()"),
    "tiled, dynamic": ("?x?", TILES, "(%c3, %c6)"),
    "tiled by a symbol": (
        "3x?",
        "affine_map<(i, j)[t] -> (j floordiv t, i, j mod t)>",
        "(%c6)[%c4]",
    ),
    "tiled into one axis": (
        "3x6",
        "affine_map<(i, j) -> ((j floordiv 4) * 12 + i * 4 + j mod 4)>",
        "()",
    ),
    "permuted": ("?x6", "affine_map<(i, j) -> (j, i)>", "(%c3)"),
    "mirrored": ("3x6", "affine_map<(i, j) -> (2 - i, j * 2 + 1)>", "()"),
    "column-major": ("3x6", "affine_map<(i, j) -> (j * 3 + i)>", "()"),
    "backwards": ("3x6", "strided<[-6, 1], offset: 12>", "()"),
    "run-time strides": ("?x?", "strided<[1, ?], offset: ?>", "(%c3, %c6)[%c6, %c4]"),
}

# Two buffers change places in every kind of channel. The one that comes out is read back.
JOURNEY = """
func.func private @swap(%a: !m {test.first}, %b: !m) -> (!m, !m) { return %b, %a : !m, !m }
func.func private @pick(%a: !m, %b: !m, %first: i1) -> !m {
  cf.cond_br %first, ^exit(%a : !m), ^other(%a, %b : !m, !m)
^exit(%chosen: !m):
  return %chosen : !m
^other(%unused: !m, %second: !m):
  cf.br ^exit(%second : !m)
}
func.func @main(%in: memref<3x6xi32>, %out: memref<3x6xi32>, %n: index, %flag: i1) -> index {
  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index  %c6 = arith.constant 6 : index
  %a = memref.alloc OPERANDS : !m
  %b = memref.alloca OPERANDS : !m
  affine.for %i = 0 to 3 { affine.for %j = 0 to 6 {
    %x = affine.load %in[%i, %j] : memref<3x6xi32>
    affine.store %x, %a[%i, %j] : !m
    %y = arith.muli %x, %x : i32
    memref.store %y, %b[%i, %j] : !m
  } }
  %p:2 = scf.for %k = %c0 to %n step %c1 iter_args(%u = %a, %v = %b) -> (!m, !m) {
    %s:2 = func.call @swap(%u, %v) : (!m, !m) -> (!m, !m)
    scf.yield %s#0, %s#1 : !m, !m
  }
  %q:2 = affine.for %k = 0 to %n iter_args(%u = %p#0, %v = %p#1) -> (!m, !m) {
    affine.yield %v, %u : !m, !m
  }
  %r:3 = scf.while (%u = %q#0, %k = %c0, %v = %q#1) : (!m, index, !m) -> (!m, !m, index) {
    %more = arith.cmpi slt, %k, %n : index
    scf.condition(%more) %u, %v, %k : !m, !m, index
  } do {
  ^body(%u: !m, %v: !m, %k: index):
    %next = arith.addi %k, %c1 : index
    scf.yield %v, %next, %u : !m, index, !m
  }
  %first = func.call @pick(%r#0, %r#1, %flag) : (!m, !m, i1) -> !m
  %same = arith.select %flag, %first, %r#1 : !m
  %rows = memref.dim %same, %c0 : !m
  %columns = memref.dim %same, %c1 : !m
  scf.for %i = %c0 to %rows step %c1 { scf.for %j = %c0 to %columns step %c1 {
    %x = memref.load %same[%i, %j] : !m
    memref.store %x, %out[%i, %j] : memref<3x6xi32>
  } }
  %axis = arith.remui %n, %c3 : index
  %size = memref.dim %same, %axis : !m
  memref.dealloc %a : !m
  return %size : index
}"""

WHOLE_ARRAYS = """
func.func @main(%in: memref<3x6xi32>, %out: memref<3x6xi32>) {
  %c3 = arith.constant 3 : index  %c4 = arith.constant 4 : index  %c6 = arith.constant 6 : index
  %seven = arith.constant 7 : i32
  %a = memref.alloc OPERANDS : !m
  %b = memref.alloc OPERANDS : !m
  %loose = memref.cast %a : !m to !loose
  %exact = memref.cast %loose : !loose to !m
  memref.copy %in, %loose : memref<3x6xi32> to !loose
  linalg.fill ins(%seven : i32) outs(%b : !m)
  linalg.mul ins(%exact, %b : !m, !m) outs(%b : !m)
  memref.copy %b, %b : !m to !m
  memref.copy %b, %out : !m to memref<3x6xi32>
  return
}"""

NUMBERS = np.arange(2, 20, dtype=np.int32).reshape(3, 6)


def with_layout(template, name):
    shape, layout, operands = LAYOUTS[name]
    aliases = f"!m = memref<{shape}xi32, {layout}>\n!loose = memref<?x?xi32, {layout}>"
    return aliases + template.replace(" OPERANDS", operands)


@each_pipeline
@pytest.mark.parametrize("layout", LAYOUTS)
def test_memref_crosses_calls_loops_and_branches(layout, steps):
    main = ext.jit(after(with_layout(JOURNEY, layout), *steps)).main
    for turns, flag in ((0, True), (0, False), (1, True), (3, False), (4, True)):
        out = np.zeros_like(NUMBERS)
        assert main(NUMBERS, out, turns, flag) == NUMBERS.shape[turns % 3]
        np.testing.assert_array_equal(out, NUMBERS if turns % 2 != flag else NUMBERS**2)


@each_pipeline
@pytest.mark.parametrize("layout", LAYOUTS)
def test_copies_casts_and_linalg(layout, steps):
    out = np.zeros_like(NUMBERS)
    ext.jit(after(with_layout(WHOLE_ARRAYS, layout), *steps)).main(NUMBERS, out)
    np.testing.assert_array_equal(out, NUMBERS * 7)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_layout_is_left(layout):
    module = after(with_layout(JOURNEY, layout), NORMALIZE)
    assert "strided<" not in str(module) and "xi32, affine_map" not in str(module)
    assert explain_normalization(module) == []
    assert_idempotent(module, NORMALIZE)


@needs_mlir
def test_mlir_reads_the_output():
    texts = [with_layout(text, name) for text in (JOURNEY, WHOLE_ARRAYS) for name in LAYOUTS]
    done = mlir_opt(
        "\n// -----\n".join(str(after(t, NORMALIZE)) for t in texts), "--split-input-file"
    )
    assert done.returncode == 0, done.stderr


READER = """
func.func @read(%m: !m, %i: index, %j: index) -> (i32, index) {
  %c1 = arith.constant 1 : index
  %x = memref.load %m[%i, %j] : !m
  %columns = memref.dim %m, %c1 : !m
  return %x, %columns : i32, index
}"""


@each_pipeline
@pytest.mark.parametrize(
    ("layout", "array"),
    [
        ("strided<[?, ?], offset: ?>", NUMBERS[::-1, ::-2]),
        ("strided<[?, ?]>", NUMBERS[::-1, ::-2]),
        ("strided<[6, 2], offset: 7>", NUMBERS[1:, 1::2]),
        ("affine_map<(i, j) -> (j * 6 + i)>", NUMBERS.T),
    ],
)
def test_public_function_takes_the_same_strided_array(layout, array, steps):
    read = ext.jit(after(f"!m = memref<?x?xi32, {layout}>{READER}", *steps)).read
    for point in np.ndindex(array.shape):
        assert tuple(read(array, *point)) == (array[point], array.shape[1])


@each_pipeline
def test_public_function_takes_tiles_and_internal_callers_keep_exact_sizes(steps):
    caller = """
    func.func @columns(%n: index) -> index {
      %c0 = arith.constant 0 : index
      %m = memref.alloca(%n, %n) : !m
      %r:2 = func.call @read(%m, %c0, %c0) : (!m, index, index) -> (i32, index)
      return %r#1 : index
    }"""
    library = ext.jit(after(f"!m = memref<?x?xi32, {TILES}>{READER}{caller}", *steps))
    matrix = np.arange(48, dtype=np.int32).reshape(4, 12)
    tiles = matrix.reshape(2, 2, 3, 4).transpose(0, 2, 1, 3).copy()
    for point in np.ndindex(matrix.shape):
        assert tuple(library.read(tiles, *point)) == (matrix[point], 12)
    assert library.columns(5) == 5


def test_index_in_the_padding_of_a_tile_is_out_of_bounds():
    read = ext.jit(f"!m = memref<3x6xi32, {TILES}>{READER}").read
    with pytest.raises(
        ext.RuntimeCheckError, match="index 6 is out of bounds for axis 1 of size 6"
    ):
        read(np.zeros((2, 2, 2, 4), np.int32), 0, 6)


def test_cast_of_tiles_to_a_wrong_size_raises():
    text = f"""
    func.func @f(%m: memref<?x?xi32, {TILES}>) {{
      %fixed = memref.cast %m : memref<?x?xi32, {TILES}> to memref<2x8xi32, {TILES}>
      return
    }}"""
    f = ext.jit(text).f
    f(np.zeros((1, 2, 2, 4), np.int32))
    with pytest.raises(ext.RuntimeCheckError, match="axis 1 has size 4, but the type says 8"):
        f(np.zeros((1, 1, 2, 4), np.int32))


@pytest.mark.parametrize(("initial", "expected"), [(NUMBERS.tolist(), NUMBERS), (5, 5)])
@pytest.mark.parametrize("layout", ["tiled", "tiled into one axis", "mirrored"])
def test_global_is_laid_out(layout, initial, expected):
    text = f"""
    memref.global "private" constant @table : !m = dense<{initial}>
    func.func @main(%out: memref<3x6xi32>) {{
      %table = memref.get_global @table : !m
      memref.copy %table, %out : !m to memref<3x6xi32>
      return
    }}"""
    out = np.zeros_like(NUMBERS)
    ext.jit(with_layout(text, layout)).main(out)
    np.testing.assert_array_equal(out, expected)


def test_copy_into_tiles_that_overlap_the_source():
    text = f"""
    func.func @tile(%from: memref<4x8xi32>, %to: memref<4x8xi32, {TILES}>) {{
      memref.copy %from, %to : memref<4x8xi32> to memref<4x8xi32, {TILES}>
      return
    }}"""
    matrix = np.arange(32, dtype=np.int32).reshape(4, 8)
    expected = matrix.reshape(2, 2, 2, 4).transpose(0, 2, 1, 3).copy()
    ext.jit(text).tile(matrix, tiles := matrix.reshape(2, 2, 2, 4))
    np.testing.assert_array_equal(tiles, expected)


ESCAPE = """
func.func private @consume(memref<*xi32>)
func.func @main() {
  %m = memref.alloc() : !m
  %any = memref.cast %m : !m to memref<*xi32>
  func.call @consume(%any) : (memref<*xi32>) -> ()
  return
}"""


def test_tiles_that_escape_cannot_be_compiled():
    with pytest.raises(ext.CompileError, match=r":6:3: error: 'memref.cast' op needs .* logical"):
        ext.jit(with_layout(ESCAPE, "tiled"))


@pytest.mark.parametrize("layout", ["tiled", "column-major"])
def test_explanation_names_the_op_and_leaves_the_module(layout):
    module = ext.parse(with_layout(ESCAPE, layout))
    before = str(module)
    (obstacle,) = explain_normalization(module)
    assert str(obstacle).startswith("<string>:6:3: remark: 'memref.cast' op needs")
    assert str(module) == before


@each_pipeline
def test_public_function_takes_the_symbols_that_its_storage_cannot_tell(steps):
    layout = LAYOUTS["tiled by a symbol"][1]
    read = ext.jit(after(f"!m = memref<3x?xi32, {layout}>{READER}", *steps)).read
    tiles = NUMBERS.reshape(3, 3, 2).transpose(1, 0, 2).copy()
    for point in np.ndindex(NUMBERS.shape):
        assert tuple(read(tiles, *point, 6, 2)) == (NUMBERS[point], 6)
    with pytest.raises(ext.RuntimeCheckError, match="out of bounds"):
        read(tiles, 0, 5, 6, 1)


@each_pipeline
def test_a_size_must_fit_the_storage_that_comes_with_it(steps):
    layout = "affine_map<(i, j) -> ((j floordiv 2) * 6 + i * 2 + j mod 2)>"
    read = ext.jit(after(f"!m = memref<3x?xi32, {layout}>{READER}", *steps)).read
    panels = NUMBERS.reshape(3, 3, 2).transpose(1, 0, 2).ravel()
    for point in np.ndindex(NUMBERS.shape):
        assert tuple(read(panels, *point, 6)) == (NUMBERS[point], 6)
    for size in (7, 2**62):
        with pytest.raises(ext.RuntimeCheckError, match=r"axis 0 of (size 18|its storage \(18)"):
            read(panels, 0, size - 1, size)


REGIONS = """
func.func @main(%out: memref<3x6xi32>, %case: index) -> index {
  %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index  %c6 = arith.constant 6 : index  %two = arith.constant 2 : i32
  %a = memref.alloca OPERANDS : !m
  %b = memref.alloca OPERANDS : !m
  linalg.fill ins(%two : i32) outs(%b : !m)
  linalg.map outs(%a : !m) (%old: i32) {
    %column = linalg.index 1 : index
    %x = arith.index_cast %column : index to i32
    linalg.yield %x : i32
  }
  %p = scf.index_switch %case -> !m case 0 { scf.yield %a : !m } default { scf.yield %b : !m }
  %q = scf.execute_region -> !m { scf.yield %p : !m }
  %r = memref.alloca_scope -> !m { memref.alloca_scope.return %q : !m }
  %s = affine.if affine_set<(i) : (i - 2 >= 0)>(%case) -> !m {
    affine.yield %a : !m
  } else {
    affine.yield %r : !m
  }
  %t = memref.assume_alignment %s, 4 : !m
  memref.prefetch %t[%c0, %c0], read, locality<1>, data : !m
  scf.parallel (%i, %j) = (%c0, %c0) to (%c3, %c6) step (%c1, %c1) {
    %before = memref.atomic_rmw addi %two, %t[%i, %j] : (i32, !m) -> i32
  }
  linalg.copy ins(%t : !m) outs(%out : memref<3x6xi32>)
  %rank = memref.rank %t : !m
  return %rank : index
}"""


@each_pipeline
@pytest.mark.parametrize("layout", ["tiled, dynamic", "permuted", "run-time strides"])
def test_regions_atomics_and_hints(layout, steps):
    main = ext.jit(after(with_layout(REGIONS, layout), *steps)).main
    for case, row in enumerate([np.arange(2, 8), 4, np.arange(2, 8)]):
        out = np.zeros_like(NUMBERS)
        assert main(out, case) == 2
        np.testing.assert_array_equal(out, np.broadcast_to(row, out.shape))
