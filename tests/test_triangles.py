"""Nests with a bound that moves with an outer loop give the same bits as the written loops."""

from functools import reduce

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    arithmetic,
    buffer_of,
    check_against_written,
    eager_planner,
    fenced,
    loops,
    placements,
    plans_of,
    strided,
)

import xdsl_memref_ext as ext

SIDES = st.sampled_from([7, 16, 17, 40, 67, 130])
BOUNDS = [
    ("0", "i"),
    ("0", "i + 1"),
    ("0", "i + 2"),
    ("2", "i - 3"),
    ("i", "n"),
    ("i + 1", "n"),
    ("i + 4", "n - 1"),
    ("0", "n - i"),
    ("n - 1 - i", "n"),
]


def triangle(kind, bounds, body, margin=0):
    lower, upper = (f"affine_map<(i)[n] -> ({bound})>(%i)[%n]" for bound in bounds)
    return f"""!m = {kind}
    func.func @kernel(%a: !m, %b: !m) {{
      %c0 = arith.constant 0 : index
      %size = memref.dim %a, %c0 : !m
      %n = affine.apply affine_map<()[n] -> (n - {margin})>()[%size]
      affine.for %i = 0 to %n {{ affine.for %j = {lower} to {upper} {{ {body} }} }}
      return
    }}"""


@settings(max_examples=60)
@given(st.data(), SIDES, st.sampled_from(BOUNDS), REAL_ELEMENTS, MACHINES)
def test_updates(data, side, bounds, element, machine):
    def place(names):
        indices = ["%i, %j", "%j, %i"] * 4 + ["%j + 1, %i", "%i + 1, %j + 1", "%i, 0"]
        return f"%{data.draw(st.sampled_from(names))}[{data.draw(st.sampled_from(indices))}] : !m"

    body = f"""%x = affine.load {place("aab")}
    %y = affine.load {place("ab")}
    {arithmetic(data.draw, element, ["%x", "%y"], ["%i", "%j"])}
    affine.store %r, {place("b")}
    {f"affine.store %x, {place('b')}" * data.draw(st.booleans())}"""
    text = triangle(strided(2, element), bounds, body, margin=2)
    placement = data.draw(placements([(side + 2, side + 2)] * 2))
    check_against_written(text, DTYPES[element], placement, machine)


@settings(max_examples=15)
@given(st.data(), SIDES, st.sampled_from(BOUNDS), REAL_ELEMENTS, MACHINES)
def test_a_sum_for_each_element(data, side, bounds, element, machine):
    body = f"""%first = affine.load %b[%i, %j] : !m
    %total = affine.for %k = 0 to %n iter_args(%sum = %first) -> {element} {{
      %x = affine.load %a[%i, %k] : !m
      %y = affine.load %a[{data.draw(st.sampled_from(["%j, %k", "%k, %j"]))}] : !m
      {arithmetic(data.draw, element, ["%x", "%y", "%sum"], [])}
      affine.yield %r : {element}
    }}
    affine.store %total, %b[%i, %j] : !m"""
    text = triangle(strided(2, element), bounds, body, margin=2)
    placement = data.draw(placements([(side + 2, side + 2)] * 2))
    check_against_written(text, DTYPES[element], placement, machine)


@pytest.mark.parametrize("bounds", [("0", "i"), ("0", "i + 1"), ("i", "n"), ("i + 1", "n")])
@pytest.mark.parametrize(("element", "threads"), [("i8", 1), ("f32", 3), ("complex<f64>", 1)])
def test_a_transposition_in_place_takes_tiles(bounds, element, threads):
    body = """%x = affine.load %a[%i, %j] : !m
    %y = affine.load %a[%j, %i] : !m
    affine.store %x, %a[%j, %i] : !m
    affine.store %y, %a[%i, %j] : !m"""
    a = buffer_of(250 * 250, DTYPES[element]).reshape(250, 250)
    expected = a.T.copy()
    with eager_planner(threads=threads):
        (kernel := ext.jit(triangle(f"memref<?x?x{element}>", bounds, body)).kernel)(a, a[:0])
    np.testing.assert_array_equal(a, expected)
    (plan,) = plans_of(kernel)
    assert plan.threads == threads and plan.schedules[0].tile.nest.limit


def test_a_triangle_without_a_transposition_leaves_the_plans_to_its_rows():
    body = "%x = affine.load %a[%i, %j] : !m\naffine.store %x, %b[%i, %j] : !m"
    a, b = np.ones((2, 99, 99), "f4") * np.float32([[[1]], [[0]]])
    with eager_planner():
        (kernel := ext.jit(triangle("memref<?x?xf32>", ("0", "i"), body)).kernel)(a, b)
    np.testing.assert_array_equal(b, np.tril(a, -1))
    whole, *rows = plans_of(kernel)
    assert not whole.schedules and rows and all(plan.schedules for plan in rows)


def test_an_empty_sum_still_stores_its_first_value():
    text = """func.func @kernel(%a: memref<?x?x?xf32>, %out: memref<?x?xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %one = arith.constant 1.0 : f32
      %batches = memref.dim %a, %c0 : memref<?x?x?xf32>
      %n = memref.dim %a, %c1 : memref<?x?x?xf32>
      scf.for %b = %c0 to %batches step %c1 { scf.for %i = %c0 to %n step %c1 {
        %total = scf.for %j = %c0 to %i step %c1 iter_args(%sum = %one) -> f32 {
          %x = memref.load %a[%b, %i, %j] : memref<?x?x?xf32>
          %next = arith.addf %sum, %x : f32
          scf.yield %next : f32
        }
        memref.store %total, %out[%b, %i] : memref<?x?xf32>
      } }
      return
    }"""
    with eager_planner():
        ext.jit(text).kernel(np.ones((99, 2, 2), "f4"), out := np.zeros((99, 2), "f4"))
    np.testing.assert_array_equal(out, [[1, 2]] * 99)


def row_sums(kind, element, bounds, place, is_carried):
    """Adds each row of a triangle of `%a` to the first column of `%b`."""
    lower, upper = (f"affine_map<(i)[n] -> ({bound})>(%i)[%n]" for bound in bounds)
    load, store = "= affine.load %b[%i, 0] : !m", "affine.store {}, %b[%i, 0] : !m"
    term = f"%x = affine.load {place} : !m\n%r = arith.subf %x, %sum : {element}"
    body = f"affine.for %j = {lower} to {upper} {{ %sum {load}\n{term}\n{store.format('%r')} }}"
    if is_carried:
        body = f"""%first {load}
        %total = affine.for %j = {lower} to {upper} iter_args(%sum = %first) -> {element} {{
          {term}
          affine.yield %r : {element}
        }}
        {store.format("%total")}"""
    text = loops({"b": kind, "a": kind}, "i", body, margin=2)
    size = "%n = affine.apply affine_map<()[n] -> (n - 2)>()[%n0]\n"
    return text.replace("affine.for %i", size + "affine.for %i")


@settings(max_examples=40)
@given(st.data(), SIDES, st.sampled_from(BOUNDS), st.sampled_from(["f32", "f64"]), MACHINES)
def test_sums_of_uneven_length(data, side, bounds, element, machine):
    place = data.draw(st.sampled_from(["%a[%i, %j]", "%a[%j, %i]"] * 3 + ["%b[%j, 0]"]))
    text = row_sums(strided(2, element), element, bounds, place, data.draw(st.booleans()))
    placement = data.draw(placements([(side + 2, side + 2)] * 2))
    check_against_written(text, DTYPES[element], placement, machine)


@pytest.mark.parametrize("is_carried", [True, False])
def test_uneven_sums_take_vectors_and_ignore_the_other_triangle(is_carried):
    a = np.where(np.tri(99, dtype=bool), buffer_of(99 * 99, "f4").reshape(99, 99), np.nan)
    text = row_sums("memref<?x?xf32>", "f32", ("0", "i + 1"), "%a[%i, %j]", is_carried)
    with eager_planner():
        (kernel := ext.jit(text).kernel)(b := np.zeros((99, 1), "f4"), a)
    wanted = [reduce(lambda total, x: x - total, a[i, : i + 1], 0) for i in range(97)]
    np.testing.assert_array_equal(b[:97, 0], wanted)
    assert plans_of(kernel)[0].schedules[0].tile.width > 1


@pytest.mark.parametrize("checks", [True, False])
def test_a_sum_that_only_its_bounds_keep_in_its_array(checks):
    a = fenced(np.ones(99 * 99, "f4"), at_end=False).reshape(99, 99)
    text = row_sums("memref<?x?xf32>", "f32", ("0", "i + 1"), "%a[%i - %j, 0]", True)
    with eager_planner():
        ext.jit(text, checks=checks).kernel(b := np.zeros((99, 1), "f4"), a)
    np.testing.assert_array_equal(b[:97, 0], np.arange(1, 98) % 2)
