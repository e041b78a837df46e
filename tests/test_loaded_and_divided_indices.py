"""Loops whose indices come from memory, or from dividing a flat index, still get a plan."""

from unittest.mock import patch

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
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext
from xdsl_memref_ext.transforms import pipeline

SPELLINGS = [
    ("arith.divui {}, {} : index", "arith.remui {}, {} : index"),
    ("arith.divsi {}, {} : index", "arith.remsi {}, {} : index"),
    (
        "affine.apply affine_map<(k)[n] -> (k floordiv n)>({})[{}]",
        "affine.apply affine_map<(k)[n] -> (k mod n)>({})[{}]",
    ),
]


def flat_kernel(element, rank, spelling, body):
    """`%flat[k]` against `%a` at the digits of k."""
    lines, rest = [], "%k"
    for axis in range(rank - 1, 0, -1):
        lines += [f"%{n}{axis} = {op.format(rest, f'%n{axis}')}" for n, op in zip("qi", spelling)]
        rest = f"%q{axis}"
    sizes = (
        f"%c{k} = arith.constant {k} : index\n%n{k} = memref.dim %a, %c{k} : !a"
        for k in range(rank)
    )
    place = ", ".join([rest, *(f"%i{axis}" for axis in range(1, rank))])
    return f"""!a = {strided(rank, element)}
    !flat = {strided(1, element)}
    func.func @kernel(%a: !a, %flat: !flat) {{
      {chr(10).join(sizes)}
      %count = memref.dim %flat, %c0 : !flat
      scf.for %k = %c0 to %count step %c1 {{
        {chr(10).join(lines)}
        {body.replace("PLACE", place)}
      }}
      return
    }}"""


@settings(max_examples=25)
@given(st.data(), shapes((2, 4), 5_000), REAL_ELEMENTS, MACHINES, st.sampled_from(SPELLINGS))
def test_flat_loop(data, shape, element, machine, spelling):
    draw, places = data.draw, ["%a[PLACE] : !a", "%flat[%k] : !flat"]
    body = f"""%x = memref.load {places[0]}
    %y = memref.load {places[1]}
    {arithmetic(draw, element, ["%x", "%y"], ["%k"])}
    memref.store %r, {draw(st.sampled_from(places))}"""
    # Only a single division is planned with a short last row.
    missing = draw(st.integers(0, shape[-1] - 1)) if len(shape) == 2 else 0
    placement = draw(placements([shape, (int(np.prod(shape)) - missing,)]))
    text = flat_kernel(element, len(shape), spelling, body)
    check_against_written(text, DTYPES[element], placement, machine)


FLATTEN = "%x = memref.load %a[PLACE] : !a\nmemref.store %x, %flat[%k] : !flat"


@pytest.mark.parametrize("count", [30 * 40 * 50, 30 * 40 * 50 - 7, 30 * 40 * 50 - 50])
def test_a_flattened_nest_may_stop_anywhere(count):
    a = buffer_of(30 * 40 * 50, "i4").reshape(50, 40, 30).T
    kernel = ext.jit(flat_kernel("i32", 3, SPELLINGS[1], FLATTEN)).kernel
    kernel(a, flat := np.zeros(count, "i4"))
    np.testing.assert_array_equal(flat, a.ravel()[:count])
    assert [plan.schedules[0].tile.width > 1 for plan in plans_of(kernel)] == [True] * (
        count % 50 == 0
    )


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_divisor_of_zero_is_still_an_error(spelling):
    kernel = ext.jit(flat_kernel("i32", 2, spelling, FLATTEN)).kernel
    with pytest.raises(ext.RuntimeCheckError, match="division by zero"):
        kernel(np.zeros((5, 0), "i4"), np.zeros(50_000, "i4"))


GATHER = f"""!m = {strided(2, "i64")}
!v = {strided(1, "i64")}
func.func @kernel(%table: !m, %rows: !v, %out: !m) {{
  linalg.generic {{indexing_maps = [affine_map<(t, d) -> (t)>, affine_map<(t, d) -> (t, d)>],
                   iterator_types = ["parallel", "parallel"]}} ins(%rows : !v) outs(%out : !m) {{
  ^bb0(%token: i64, %old: i64):
    %row = arith.index_cast %token : i64 to index
    %d = linalg.index 1 : index
    %v = memref.load %table[%row, %d] : !m
    linalg.yield %v : i64
  }}
  return
}}"""


@pytest.mark.parametrize("checks", [True, False])
def test_a_gather_copies_whole_rows(checks):
    table, rows = buffer_of(9 * 300, "i8").reshape(9, 300), np.array([8, 0, 3, 3])
    with eager_planner():
        kernel = ext.jit(GATHER, checks=checks).kernel
        kernel(table, rows, out := np.zeros((4, 300), "i8"))
    np.testing.assert_array_equal(out, table[rows])
    assert plans_of(kernel)[0].schedules[0].tile.width > 1


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("column", [0, 5, 39])
def test_a_gather_that_overwrites_its_indices_sees_them_change(column, step):
    def result():
        table, out = np.random.default_rng(0).integers(0, 6, (2, 6, 40))
        ext.jit(GATHER).kernel(table, out[:, column], out[:, ::step])
        return out

    with patch.object(pipeline, "hoist_index_loads"):
        expected = result()
    np.testing.assert_array_equal(result(), expected)


def test_a_bad_index_fails_after_the_rows_before_it_and_only_if_it_is_used():
    kernel, table = ext.jit(GATHER).kernel, np.arange(150).reshape(3, 50)
    with pytest.raises(ext.RuntimeCheckError, match=r":9:5: 'memref.load' op index 3 "):
        kernel(table, np.array([2, 3, 1]), out := np.zeros((3, 50), "i8"))
    np.testing.assert_array_equal(out, [table[2], [0] * 50, [0] * 50])
    kernel(table, np.array([2, 3, 1]), out[:, :0])
