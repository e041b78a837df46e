"""Padded nests with short rows are planned whole, and load nothing beyond their arrays."""

import numpy as np
import planning
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from planning import DTYPES, MACHINES, buffer_of, eager_planner, loops, plans_of, strided

import xdsl_memref_ext as ext


def padded_sum(element, taps, step, margin, is_carried=True):
    """Sums windows of each plane of `%a`, with `margin` zeros on each side."""
    zero, add = ("0.0", "addf") if element[0] == "f" else (0, "addi")
    y, x = (f"%{a} * {step} + %{b} - {margin}" for a, b in ("ip", "jq"))
    inside = ", ".join(f"{k} >= 0, {n} - 1 - ({k}) >= 0" for k, n in ((y, "h"), (x, "w")))
    test = f"affine_set<(i, j, p, q)[h, w] : ({inside.replace('%', '')})>(%i, %j, %p, %q)[%h, %w]"
    term = f"""%x = affine.load %a[%c, {y}, {x}] : !a
    %new = arith.{add} %sum, %x : {element}"""
    body = f"""affine.for %p = 0 to {taps} {{ affine.for %q = 0 to {taps} {{
      affine.if {test} {{
        %sum = affine.load %out[%c, %i, %j] : !out
        {term}
        affine.store %new, %out[%c, %i, %j] : !out
      }}
    }} }}"""
    if is_carried:
        body = f"""%zero = arith.constant {zero} : {element}
        %total = affine.for %p = 0 to {taps} iter_args(%rows = %zero) -> {element} {{
          %row = affine.for %q = 0 to {taps} iter_args(%sum = %rows) -> {element} {{
            %next = affine.if {test} -> {element} {{
              {term}
              affine.yield %new : {element}
            }} else {{ affine.yield %sum : {element} }}
            affine.yield %next : {element}
          }}
          affine.yield %row : {element}
        }}
        affine.store %total, %out[%c, %i, %j] : !out"""
    text = loops(dict.fromkeys(["out", "a"], strided(3, element)), "cij", body)
    sizes = "%h = memref.dim %a, %axis1 : !a\n%w = memref.dim %a, %axis2 : !a\n"
    return text.replace("affine.for %c", sizes + "affine.for %c")


def window_sums(a, taps, step, margin):
    padded = np.pad(a, [(0, 0), (margin, margin), (margin, margin)])
    windows = sliding_window_view(padded, (taps, taps), (1, 2))[:, ::step, ::step]
    return np.cumsum(windows.reshape(*windows.shape[:3], -1), -1, a.dtype)[..., -1]


@settings(max_examples=40)
@given(st.data(), planning.REAL_ELEMENTS, MACHINES, st.booleans(), st.booleans())
def test_any_padded_view_between_fences(data, element, machine, is_carried, checks):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    window = pick((1, 1, 1), (1, 1, 3), (3, 1, 1), (3, 2, 1), (2, 2, 1), (5, 1, 2))
    shape = pick(1, 2, 5), pick(1, 3, 9, 40), pick(1, 4, 7, 8, 10)
    first, strides, end = data.draw(planning.layouts(shape))
    memory = planning.fenced(buffer_of(end, DTYPES[element]), at_end=pick(True, False))
    (a,) = planning.views_of(memory, [(shape, first, strides)])
    wanted = window_sums(a, *window)
    with eager_planner(**machine):
        kernel = ext.jit(padded_sum(element, *window, is_carried), checks=checks).kernel
        kernel(out := np.zeros_like(wanted), a)
    np.testing.assert_array_equal(out, wanted)


@pytest.mark.parametrize(("width", "is_whole"), [(7, True), (28, True), (600, False)])
def test_only_short_rows_are_planned_whole(width, is_whole):
    # The output follows the input at once, where the last windows would reach into it.
    a, out = buffer_of(2 * 300 * 9 * width, "f4").reshape(2, 300, 9, width)
    (kernel := ext.jit(padded_sum("f32", 3, 1, 1)).kernel)(out, a)
    np.testing.assert_array_equal(out, window_sums(a, 3, 1, 1))
    tile = plans_of(kernel)[0].schedules[0].tile
    assert tile.width > 1 and tile.nest.overreaches == is_whole


def test_an_empty_input_is_all_padding():
    a, out = planning.fenced(np.ones(1024, "f4"), at_end=True)[1024:], np.ones((99, 4, 4), "f4")
    with eager_planner():
        ext.jit(padded_sum("f32", 1, 1, 2)).kernel(out, a.reshape(99, 0, 0))
    assert not out.any()


@pytest.mark.parametrize("at_end", [True, False])
@pytest.mark.parametrize(("window", "width"), [((3, 1, 1), 16), ((1, 1, 1), 14)])
def test_a_tile_that_is_one_element_beyond_is_not_loaded(window, width, at_end):
    a = planning.fenced(buffer_of(3 * 8 * width, "f4"), at_end=at_end).reshape(3, 8, width)
    wanted = window_sums(a, *window)
    with eager_planner(32):
        (kernel := ext.jit(padded_sum("f32", *window)).kernel)(out := np.zeros_like(wanted), a)
    np.testing.assert_array_equal(out, wanted)
    assert plans_of(kernel)[0].schedules[0].tile.nest.overreaches
