"""Running values along rows: folds that may be regrouped, and scans that may not."""

from itertools import product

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
    checked_tile,
    placements,
    strided,
)

ROWS, COLUMNS = st.sampled_from([3, 4, 7, 18, 41]), st.sampled_from([5, 16, 17, 33, 64, 100, 257])
INTEGER_FOLDS = ["addi", "andi", "ori", "xori", "maxsi", "maxui", "minsi", "minui"]
PREDICATES = ["sgt", "sge", "slt", "sle", "ugt", "uge", "ult", "ule", "eq"]


def kernel_text(a, out, loops):
    return f"""!a = {a}
    !out = {out}
    func.func @kernel(%a: !a, %out: !out) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = memref.dim %a, %c0 : !a
      %n = memref.dim %a, %c1 : !a
      affine.for %i = 0 to %m {{ {loops} }}
      return
    }}"""


def fold(how, name, running, term, kind):
    if how not in PREDICATES:
        return f"{name} = arith.{how} {running}, {term} : {kind}"
    return f"""{name}_test = arith.cmpi {how}, {term}, {running} : {kind}
    {name} = arith.select {name}_test, {running}, {term} : {kind}"""


@settings(max_examples=60)
@given(st.data(), ROWS, COLUMNS, REAL_ELEMENTS, MACHINES, st.booleans(), st.booleans())
def test_two_folds_of_each_row(data, rows, columns, element, machine, is_carried, widens):
    is_float = element[0] == "f"
    kind = "i32" if widens and element in ("i8", "i16") else element
    hows = st.sampled_from(["maximumf", "minimumf"] if is_float else INTEGER_FOLDS + PREDICATES)
    other = data.draw(st.sampled_from(["%i, symbol(%n) - 1 - %j", "0, %j", "%i, 0"]))
    widen = "bitcast" if kind == element else data.draw(st.sampled_from(["extsi", "extui"]))
    first_term, second_term = (data.draw(st.sampled_from(["%x", "%p", "%r", "%s"])) for _ in "12")
    terms = f"""%u = affine.load %a[%i, %j] : !a
      %v = affine.load %a[{other}] : !a
      %x = arith.{widen} %u : {element} to {kind}
      %y = arith.{widen} %v : {element} to {kind}
      %p = arith.mul{element[0]} %x, %y : {kind}
      {arithmetic(data.draw, kind, ["%x", "%s"], ["%i", "%j"])}
      {fold(data.draw(hows), "%f1", "%f", first_term, kind)}
      {fold(data.draw(hows), "%g1", "%g", second_term, kind)}"""
    loads = "%{} = affine.load %out[0, %i] : !out\n%{} = affine.load %out[1, %i] : !out"
    stores = "affine.store %{}, %out[0, %i] : !out\naffine.store %{}, %out[1, %i] : !out"
    loop = f"affine.for %j = 0 to %n {{ {loads.format('f', 'g')} {terms} {stores.format('f1', 'g1')} }}"
    if is_carried:
        loop = f"""{loads.format("f0", "g0")}
        %f2, %g2 = affine.for %j = 0 to %n iter_args(%f = %f0, %g = %g0) -> ({kind}, {kind}) {{
          {terms}
          affine.yield %f1, %g1 : {kind}, {kind}
        }}
        {stores.format("f2", "g2")}"""
    loop = f"%s = affine.load %out[2, %i] : !out\n{loop}"
    text = kernel_text(f"memref<?x?x{element}>", f"memref<3x?x{kind}>", loop)
    a = buffer_of(rows * columns, DTYPES[element]).reshape(rows, columns)
    checked_tile(text, a, buffer_of(3 * rows, DTYPES[kind]).reshape(3, rows), **machine)


@pytest.mark.parametrize("vector_bytes", [16, 32, 64])
@pytest.mark.parametrize(
    ("element", "widen"), [("i8", "extui"), ("i16", "extsi"), ("i16", "extui")]
)
def test_products_at_the_ends_of_their_range_are_added_in_pairs(element, widen, vector_bytes):
    loop = f"""affine.for %j = 0 to %n {{
      %u = affine.load %a[%i, %j] : !a
      %x = arith.{widen} %u : {element} to i32
      %p = arith.muli %x, %x : i32
      %sum = affine.load %out[%i] : !out
      %next = arith.addi %sum, %p : i32
      affine.store %next, %out[%i] : !out
    }}"""
    limits = np.iinfo(DTYPES[element])
    a = np.random.default_rng(0).choice([limits.min, limits.max, -1], (9, 75)).astype(limits.dtype)
    text = kernel_text(f"memref<?x?x{element}>", "memref<?xi32>", loop)
    tile = checked_tile(text, a, np.ones(9, "i4"), vector_bytes=vector_bytes)
    assert tile.row_work and tile.nest.sums_short_products


@pytest.mark.parametrize("vector_bytes", [32, 64])
def test_a_factor_that_stays_along_a_row_changes_between_rows(vector_bytes):
    loop = """affine.for %j = 0 to %n { affine.for %k = 0 to 45 {
      %x = affine.load %a[%i, %j, %k] : !a
      %factor = affine.load %a[%i, %j, 46] : !a
      %p = arith.muli %x, %factor : i32
      %sum = affine.load %out[%i] : !out
      %next = arith.addi %sum, %p : i32
      affine.store %next, %out[%i] : !out
    } }"""
    text = kernel_text("memref<?x?x47xi32>", "memref<?xi32>", loop)
    a = buffer_of(9 * 20 * 47, "i4").reshape(9, 20, 47)
    assert checked_tile(text, a, np.ones(9, "i4"), vector_bytes=vector_bytes).row_work


@pytest.mark.parametrize(("how", "zero"), [("maximumf", -0.0), ("minimumf", 0.0)])
def test_one_nan_or_one_zero_decides_a_row(how, zero):
    loop = f"""affine.for %j = 0 to %n {{
      %x = affine.load %a[%i, %j] : !a
      %so_far = affine.load %out[%i] : !out
      %next = arith.{how} %so_far, %x : f32
      affine.store %next, %out[%i] : !out
    }}"""
    a = np.where(np.eye(37, dtype=bool), [[[np.nan]], [[-zero]]], zero).astype("f4").reshape(74, 37)
    text = kernel_text("memref<?x?xf32>", "memref<?xf32>", loop)
    assert checked_tile(text, a, np.full(74, zero, "f4")).row_work


@settings(max_examples=40)
@given(
    st.data(),
    st.tuples(ROWS, ROWS, COLUMNS),
    REAL_ELEMENTS,
    MACHINES,
    st.sampled_from(["", "i", "j"]),
)
def test_a_fold_over_several_axes(data, shape, element, machine, kept):
    how = data.draw(
        st.sampled_from(["maximumf", "minimumf"] if element[0] == "f" else INTEGER_FOLDS)
    )
    kinds = strided(3, element), strided(len(kept), element)
    text = f"""func.func @kernel(%a: {kinds[0]}, %out: {kinds[1]}) {{
      linalg.reduce {{arith.{how}}} ins(%a : {kinds[0]}) outs(%out : {kinds[1]})
        dimensions = {[axis for axis, name in enumerate("ijk") if name != kept]}
      return
    }}"""
    a = buffer_of(np.prod(shape) * 2, DTYPES[element]).reshape(*shape[:2], -1)[..., : shape[2]]
    out = buffer_of(41, DTYPES[element])[: shape["ij".index(kept)] if kept else 1]
    checked_tile(text, a, out if kept else out.reshape(()), **machine)


@pytest.mark.parametrize("how", ["maximumf", "minimumf"])
@pytest.mark.parametrize("element", ["f32", "f64"])
def test_each_pair_of_special_floats_in_masked_vectors(how, element):
    kind = f"memref<?x{element}>"
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}, %out: {kind}) {{
      linalg.map {{arith.{how}}} ins(%a, %b : {kind}, {kind}) outs(%out : {kind})
      return
    }}"""
    numbers = np.array([0, 1, 2, np.inf, 1e-45], DTYPES[element])
    numbers = np.concatenate([numbers, -numbers])
    nans = np.array([np.nan, -np.nan], numbers.dtype)
    pairs = [*product(numbers, [*numbers, *nans]), *product(nans, numbers)]
    a, b = np.array(pairs).T.copy()
    assert checked_tile(text, a, b, np.zeros_like(a), vector_bytes=64).masks


@settings(max_examples=50)
@given(st.data(), ROWS, COLUMNS, st.sampled_from(["i8", "i16", "i32", "i64"]), MACHINES)
def test_running_sums_of_integers(data, rows, columns, element, machine):
    """The second sum may add up the first, and a result may need the row above or its own."""
    other = data.draw(st.sampled_from(["%i, %j + 1", "%i + 1, %j + 1", "%i + 1, %j", "%i, 0"]))
    loop = f"""%first = affine.load %a[%i, 0] : !a
    %f2, %g2 = affine.for %j = 0 to %n iter_args(%f = %first, %g = %first) -> ({element}, {element}) {{
      %x = affine.load %a[%i, %j] : !a
      %y = affine.load %out[{other}] : !out
      %f1 = arith.addi %f, %x : {element}
      %g1 = arith.addi {data.draw(st.sampled_from(["%f1", "%y", "%first", "%f"]))}, %g : {element}
      {arithmetic(data.draw, element, ["%f1", "%g1", "%y"], ["%i", "%j"])}
      affine.store %r, %out[%i + 1, %j + 1] : !out
      affine.yield %f1, %g1 : {element}, {element}
    }}"""
    kind, width = strided(2, element), columns + 1
    apart = [((rows, columns), 0, (columns, 1)), ((rows + 1, width), rows * width, (width, 1))]
    anyhow = placements([(rows, columns), (rows + 1, width)])
    placement = data.draw(st.just((apart, (2 * rows + 1) * width)) | anyhow)
    check_against_written(kernel_text(kind, kind, loop), DTYPES[element], placement, machine)


@pytest.mark.parametrize("step", [1, -1, 2, -3])
@pytest.mark.parametrize("above", ["%out[%i, %j]", "%a[%i, %j]"])
def test_a_table_of_sums_goes_along_its_rows(above, step):
    loop = f"""%zero = arith.constant 0 : i32
    %total = affine.for %j = 0 to %n iter_args(%f = %zero) -> i32 {{
      %x = affine.load %a[%i, %j] : !a
      %y = affine.load {above} : !a
      %row = arith.addi %f, %x : i32
      %area = arith.addi %row, %y : i32
      affine.store %area, %out[%i + 1, %j] : !a
      affine.yield %row : i32
    }}"""
    text, a = kernel_text(*[strided(2, "i32")] * 2, loop), buffer_of(900, "i4").reshape(9, 100)
    out = np.zeros((10, 100 * abs(step)), "i4")[:, ::step]
    assert checked_tile(text, a, out, vector_bytes=64).row_work


def recurrence(draw, element, delays):
    loads = (f"%d{k} = affine.load %out[%i, %j + {3 - k}] : !out" for k in delays)
    return f"""affine.for %j = 0 to %n {{
      %x = affine.load %a[%i, %j] : !a
      {chr(10).join(loads)}
      {arithmetic(draw, element, ["%x", *(f"%d{k}" for k in delays)], ["%i", "%j"])}
      affine.store %r, %out[%i, %j + 3] : !out
    }}"""


@settings(max_examples=40)
@given(st.data(), ROWS, COLUMNS, REAL_ELEMENTS, MACHINES, st.sets(st.integers(-1, 3), min_size=1))
def test_a_recurrence_through_memory(data, rows, columns, element, machine, delays):
    kind, loop = strided(2, element), recurrence(data.draw, element, sorted(delays))
    placement = data.draw(placements([(rows, columns), (rows, columns + 4)]))
    check_against_written(kernel_text(kind, kind, loop), DTYPES[element], placement, machine)


@settings(max_examples=4)
@given(st.data(), st.sampled_from([(100, 8), (1024, 4)]))
def test_recurrences_take_several_rows_but_few_if_they_compete_for_the_cache(data, case):
    (columns, most), kind = case, "memref<?x?xf32>"
    a = buffer_of(20 * (columns - 4), "f4").reshape(20, -1)
    text = kernel_text(kind, kind, recurrence(data.draw, "f32", [1, 2]))
    assert 4 <= checked_tile(text, a, np.ones((20, columns), "f4"), vector_bytes=32).width <= most


def test_folds_into_neighbouring_elements():
    updates = (
        f"""%old{k} = affine.load %out[%i, {k}] : !out
        %new{k} = arith.{how} %old{k}, %x : i32
        affine.store %new{k}, %out[%i, {k}] : !out"""
        for k, how in enumerate(["minsi", "maxsi"])
    )
    loop = f"affine.for %j = 0 to %n {{ %x = affine.load %a[%i, %j] : !a {' '.join(updates)} }}"
    a, out = buffer_of(9 * 40, "i4").reshape(9, 40), np.zeros((9, 2), "i4")
    assert checked_tile(kernel_text("memref<?x?xi32>", "memref<?x2xi32>", loop), a, out).row_work
    np.testing.assert_array_equal(out.T, [a.min(1), a.max(1)])


@pytest.mark.parametrize("places", [("0, %i", "1, %i"), ("%i, 0", "%i, 1")])
def test_a_term_sees_a_store_before_its_loop(places):
    loop = f"""%first = affine.load %a[%i, 0] : !a
    affine.store %first, %out[{places[0]}] : !out
    %total = affine.for %j = 0 to %n iter_args(%sum = %first) -> i32 {{
      %x = affine.load %a[%i, %j] : !a
      %y = affine.load %out[{places[0]}] : !out
      %term = arith.subi %x, %y : i32
      %next = arith.addi %sum, %term : i32
      affine.yield %next : i32
    }}
    affine.store %total, %out[{places[1]}] : !out"""
    kind, a = "memref<?x?xi32>", buffer_of(9 * 40, "i4").reshape(9, 40)
    checked_tile(kernel_text(kind, kind, loop), a, np.zeros((9, 9), "i4"))


@pytest.mark.parametrize("pitch", [12, 17, 20])
def test_a_recurrence_over_records_with_a_load_between_its_ends(pitch):
    loop = """affine.for %j = 0 to 4 {
      %x = affine.load %out[%i, %j, 10] : !out
      %y = affine.load %out[%i, %j, 0] : !out
      %r = arith.addf %x, %y : f32
      affine.store %r, %out[%i, %j + 1, 0] : !out
    }"""
    out = np.ones((50, 6, pitch), "f4")
    checked_tile(kernel_text("memref<?x?xf32>", "memref<?x?x?xf32>", loop), out[:, 0].copy(), out)
    np.testing.assert_array_equal(out[-1, :, 0], [1, 2, 3, 4, 5, 1])
