"""Nests with loads and stores under a condition give the bits of the written loops."""

import mmap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    arithmetic,
    check_against_written,
    checked_tile,
    eager_planner,
    fenced,
    loops,
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext
from xdsl_memref_ext.layout.loops.tiles import RowWork


def is_larger(element, name, left, right):
    predicate = "cmpf ogt" if element[0] == "f" else "cmpi sgt"
    return f"{name} = arith.{predicate}, {left}, {right} : {element}"


@st.composite
def statements(draw, element, known, depth=0):
    """Loads, stores and branches. `known` are the names that are in scope."""
    lines, known = [], list(known)
    places = st.sampled_from(["%i, %j"] * 8 + ["%i, %j + 1", "%i, 0", "0, %j"])
    for _ in range(draw(st.integers(1, 2))):
        name = f"%v{len(known)}"
        kind = draw(st.sampled_from(["load", "store", *["if"] * 2 * (depth < 2)]))
        if kind == "load":
            lines.append(
                f"{name} = affine.load %{draw(st.sampled_from('abc'))}[{draw(places)}] : !m"
            )
            known.append(name)
        elif kind == "if":
            test = is_larger(element, f"{name}_is", *draw(st.permutations(known))[:2])
            known.append(known[0])
            sides = (
                draw(statements(element, known, depth + 1)) for _ in range(draw(st.integers(1, 2)))
            )
            lines.append(f"{test}\nscf.if {name}_is {{ {'} else {'.join(sides)} }}")
        else:
            steps = arithmetic(draw, element, known[-2:], []).replace("%t", f"{name}_t")
            target = f"%{draw(st.sampled_from('ccb'))}[{draw(places)}]"
            lines.append(f"{steps.replace('%r', name)}\naffine.store {name}, {target} : !m")
            known.append(name)
    return "\n".join(lines)


@settings(max_examples=80)
@given(st.data(), shapes((2, 2), 6000), REAL_ELEMENTS, MACHINES)
def test_random_branches(data, shape, element, machine):
    place = data.draw(st.sampled_from(["%i, %j"] * 4 + ["%i, 0", "0, %j", "%i, %j + 1"]))
    body = f"""%x = affine.load %a[%i, %j] : !m
    %y = affine.load %{data.draw(st.sampled_from("bbc"))}[%i, %j] : !m
    {is_larger(element, "%is", "%x", "%y")}
    scf.if %is {{
      affine.store %x, %c[{place}] : !m
      {data.draw(statements(element, ["%x", "%y"], 1))}
    }}
    {data.draw(st.just("") | statements(element, ["%x", "%y"]))}"""
    text = loops(dict.fromkeys("abc", strided(2, element)), "ij", body, margin=1)
    placement = data.draw(placements([(shape[0] + 1, shape[1] + 1)] * 3))
    check_against_written(text, DTYPES[element], placement, machine)


def masked_copy(element, source="%i, %j"):
    body = f"""%m = affine.load %mask[%i, %j] : !mask
    scf.if %m {{
      %x = affine.load %a[{source}] : !a
      affine.store %x, %out[%i, %j] : !out
    }}"""
    kind = strided(2, element)
    return loops({"mask": strided(2, "i1"), "a": kind, "out": kind}, "ij", body)


@pytest.mark.parametrize("vector_bytes", [16, 32, 64])
@pytest.mark.parametrize(
    ("element", "step"), [("i8", 1), ("i16", 2), ("f32", 1), ("complex<f64>", 1)]
)
def test_elements_without_a_store_are_not_written(tmp_path, element, step, vector_bytes):
    """A private mapping of a file follows the file only in the pages that nothing has written."""
    (path := tmp_path / "pages").write_bytes(bytes(3 * mmap.PAGESIZE))
    with path.open("r+b", buffering=0) as file:
        pages = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), DTYPES[element])
        length = len(pages) // 3
        is_set = np.arange(len(pages)) // length != 1
        mask, out = (whole[None, 3::step] for whole in (is_set, pages))
        with eager_planner(vector_bytes):
            (kernel := ext.jit(masked_copy(element)).kernel)(mask, np.ones_like(out), out)
        assert plans_of(kernel)[0].schedules[0].tile.width > 1 or element == "complex<f64>"
        np.testing.assert_array_equal(out, mask)
        file.write(b"\x07" * 3 * mmap.PAGESIZE)
    assert set(pages[length : 2 * length].tobytes()) == {7}


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("distance", ["1", "1099511627776", "%i * 4611686018427387904"])
def test_a_load_that_only_its_condition_keeps_in_bounds_is_not_made(checks, distance):
    mask, (a, out) = np.zeros((5, 400), bool), np.ones((2, 5, 400), "f4")
    with eager_planner():
        kernel = ext.jit(masked_copy("f32", f"%i, %j + {distance}"), checks=checks).kernel
        kernel(mask, a + 1, out)
    assert (out == 1).all()
    assert all(plan.schedules[0].tile.nest.points == 400 for plan in plans_of(kernel))
    assert len(plans_of(kernel)) <= ("%i" in distance)


def test_a_check_under_a_condition_fails_only_where_that_holds():
    mask, (a, out) = np.ones((3, 400), bool), np.zeros((2, 3, 400), "f4")
    mask[:2, -1] = False
    with eager_planner(), pytest.raises(ext.RuntimeCheckError, match="index 400"):
        ext.jit(masked_copy("f32", "%i, %j + 1")).kernel(mask, a + 1, out)
    assert out.sum() == 3 * 399


def test_stores_on_both_sides_need_no_care():
    body = """%x = affine.load %a[%i, %j] : !a
    %y = affine.load %a[%j, %i] : !a
    %is = arith.cmpf olt, %x, %y : f32
    scf.if %is { affine.store %x, %out[%i, %j] : !out } else { affine.store %y, %out[%i, %j] : !out }"""
    a, out = np.random.default_rng(0).normal(size=(2, 70, 70)).astype("f4")
    tile = checked_tile(loops(dict.fromkeys(["a", "out"], "memref<?x?xf32>"), "ij", body), a, out)
    np.testing.assert_array_equal(out, np.minimum(a, a.T))
    assert tile.width > 1 and not tile.nest.is_sparing


@pytest.mark.parametrize("shape", [(9, 2001), (2001, 9), (70, 70)])
@pytest.mark.parametrize("vector_bytes", [16, 64])
def test_a_count_under_a_condition_is_a_fold(shape, vector_bytes):
    body = """%x = affine.load %a[%i, %j] : !a
    %zero = arith.constant 0 : i32
    %is = arith.cmpi sgt, %x, %zero : i32
    scf.if %is {
      %old = affine.load %out[%i] : !out
      %new = arith.addi %old, %x : i32
      affine.store %new, %out[%i] : !out
    }"""
    a, out = np.random.default_rng(0).integers(-9, 9, shape, "i4"), np.ones(shape[0], "i4")
    text = loops({"a": "memref<?x?xi32>", "out": "memref<?xi32>"}, "ij", body)
    assert checked_tile(text, a, out, vector_bytes=vector_bytes).nest.folds
    np.testing.assert_array_equal(out, 1 + a.sum(1, where=a > 0))


@pytest.mark.parametrize(("shape", "work"), [((9, 2001), RowWork.SEARCH), ((2001, 9), None)])
def test_an_argmax_that_stores_only_where_it_improves(shape, work):
    body = """%x = affine.load %a[%i, %j] : !a
    %top = affine.load %best[%i] : !best
    %is = arith.cmpf ogt, %x, %top : f32
    scf.if %is {
      affine.store %x, %best[%i] : !best
      affine.store %j, %place[%i] : !place
    }"""
    kinds = {"a": "memref<?x?xf32>", "best": "memref<?xf32>", "place": "memref<?xindex>"}
    a = np.random.default_rng(0).integers(0, 500, shape).astype("f4")
    best, place = np.full(len(a), 480, "f4"), np.full(len(a), -1)
    with eager_planner(32):
        (kernel := ext.jit(loops(kinds, "ij", body)).kernel)(a, best, place)
    np.testing.assert_array_equal(place, np.where(a.max(1) > 480, a.argmax(1), -1))
    assert plans_of(kernel)[0].schedules[0].tile.row_work is work


def test_a_rare_call_of_the_c_library_stays_under_its_condition():
    text = masked_copy("f64").replace("affine.store %x", "%y = math.exp %x : f64\naffine.store %y")
    assert "no plan: it calls the C library under a condition" in str(ext.explain(text))


@pytest.mark.parametrize("checks", [True, False])
def test_a_cast_that_never_runs_promises_nothing(checks):
    body = """%m = affine.load %mask[%i] : !mask
    scf.if %m {
      %long = memref.cast %a : !a to memref<9000xf32>
      %x = affine.load %long[%i] : memref<9000xf32>
      affine.store %x, %out[%i] : !out
    }"""
    kinds = {"mask": "memref<9000xi1>", "a": "memref<*xf32>", "out": "memref<9000xf32>"}
    a, out = fenced(np.ones(4, "f4"), at_end=True), np.zeros(9000, "f4")
    with eager_planner():
        ext.jit(loops(kinds, "i", body), checks=checks).kernel(np.zeros(9000, bool), a, out)
    assert not out.any()


def test_a_freed_buffer_is_touched_only_where_the_condition_holds():
    text = masked_copy("f32").replace("%a[%i, %j] : !a", "%freed[%i, %j] : memref<?x?xf32>")
    freeing = (
        "%freed = memref.alloc(%n0, %n1) : memref<?x?xf32>\nmemref.dealloc %freed : memref<?x?xf32>"
    )
    kernel = ext.jit(text.replace("affine.for %i", freeing + "\naffine.for %i")).kernel
    mask, out = np.zeros((3000, 3000), bool), np.zeros((3000, 3000), "f4")
    kernel(mask, out, out)
    mask[-1, -1] = True
    with pytest.raises(ext.RuntimeCheckError, match="freed"):
        kernel(mask, out, out)
