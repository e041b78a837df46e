"""Plans that use scratch memory: staged transpositions, overlapping copies and loops of nests."""

import re
import subprocess
import sys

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
    loops,
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext
from xdsl_memref_ext.transforms.optimize_loops import OptimizeLoopsPass


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("shape", [(4096, 4096), (4096, 300), (300, 4096)])
def test_bytes_in_rows_a_page_apart_are_transposed_in_blocks(shape, threads, monkeypatch):
    monkeypatch.setattr("xdsl_memref_ext.backend.machine._x86_vector_bytes", lambda _: 32)
    a = buffer_of(shape[0] * shape[1] + 5, "i1")[5:].reshape(shape)
    out = np.zeros(shape[::-1], "i1")
    (kernel := ext.jit(copy_text(2, "i8"), threads=threads).kernel)(a.T, out)
    np.testing.assert_array_equal(out, a.T)
    ((made,),) = (plan.schedules for plan in plans_of(kernel))
    assert len(made.stages) == 1 + shape.count(4096)


@settings(max_examples=25)
@given(st.data(), shapes((2, 4)), st.sampled_from(sorted(DTYPES)), MACHINES)
def test_staged_permutation(data, shape, element, machine):
    order = data.draw(st.permutations(range(len(shape))).filter(lambda o: o[-1] != len(shape) - 1))
    steps = tuple(slice(None, None, data.draw(st.sampled_from([1, 1, -1, 2]))) for _ in shape)
    a = buffer_of(np.prod(shape), DTYPES[element]).reshape(shape)[steps].transpose(order)
    whole = np.zeros(a.size + 2, a.dtype)
    with eager_planner(**machine | {"block_bytes": machine["block_bytes"] or 1024}):
        ext.jit(copy_text(len(shape), element)).kernel(a, whole[1:-1].reshape(a.shape))
    np.testing.assert_array_equal(whole, [0, *a.ravel(), 0])


def ahead_of_time(text):
    module = ext.parse(text)
    OptimizeLoopsPass().apply(ext.make_context(), module)
    assert ("call @malloc" in str(module)) == ("@malloc" not in text)
    return ext.jit(str(module)).kernel


@pytest.mark.parametrize(
    "declarations", ["", "func.func private @malloc(i64) -> i64\nfunc.func @free() { return }"]
)
def test_staging_ahead_of_time(declarations):
    turned = "memref<64x4096xi8, strided<[1, 64]>>"
    kernel = ahead_of_time(f"""{declarations}
    func.func @kernel(%a: {turned}, %b: memref<64x4096xi8>) {{
      memref.copy %a, %b : {turned} to memref<64x4096xi8>
      return
    }}""")
    a, out = buffer_of(64 * 4096, "i1").reshape(4096, 64).T, np.zeros((64, 4096), "i1")
    kernel(a, out)
    np.testing.assert_array_equal(out, a)


def test_transpose_in_place_is_two_planned_copies():
    a = buffer_of(300 * 300, "f4").reshape(300, 300)
    expected = a.T.copy()
    (kernel := ext.jit(copy_text(2, "f32")).kernel)(a.T, a)
    np.testing.assert_array_equal(a, expected)
    assert [len(plan.schedules) for plan in plans_of(kernel)] == [2]


def test_no_memory_for_scratch_is_an_error_and_changes_nothing():
    script = f"""
import resource, numpy as np, xdsl_memref_ext as ext
kernel = ext.jit({copy_text(2, "f32")!r}).kernel
a = np.arange(5000 * 5000, dtype="i4").view("f4").reshape(5000, 5000)
kernel(a.T, a), kernel(a.T, a), kernel(a[:3, :3].T, a[:3, :3]), kernel(a[:3, :3].T, a[:3, :3])
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (30 << 20),) * 2)
try:
    kernel(a.T, a)
except ext.RuntimeCheckError as error:
    print(error, a.view("i4")[0, 1])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "memory" in done.stdout and done.stdout.endswith(" 1\n"), done.stderr


def part(draw, number, element, known):
    """One piece of a loop over `%i`. It may use the `known` values, and adds its own to them."""
    kind, row = strided(2, element), strided(1, element)
    source = draw(st.sampled_from(["%a", "%a", "%b"]))
    line = draw(st.sampled_from(["%i"] * 7 + ["%i + 1", "0"]))
    earlier = draw(st.lists(st.sampled_from(known), max_size=2)) if known else []
    load = f"%x = affine.load {source}[{line}, %j] : {kind}"
    form = draw(st.sampled_from(["sum", "sum", "map", "map", "scalar", "copy"]))
    if form == "sum":
        start = draw(st.sampled_from(["%zero", *known]))
        known.append(f"%v{number}")
        return f"""%v{number} = affine.for %j = 0 to %n iter_args(%sum = {start}) -> {element} {{
            {load}
            {arithmetic(draw, element, ["%x", *earlier, "%sum"], ["%i", "%j"])}
            affine.yield %r : {element}
          }}"""
    if form == "map":
        return f"""affine.for %j = 0 to %n {{
            {load}
            {arithmetic(draw, element, ["%x", *earlier], ["%i", "%j"])}
            affine.store %r, %b[%i, %j] : {kind}
          }}"""
    if form == "copy":
        return f"""%from{number} = memref.subview %a[%i, 0] [1, %n] [1, 1] : {kind} to {row}
          %to{number} = memref.subview %b[%i, 0] [1, %n] [1, 1] : {kind} to {row}
          memref.copy %from{number}, %to{number} : {row} to {row}"""
    known.append(f"%r_{number}")
    lines = f"""%x = affine.load {source}[{line}, 0] : {kind}
        {arithmetic(draw, element, ["%x", *earlier], ["%i"])}
        {f"affine.store %r, %b[%i, 0] : {kind}" if draw(st.booleans()) else ""}"""
    return re.sub(r"%(x|r|t\d|real|number)\b", rf"%\1_{number}", lines)


@settings(max_examples=40)
@given(st.data(), shapes((2, 2), 12_000), REAL_ELEMENTS, MACHINES, st.integers(1, 3))
def test_loop_that_holds_several_nests(data, shape, element, machine, count):
    kind, known = strided(2, element), []
    parts = [part(data.draw, number, element, known) for number in range(count)]
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant {"0.0" if element[0] == "f" else "0"} : {element}
      %rows = memref.dim %a, %c0 : {kind}
      %m = arith.subi %rows, %c1 : index
      %n = memref.dim %a, %c1 : {kind}
      affine.for %i = 0 to %m {{
        {chr(10).join(parts)}
        affine.for %j = 0 to %n {{
          %x = affine.load {data.draw(st.sampled_from(["%a", "%b"]))}[%i, %j] : {kind}
          {arithmetic(data.draw, element, ["%x", *known], [])}
          affine.store %r, %b[%i, %j] : {kind}
        }}
      }}
      return
    }}"""
    placement = data.draw(placements([(shape[0] + 1, shape[1])] * 2))
    check_against_written(text, DTYPES[element], placement, machine)


SHARES_OF_ROWS = """!m = memref<?x?xf32>
func.func @kernel(%a: !m, %b: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.dim %a, %c0 : !m
  %n = memref.dim %a, %c1 : !m
  scf.for %i = %c0 to %m step %c1 {
    %total = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %zero) -> f32 {
      %x = memref.load %a[%i, %j] : !m
      %next = arith.addf %sum, %x : f32
      scf.yield %next : f32
    }
    %is_negative = arith.cmpf olt, %total, %zero : f32
    scf.for %j = %c0 to %n step %c1 {
      %x = memref.load %a[%i, %j] : !m
      %share = arith.divf %x, %total : f32
      %r = arith.select %is_negative, %zero, %share : f32
      memref.store %r, %b[%i, %j] : !m
    }
  }
  return
}"""


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("shape", [(333, 100), (9001, 3), (2500, 1000)])
def test_sums_over_rows_are_vectorized_across_a_strip(shape, in_place):
    jitted = ext.jit(SHARES_OF_ROWS, threads=2).kernel
    for kernel in (jitted, ahead_of_time(SHARES_OF_ROWS)):
        a = buffer_of(shape[0] * shape[1], "f4").reshape(shape)
        totals = a.cumsum(axis=1)[:, -1:]
        expected = np.where(totals < 0, 0, a / totals)
        kernel(a, out := a if in_place else np.zeros_like(a))
        np.testing.assert_array_equal(out, expected)
    (plan,) = plans_of(jitted)
    assert plan.strips and not any(made.is_scalar for made in plan.schedules)
    assert plan.threads == (2 if a.nbytes > 8 << 20 else 1)


def test_strips_of_an_output_whose_rows_go_backwards():
    text = SHARES_OF_ROWS.replace("memref<?x?xf32>", strided(2, "f32"))
    views = [((300, 40), 0, (40, 1)), ((300, 40), 23_960, (-40, 1))]
    plan, *_ = check_against_written(text, "f4", (views, 24_000), {"block_bytes": 512})
    assert plan.strips.height < 100


def test_sum_that_starts_from_the_sum_before_it():
    second = SHARES_OF_ROWS[SHARES_OF_ROWS.index("%total =") : SHARES_OF_ROWS.index("%is_negative")]
    first = second.replace("%total", "%once")
    text = SHARES_OF_ROWS.replace(second, first + second.replace("%zero", "%once"))
    views = [((50, 40), start, (40, 1)) for start in (0, 2000)]
    plan, *_ = check_against_written(text, "f4", (views, 4000), {})
    assert len(plan.schedules) == 3


def test_crowded_stores_are_staged_even_if_the_tile_takes_whole_axes():
    a = buffer_of(1 << 17, "i1").reshape(2, 16, 32, 2, 8, 8).transpose(5, 4, 2, 0, 3, 1)
    with eager_planner(64):
        (kernel := ext.jit(copy_text(6, "i8")).kernel)(a, out := np.zeros(a.shape, "i1"))
    np.testing.assert_array_equal(out, a)
    assert plans_of(kernel)[0].schedules[0].stages


def test_an_input_is_staged_if_its_lines_would_be_lost_between_tiles():
    source = buffer_of(32 * 256, "c16").reshape(32, 16, 16).transpose(2, 1, 0)
    with eager_planner(vector_bytes=32):
        kernel = ext.jit(copy_text(3, "complex<f64>")).kernel
        kernel(source, out := np.zeros(source.shape, "c16"))
    np.testing.assert_array_equal(out, source)
    (schedule,) = plans_of(kernel)[0].schedules
    assert schedule.stages and schedule.scratch_bytes <= 32 << 10


def normal_equations(kind, element, add, multiply):
    """Adds `a.T @ (a @ x)` to the first row of `%out`, with `x` the first row of `%x`."""
    body = f"""%c1 = arith.constant 1 : index
    %w = memref.dim %a, %c1 : !m
    %first = affine.load %a[%i, 0] : !m
    %dot = scf.for %j = %axis0 to %w step %c1 iter_args(%sum = %first) -> {element} {{
      %l = memref.load %a[%i, %j] : !m
      %r = memref.load %x[%axis0, %j] : !m
      %product = arith.{multiply} %l, %r : {element}
      %next = arith.{add} %sum, %product : {element}
      scf.yield %next : {element}
    }}
    scf.for %j = %axis0 to %w step %c1 {{
      %l = memref.load %a[%i, %j] : !m
      %old = memref.load %out[%axis0, %j] : !m
      %product = arith.{multiply} %l, %dot : {element}
      %new = arith.{add} %old, %product : {element}
      memref.store %new, %out[%axis0, %j] : !m
    }}"""
    return loops(dict.fromkeys(["a", "x", "out"], kind), "i", body)


@settings(max_examples=20)
@given(st.data(), shapes((2, 2)), REAL_ELEMENTS, MACHINES)
def test_a_later_nest_sums_over_the_strips(data, shape, element, machine):
    ops = ("addf", "mulf") if element[0] == "f" else ("addi", "muli")
    text = normal_equations(strided(2, element), element, *ops)
    check_against_written(text, DTYPES[element], data.draw(placements([shape] * 3)), machine)


def test_a_sum_over_the_strips_has_one_thread():
    a, x, out = np.split(buffer_of(302 * 200, "f4").reshape(302, 200), [300, 301])
    text = normal_equations("memref<?x?xf32>", "f32", "addf", "mulf")
    as_written(text)(a, x, wanted := out.copy())
    with eager_planner(threads=3):
        (kernel := ext.jit(text).kernel)(a, x, out)
    np.testing.assert_array_equal(out, wanted)
    (plan,) = plans_of(kernel)
    assert plan.strips and plan.threads == 1
