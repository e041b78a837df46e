"""Planned loop nests give the same bits as the loops that were written, on every kind of machine."""

from unittest.mock import patch

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    arithmetic,
    as_written,
    buffer_of,
    check_against_written,
    copy_text,
    eager_planner,
    placements,
    planner_for,
    plans_of,
    shapes,
    strided,
    views_of,
)

import xdsl_memref_ext as ext
from xdsl_memref_ext.layout.loops import order, prefetching
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.runtime import sites
from xdsl_memref_ext.runtime.linker import HOST


@settings(max_examples=60)
@given(st.data(), shapes((1, 5)), st.sampled_from(sorted(DTYPES)), MACHINES)
def test_copy_is_as_if_through_a_temporary(data, shape, element, machine):
    views, size = data.draw(placements([shape, shape]))
    expected, actual = buffer_of(size, DTYPES[element]), buffer_of(size, DTYPES[element])
    source, target = views_of(np.arange(size), views)
    expected[target.ravel()] = expected[source.ravel()]
    with eager_planner(**machine):
        ext.jit(copy_text(len(shape), element)).kernel(*views_of(actual, views))
    np.testing.assert_array_equal(actual, expected)


@settings(max_examples=50)
@given(st.data(), shapes((1, 4), 20_000), REAL_ELEMENTS, MACHINES)
def test_linalg_generic(data, shape, element, machine):
    draw, loops = data.draw, range(len(shape))
    some_axes = st.lists(st.sampled_from(loops), unique=True) | st.just(list(loops))
    inputs = [draw(st.permutations(loops)), *draw(st.lists(some_axes, max_size=2))]
    maps = [*inputs, *draw(st.lists(some_axes, min_size=1, max_size=2))]
    types, names = (
        [strided(len(axes), element) for axes in maps],
        [f"%m{k}" for k in range(len(maps))],
    )
    dims, count = ", ".join(f"d{k}" for k in loops), len(inputs)
    used = [f"%x{k}" for k in range(len(maps) if draw(st.booleans()) else count)]
    text = f"""func.func @kernel({", ".join(f"{n}: {t}" for n, t in zip(names, types))}) {{
      linalg.generic {{indexing_maps = [{", ".join(f"affine_map<({dims}) -> ({', '.join(f'd{k}' for k in axes)})>" for axes in maps)}],
          iterator_types = [{", ".join('"reduction"' for _ in loops)}]}}
          ins({", ".join(names[:count])} : {", ".join(types[:count])}) outs({", ".join(names[count:])} : {", ".join(types[count:])}) {{
      ^bb0({", ".join(f"%x{k}: {element}" for k in range(len(maps)))}):
        %i = linalg.index {draw(st.sampled_from(loops))} : index
        {arithmetic(draw, element, used, ["%i"])}
        linalg.yield {", ".join(["%r", "%x0"][: len(maps) - count])} : {", ".join([element] * (len(maps) - count))}
      }}
      return
    }}"""
    placement = draw(placements([tuple(shape[axis] for axis in axes) for axes in maps]))
    check_against_written(text, DTYPES[element], placement, machine)


INDICES = ["{0}", "{0}", "{0}", "{0} + 1", "{0} + 2", "{0} * 2", "{0} * 2 + 1", "{0} + {1}", "0"]


@settings(max_examples=50)
@given(
    st.data(),
    shapes((2, 2), 3_000),
    REAL_ELEMENTS,
    MACHINES,
    st.sampled_from(["perfect", "hoisted", "carried", "cleared"]),
)
def test_loops_with_dependences(data, shape, element, machine, form):
    draw, kind = data.draw, strided(2, element)

    def place(*loops):
        row, column = (
            draw(st.sampled_from(INDICES)).format(*pair) for pair in (loops, loops[::-1])
        )
        return f"[{', '.join(draw(st.permutations([row, column])))}] : {kind}"

    def load(name, *loops):
        return f"{name} = affine.load {draw(st.sampled_from(['%a', '%a', '%b']))}{place(*loops)}"

    def store(name, *loops):
        return f"affine.store {name}, %b{place(*loops)}"

    loads = f"{load('%x', '%i', '%j')}\n{load('%y', '%i', '%j')}"
    names = ["%x", "%y", *{"hoisted": ["%h"], "carried": ["%sum"]}.get(form, [])]
    body = f"{loads}\n{arithmetic(draw, element, names, ['%i', '%j'])}"
    second = store("%x", "%i", "%j") if draw(st.booleans()) else ""
    inner = {
        "perfect": f"affine.for %j = 0 to %n {{\n{body}\n{store('%r', '%i', '%j')}\n{second}\n}}",
        "hoisted": f"{load('%h', '%i', '0')}\naffine.for %j = 0 to %n {{\n{body}\n{store('%r', '%i', '%j')}\n}}",
        "carried": f"{load('%h', '%i', '0')}\n%total = affine.for %j = 0 to %n iter_args(%sum = %h) -> {element} {{\n"
        f"{body}\n{second}\naffine.yield %r : {element}\n}}\n{store('%total', '%i', '0')}",
        "cleared": f"{load('%h', '%i', '0')}\n{store('%h', '%i', '0')}\naffine.for %j = 0 to %n {{\n{body}\n{store('%r', '%i', '0')}\n}}",
    }[form]
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}) {{
      %m = arith.constant {shape[0]} : index
      %n = arith.constant {shape[1]} : index
      %c0 = arith.constant 0 : index
      %size = memref.dim %a, %c0 : {kind}
      %rows = arith.minsi %m, %size : index
      affine.for %i = 0 to %rows {{\n{inner}\n}}
      return
    }}"""
    side = 2 * max(shape) + 2
    check_against_written(text, DTYPES[element], draw(placements([(side, side)] * 2)), machine)


FORMS = {
    "a copy of each row": """
      scf.for %i = %c0 to %m step %c1 {
        %x = memref.subview %a[%i, 0] [1, %n] [1, 1] : !m to !row
        %y = memref.subview %b[0, %i] [%n, 1] [1, 1] : !m to !row
        memref.copy %x, %y : !row to !row
      }""",
    "a linalg op on each row": """
      scf.for %i = %c0 to %m step %c1 {
        %x = memref.subview %a[%i, 0] [1, %n] [1, 1] : !m to !row
        %y = memref.subview %b[%i, 0] [1, %n] [1, 1] : !m to !row
        %scale = memref.load %a[%i, %c0] : !m
        linalg.map ins(%x : !row) outs(%y : !row) (%v: f32, %old: f32) {
          %r = arith.mulf %v, %scale : f32
          linalg.yield %r : f32
        }
      }""",
    "a branch and a run-time step": """
      %step = arith.ceildivui %n, %m : index
      scf.for %i = %c0 to %m step %c1 { scf.for %j = %c0 to %n step %step {
        %v = memref.load %a[%j, %i] : !m
        %negative = arith.cmpf olt, %v, %zero : f32
        %r = scf.if %negative -> f32 {
          %square = arith.mulf %v, %v : f32
          scf.yield %square : f32
        } else { scf.yield %v : f32 }
        memref.store %r, %b[%i, %j] : !m
      } }""",
    "a sum over two loops": """
      scf.for %i = %c0 to %m step %c1 {
        %total = scf.for %k = %c0 to %c2 step %c1 iter_args(%outer = %zero) -> f32 {
          %part = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %outer) -> f32 {
            %v = memref.load %a[%i, %j] : !m
            %w = memref.load %a[%k, %j] : !m
            %r = math.fma %v, %w, %sum : f32
            scf.yield %r : f32
          }
          scf.yield %part : f32
        }
        memref.store %total, %b[%i, %c0] : !m
      }""",
    "a sum that reads its value from the outer loop": """
      scf.for %i = %c0 to %m step %c1 {
        %total = scf.for %k = %c0 to %c2 step %c1 iter_args(%outer = %zero) -> f32 {
          %part = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %outer) -> f32 {
            %v = memref.load %a[%i, %j] : !m
            %r = math.fma %v, %outer, %v : f32
            memref.store %r, %b[%i, %j] : !m
            scf.yield %r : f32
          }
          scf.yield %part : f32
        }
      }
      linalg.fill ins(%zero : f32) outs(%a : !m)""",
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=6)
@given(data=st.data(), shape=shapes((2, 2), 3_000), machine=MACHINES)
def test_other_forms_of_nest(form, data, shape, machine):
    text = f"""!m = {strided(2, "f32")}
    !row = {strided(1, "f32")}
    func.func @kernel(%a: !m, %b: !m) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %zero = arith.constant 0.0 : f32
      %size = memref.dim %a, %c0 : !m
      %rows = arith.constant {shape[0]} : index
      %m = arith.minsi %rows, %size : index
      %n = arith.constant {shape[1]} : index
      {FORMS[form]}
      return
    }}"""
    side = max(*shape, 2)
    check_against_written(text, "f4", data.draw(placements([(side, side)] * 2)), machine)


BODIES = {
    "f16": "%p = arith.mulf %x, %y : f16\n%r = math.absf %p : f16",
    "bf16": "%p = arith.mulf %x, %y : bf16\n%r = arith.maximumf %p, %x : bf16",
    "i1": "%r = arith.xori %x, %y : i1",
    "index": "%c = arith.constant 7 : index\n%p = arith.remsi %x, %c : index\n%r = arith.addi %p, %y : index",
    "complex<f32>": "%r = complex.mul %x, %y : complex<f32>",
    "f64": "%p = math.erf %x : f64\n%r = math.atan2 %p, %y : f64",
}


@pytest.mark.parametrize("element", BODIES)
def test_other_element_types_in_a_transposed_update(element):
    kind = strided(2, element)
    text = f"""#same = affine_map<(i, j) -> (i, j)>
    func.func @kernel(%a: {kind}, %b: {kind}) {{
      linalg.generic {{indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}}
          ins(%a : {kind}) outs(%b : {kind}) {{
      ^bb0(%x: {element}, %y: {element}):
        {BODIES[element]}
        linalg.yield %r : {element}
      }}
      return
    }}"""
    dtype = {
        "f16": "f2",
        "bf16": ml_dtypes.bfloat16,
        "i1": "?",
        "index": "i8",
        "complex<f32>": "c8",
        "f64": "f8",
    }[element]
    a, b = np.random.default_rng(0).normal(0, 9, (2, 150, 150)).clip(0).astype(dtype)
    expected = b.copy()
    as_written(text)(a.T, expected)
    (kernel := ext.jit(text).kernel)(a.T, b)
    assert b.tobytes() == expected.tobytes()
    assert np.prod(plans_of(kernel)[0].schedules[0].tile.steps) > 1


@settings(max_examples=10)
@given(st.data(), st.integers(1, 3), MACHINES, st.booleans())
def test_kernel_accepts_only_inputs_that_it_is_right_for(data, rank, machine, picky):
    kind = strided(rank, "i32")
    text = f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n linalg.add ins(%a, %b : {kind}, {kind}) outs(%b : {kind})\n return\n}}"
    written = as_written(text)
    # The guards of code that is built ahead of time let more through.
    with (
        eager_planner(**machine),
        patch.object(sites, "Oracle", lambda example, **_: Oracle(example, picky=picky)),
    ):
        planned = ext.jit(text).kernel
        for _ in range(8):
            shape = data.draw(shapes((rank, rank), 5_000))
            views, size = data.draw(placements([shape, shape]))
            expected, actual = buffer_of(size, "i4"), buffer_of(size, "i4")
            written(*views_of(expected, views))
            planned(*views_of(actual, views))
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("shape", [(), (9000,), (70, 300), (5, 60, 70), (4, 3, 2, 5, 6, 7, 8)])
def test_unranked_copy_is_planned_for_its_rank(shape):
    a, out = buffer_of(int(np.prod(shape)), "i2").reshape(shape).T, np.zeros(shape[::-1], "i2")
    kind = "memref<*xi16>"
    with eager_planner():
        text = f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n memref.copy %a, %b : {kind} to {kind}\n return\n}}"
        (kernel := ext.jit(text).kernel)(a, out)
    np.testing.assert_array_equal(out, a)
    assert len(plans_of(kernel)) == (1 <= len(shape) <= 6)


def test_kernels_are_reused_and_bounded():
    kernel = ext.jit(copy_text(2, "f32")).kernel
    for n in (300, 301, 310):
        a, out = buffer_of(n * n, "f4").reshape(n, n), np.zeros((n, n), "f4")
        kernel(a.T, out)
        np.testing.assert_array_equal(out, a.T)
    assert len(plans_of(kernel)) == 1
    with patch.object(sites, "MAX_KERNELS", 3):
        for channels in range(2, 9):
            a, out = (
                buffer_of(20_000 * channels, "f4").reshape(-1, channels),
                np.zeros((channels, 20_000), "f4"),
            )
            kernel(a.T, out)
            np.testing.assert_array_equal(out, a.T)
    assert len(plans_of(kernel)) == 3


@pytest.mark.parametrize("vector_bytes", [16, 32, 64])
@pytest.mark.parametrize("element", sorted(DTYPES))
def test_transpose_uses_register_shuffles(element, vector_bytes):
    a = buffer_of(200 * 300, DTYPES[element]).reshape(200, 300)
    out = np.zeros((300, 200), a.dtype)
    with eager_planner(vector_bytes):
        (kernel := ext.jit(copy_text(2, element)).kernel)(a.T, out)
    np.testing.assert_array_equal(out, a.T)
    ((made,),) = (plan.schedules for plan in plans_of(kernel))
    assert np.prod(made.tile.steps) * min(a.itemsize, 8) >= vector_bytes
    assert a.itemsize == 16 or min(made.tile.steps) > 1


@settings(max_examples=30)
@given(st.data(), st.integers(2, 70), st.integers(2, 40), REAL_ELEMENTS, MACHINES)
def test_views_that_take_turns_in_each_row(data, rows, pitch, element, machine):
    kind = strided(2, element)
    text = f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n linalg.sub ins(%a, %b : {kind}, {kind}) outs(%b : {kind})\n return\n}}"
    shape = rows, data.draw(st.integers(1, pitch // 2 + 1))
    starts = data.draw(st.tuples(*[st.integers(0, 3 * pitch)] * 2))
    views = [
        (
            shape,
            start,
            (
                pitch * data.draw(st.sampled_from([1, 1, 2])),
                data.draw(st.sampled_from([1, 1, 1, 2])),
            ),
        )
        for start in starts
    ]
    check_against_written(text, DTYPES[element], (views, (2 * rows + 5) * pitch + 8), machine)


@pytest.mark.parametrize("starts", [(gap, 24) for gap in (*range(1, 8), *range(41, 48))])
def test_fields_of_records_are_independent_unless_they_meet(starts):
    kind = strided(2, "f32")
    text = f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n linalg.add ins(%a, %b : {kind}, {kind}) outs(%b : {kind})\n return\n}}"
    views = [((100, 3), start, (8, 1)) for start in starts]
    (plan,) = check_against_written(text, "f4", (views, 860), {})
    assert (not plan.remark and plan.schedules[0].fixed == 0) == (starts[0] % 8 in (3, 4, 5))


def test_masked_store_of_every_other_lane_compiles():
    kind = strided(2, "f32")
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}) {{
      %c0 = arith.constant 0 : index
      %size = memref.dim %a, %c0 : {kind}
      affine.for %i = 0 to min affine_map<()[n] -> (8, n)>()[%size] {{ affine.for %j = 0 to 8 {{
        %x = affine.load %a[%j, %i] : {kind}
        %r = arith.mulf %x, %x : f32
        affine.store %r, %b[%j * 2 + 1, %i] : {kind}
      }} }}
      return
    }}"""
    views = [((18, 18), 12, (36, 1)), ((18, 18), 1587, (-72, -2))]
    check_against_written(text, "f4", (views, 1596), {"vector_bytes": 64})


@pytest.mark.parametrize("weight_at", [9000, 9100])
def test_sum_changes_its_order_only_if_no_term_reads_it(weight_at):
    kind, scalar = strided(2, "i32"), "memref<i32, strided<[], offset: ?>>"
    text = f"""#none = affine_map<(i, j) -> ()>
    func.func @kernel(%a: {kind}, %w: {scalar}, %b: {scalar}) {{
      linalg.generic {{indexing_maps = [affine_map<(i, j) -> (i, j)>, #none, #none],
          iterator_types = ["reduction", "reduction"]}} ins(%a, %w : {kind}, {scalar}) outs(%b : {scalar}) {{
      ^bb0(%x: i32, %y: i32, %sum: i32):
        %term = arith.xori %x, %y : i32
        %r = arith.addi %sum, %term : i32
        linalg.yield %r : i32
      }}
      return
    }}"""
    views = [((3, 5), 0, (1, 3)), ((), weight_at, ()), ((), 9000, ())]
    (plan,) = check_against_written(text, "i4", (views, 9200), {})
    assert plan.schedules[0].tile.nest.rank == (2 if weight_at == 9000 else 1)


UPDATE = f"""!m = {strided(2, "i32")}
func.func @kernel(%a: !m, %out: !m) {{
  linalg.add ins(%a, %out : !m, !m) outs(%out : !m)
  return
}}"""


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1000), (1, 1025), (3, 333), (50, 24), (67, 9)])
def test_an_update_along_several_paths_visits_each_element_once(rows, columns, threads):
    views = [((rows, columns), first, (columns + 3, 1)) for first in (1, 2001)]
    machine = {"threads": threads, "streaming": True, "vector_bytes": 32}
    (plan,) = check_against_written(UPDATE, "i4", (views, 4000), machine)
    assert any(loop.ways > 1 for loop in plan.schedules[0].loops)


def test_outputs_that_take_turns_in_a_row_are_streamed():
    text = f"""!m = {strided(2, "i32")}
    !half = memref<?x32xi32, strided<[64, 1], offset: ?>>
    #same = affine_map<(i, j) -> (i, j)>
    func.func @kernel(%a: !m, %x: !half, %y: !half) {{
      linalg.generic {{indexing_maps = [#same, #same, #same], iterator_types = ["parallel", "parallel"]}}
          ins(%a : !m) outs(%x, %y : !half, !half) {{
      ^bb0(%v: i32, %0: i32, %1: i32):
        %twice = arith.addi %v, %v : i32
        linalg.yield %v, %twice : i32, i32
      }}
      return
    }}"""
    a, out = buffer_of(999 * 32, "i4").reshape(-1, 32), buffer_of(999 * 64, "i4").reshape(-1, 64)
    with patch.object(order, "_HUGE_BYTES", 1):
        (kernel := ext.jit(text).kernel)(a, out[:, :32], out[:, 32:])
    np.testing.assert_array_equal(out, np.hstack([a, 2 * a]))
    assert bool(plans_of(kernel)[0].schedules[0].streaming) == HOST.target.can_stream


def test_values_of_each_kind_wait_between_blocks_of_rows():
    text = """func.func @kernel(%a: memref<?x?xf32>, %out: memref<?xindex>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %no = arith.constant false
      %m = memref.dim %a, %c0 : memref<?x?xf32>
      %n = memref.dim %a, %c1 : memref<?x?xf32>
      affine.for %j = 0 to %n {
        %first = affine.load %a[0, %j] : memref<?x?xf32>
        %r:3 = affine.for %i = 0 to %m iter_args(%top = %first, %at = %c0, %odd = %no) -> (f32, index, i1) {
          %v = affine.load %a[%i, %j] : memref<?x?xf32>
          %better = arith.cmpf ogt, %v, %top : f32
          %new_top = arith.select %better, %v, %top : f32
          %new_at = arith.select %better, %i, %at : index
          %new_odd = arith.xori %odd, %better : i1
          affine.yield %new_top, %new_at, %new_odd : f32, index, i1
        }
        %sign = arith.select %r#2, %m, %c0 : index
        %code = arith.addi %r#1, %sign : index
        affine.store %code, %out[%j] : memref<?xindex>
      }
      return
    }"""
    a, kernel = buffer_of(99 * 1003, "f4").reshape(99, 1003), ext.jit(text).kernel
    kernel(a, out := np.zeros(1003, np.intp))
    records = (a[1:] > np.maximum.accumulate(a)[:-1]).sum(axis=0)
    np.testing.assert_array_equal(out, a.argmax(axis=0) + records % 2 * 99)
    assert plans_of(kernel)[0].schedules[0].paused_loops


@pytest.mark.parametrize(
    ("shape", "axis", "element"),
    [
        ((100, 256, 256), 1, "f32"),
        ((100, 256, 256), 2, "f32"),
        ((700, 640, 16), 2, "f32"),
        ((20, 80, 4099), 2, "i32"),
    ],
)
def test_a_sweep_asks_for_each_line_of_a_large_sum_once(shape, axis, element):
    kinds = f"memref<?x?x?x{element}>", f"memref<?x?x{element}>"
    kernel = ext.jit(
        f"""func.func @kernel(%a: {kinds[0]}, %out: {kinds[1]}) {{
          linalg.reduce {{arith.add{element[0]}}} ins(%a : {kinds[0]}) outs(%out : {kinds[1]}) dimensions = [{axis}]
          return
        }}"""
    ).kernel
    a = np.resize(np.arange(97, dtype=DTYPES[element]), shape)
    with planner_for(vector_bytes=32):
        kernel(a, out := np.zeros(np.delete(shape, axis), a.dtype))
    np.testing.assert_array_equal(out, a.sum(axis))
    (sweep,) = plans_of(kernel)[0].schedules[0].prefetch.values()
    chunk, asked = prefetching._PATHS * prefetching._PATH_BYTES, []
    for progress in range(5 * chunk, 7 * chunk, 64 * sweep.lines):
        start, lines = sweep.targets(progress)
        asked += (start + line for line in lines)
    missed = set(range(6 * chunk, 8 * chunk, 64)) ^ set(asked)
    assert len(set(asked)) == len(asked) and len(missed) < len(asked) / 50


@settings(max_examples=20)
@given(shapes((2, 2), 900), st.sampled_from([4, 8, 20, 32, 64]), MACHINES)
def test_rows_that_change_places(shape, length, machine):
    shape = (*shape, length)
    views = [
        (shape, 0, (length, shape[0] * length, 1)),
        (shape, 60_000, (shape[1] * length, length, 1)),
    ]
    check_against_written(copy_text(3, "i32"), "i4", (views, 120_000), machine)
