"""An argmax and its kin give the bits of the written loop, with ties, NaNs and signed zeros."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    as_written,
    checked_tile,
    eager_planner,
    plans_of,
)

import xdsl_memref_ext as ext

SIGNS = {"f": "ou", "i": "su"}


def search_text(element, update, is_carried):
    """It searches each plane of `%a`. `update` makes `%b1` and `%k1` from `%v`, `%n`, `%b`, `%k`."""
    term = f"""%v = memref.load %a[%i, %p, %j] : !a
      %at = affine.apply affine_map<(p, j) -> (p * 100000 + j)>(%p, %j)
      %n = arith.index_cast %at : index to i64
      {update}"""
    load = "%b{0} = memref.load %best[%i] : !b\n%k{0} = memref.load %place[%i] : !k"
    store = "memref.store %b{0}, %best[%i] : !b\nmemref.store %k{0}, %place[%i] : !k"
    loops = f"""scf.for %p = %c0 to %h step %c1 {{ scf.for %j = %c0 to %w step %c1 {{
      {load.format("")} {term} {store.format(1)} }} }}"""
    if is_carried:
        kinds = f"{element}, i64"
        loops = f"""{load.format(0)}
        %b3, %k3 = scf.for %p = %c0 to %h step %c1 iter_args(%b4 = %b0, %k4 = %k0) -> ({kinds}) {{
          %b2, %k2 = scf.for %j = %c0 to %w step %c1 iter_args(%b = %b4, %k = %k4) -> ({kinds}) {{
            {term}
            scf.yield %b1, %k1 : {kinds}
          }}
          scf.yield %b2, %k2 : {kinds}
        }}
        {store.format(3)}"""
    return f"""!a = memref<?x?x?x{element}, strided<[?, ?, ?], offset: ?>>
    !b = memref<?x{element}>
    !k = memref<?xi64>
    func.func @kernel(%a: !a, %best: !b, %place: !k) {{
      {"".join(f"%c{k} = arith.constant {k} : index{chr(10)}" for k in range(3))}
      {"".join(f"%{n} = memref.dim %a, %c{k} : !a{chr(10)}" for k, n in enumerate("mhw"))}
      scf.for %i = %c0 to %m step %c1 {{ {loops} }}
      return
    }}"""


def update_text(element, predicate, compared="%v, %b", keeps_first=False, extreme=None):
    def select(result, taken, kept, kind):
        sides = (kept, taken) if keeps_first else (taken, kept)
        return f"{result} = arith.select %c, {sides[0]}, {sides[1]} : {kind}"

    best = f"%b1 = arith.{extreme} %b, %v : {element}"
    return f"""%c = arith.cmp{element[0]} {predicate}, {compared} : {element}
      {best if extreme else select("%b1", "%v", "%b", element)}
      {select("%k1", "%n", "%k", "i64")}"""


def searched_tile(text, a, first, machine):
    results = [[first.copy(), np.full(len(a), -1)] for _ in range(2)]
    as_written(text)(a, *results[0])
    with eager_planner(**machine):
        (kernel := ext.jit(text).kernel)(a, *results[1])
    assert [x.tobytes() for x in results[1]] == [x.tobytes() for x in results[0]]
    return plans_of(kernel)[0].schedules[0].tile


@st.composite
def terms(draw, element):
    """Few values, so that there are ties. One of them is in most places."""
    dtype, random = np.dtype(DTYPES[element]), np.random.default_rng(draw(st.integers(0, 999)))
    if dtype.kind == "f":
        pool = [np.nan, -np.inf, np.inf, 0.0, -0.0, 1.5, -2.5]
    else:
        pool = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0, -1, 5]
    values = np.array(draw(st.lists(st.sampled_from(pool), min_size=2, max_size=4)), dtype)
    length = draw(st.sampled_from([128, 129, 255, 700, 8161, 33_000]))
    shape = (draw(st.sampled_from([1, 6, 20])), draw(st.sampled_from([1, 2])), 2 * length)
    rare = random.random(shape) < draw(st.sampled_from([0.5, 1, 4, 50])) / length
    a = values[random.integers(0, len(values), shape) * rare]
    step = draw(st.sampled_from([1, 1, -1, 2]))
    return a[..., ::step][..., :length], random.choice(np.array(pool, dtype), len(a))


@settings(max_examples=100)
@given(st.data(), REAL_ELEMENTS, MACHINES, st.booleans(), st.booleans())
def test_any_comparison_with_the_best_so_far(data, element, machine, is_carried, keeps_first):
    def pick(*choices):
        return data.draw(st.sampled_from(choices))

    predicate = pick(*SIGNS[element[0]]) + pick("gt", "ge", "lt", "le")
    extreme = pick("max", "min") + (pick("si", "ui") if element[0] == "i" else "imumf")
    update = update_text(
        element, predicate, pick("%v, %b", "%b, %v"), keeps_first, pick(None, extreme)
    )
    searched_tile(search_text(element, update, is_carried), *data.draw(terms(element)), machine)


@pytest.mark.parametrize("is_carried", [True, False])
@pytest.mark.parametrize(
    ("element", "predicate", "extreme"),
    [("f32", "ogt", None), ("f64", "ogt", "maximumf"), ("i8", "sgt", None)],
)
def test_an_argmax_goes_along_long_rows(element, predicate, extreme, is_carried):
    text = search_text(element, update_text(element, predicate, extreme=extreme), is_carried)
    a = np.random.default_rng(0).normal(0, 25, (20, 1, 1000)).astype(DTYPES[element])
    assert searched_tile(text, a, np.full(20, -100, a.dtype), {}).row_work


def test_a_payload_that_counts_the_improvements_needs_every_term():
    counting = "%one = arith.constant 1 : i64\n%more = arith.addi %k, %one : i64\n"
    update = counting + update_text("i32", "sgt").replace("%n", "%more")
    a = np.arange(3000, dtype="i4").reshape(3, 1, 1000)
    assert not searched_tile(search_text("i32", update, True), a, np.zeros(3, "i4"), {}).row_work


@pytest.mark.parametrize(
    ("widen", "predicate", "first"), [("extui", "slt", 999), ("extsi", "sgt", -999)]
)
def test_bytes_that_are_widened_and_then_narrowed(widen, predicate, first):
    text = f"""func.func @kernel(%a: memref<?x256xi8>, %place: memref<?xi64>) {{
      %c0 = arith.constant 0 : index
      %none = arith.constant -1 : i64
      %first = arith.constant {first} : i32
      %m = memref.dim %a, %c0 : memref<?x256xi8>
      affine.for %i = 0 to %m {{
        %b2, %k2 = affine.for %j = 0 to 256 iter_args(%b = %first, %k = %none) -> (i32, i64) {{
          %byte = affine.load %a[%i, %j] : memref<?x256xi8>
          %v = arith.{widen} %byte : i8 to i32
          %n = arith.index_cast %j : index to i64
          {update_text("i32", predicate)}
          affine.yield %b1, %k1 : i32, i64
        }}
        affine.store %k2, %place[%i] : memref<?xi64>
      }}
      return
    }}"""
    a = np.random.default_rng(0).integers(-120, -5, (20, 256), "i1")
    tile = checked_tile(text, a, place := np.zeros(20, "i8"))
    assert tile.row_work and tile.nest.search.size == 2
    assert (place == (a.argmin(1) if predicate == "slt" else a.argmax(1))).all()
