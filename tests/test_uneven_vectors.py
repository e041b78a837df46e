"""Tiles whose vectors do not fit the elements that they move: gaps, skews and odd pixels."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    as_written,
    buffer_of,
    copy_text,
    eager_planner,
    fenced,
    plans_of,
    strided,
    views_of,
)

import xdsl_memref_ext as ext


def update_text(rank, element):
    kind = strided(rank, element)
    return f"""func.func @kernel(%a: {kind}, %b: {kind}) {{
      linalg.sub ins(%a, %b : {kind}, {kind}) outs(%b : {kind})
      return
    }}"""


def checked_schedule(text, element, shape, strides, machine, at_end=True):
    """Each view fills its own buffer from end to end. The gaps must stay as they are."""
    buffers, views = [], []
    for own in strides:
        reaches = [stride * (n - 1) for stride, n in zip(own, shape)]
        buffers.append(buffer_of(sum(map(abs, reaches)) + 1, DTYPES[element]))
        views.append([(shape, -sum(min(reach, 0) for reach in reaches), own)])
    actual = [fenced(buffer, at_end=at_end) for buffer in buffers]
    as_written(text)(*(views_of(*pair)[0] for pair in zip(buffers, views)))
    with eager_planner(**machine):
        (kernel := ext.jit(text).kernel)(*(views_of(*pair)[0] for pair in zip(actual, views)))
    for ours, expected in zip(actual, buffers):
        np.testing.assert_array_equal(ours, expected)
    return next(iter(plans_of(kernel)[0].schedules), None)


@st.composite
def skewed_strides(draw):
    row = draw(st.sampled_from([63, 64, 65, 100, 256, -64, -150]))
    other = draw(st.sampled_from([row, -row])) + draw(st.sampled_from([1, -1]))
    return tuple(draw(st.permutations([row, other])))


@settings(max_examples=40)
@given(st.data(), REAL_ELEMENTS, st.sampled_from([copy_text, update_text]), MACHINES, st.booleans())
def test_skewed_views(data, element, text_of, machine, at_end):
    shape = data.draw(st.tuples(*[st.sampled_from([64, 33, 2, 7, 16, 65, 130])] * 2))
    dense = st.sampled_from([(shape[1], 1), (1, shape[0]), (shape[1], -1), (2 * shape[1], 2)])
    strides = [data.draw(skewed_strides()), data.draw(dense | skewed_strides())]
    strides = data.draw(st.permutations(strides))
    checked_schedule(text_of(2, element), element, shape, strides, machine, at_end)


@pytest.mark.parametrize(("vector_bytes", "skewed"), [(64, 0), (64, 1), (32, 0), (16, 0)])
@pytest.mark.parametrize("strides", [(128, 129), (129, 128), (128, -127)])
def test_a_skew_takes_few_instructions_for_each_element(vector_bytes, skewed, strides):
    both = [strides, (128, 1)] if skewed == 0 else [(128, 1), strides]
    machine = {"vector_bytes": vector_bytes}
    tile = checked_schedule(copy_text(2, "i8"), "i8", (128, 128), both, machine).tile
    assert tile.nest.skew and tile.lanes >= 8 and tile.instructions < 0.9


@pytest.mark.parametrize(("element", "rows"), [("i8", 7), ("i16", 5), ("f32", 3)])
def test_a_skewed_output_may_have_a_short_axis_of_odd_length(element, rows):
    strides, machine = [(130, 1), (127, 128)], {"vector_bytes": 64}
    assert checked_schedule(copy_text(2, element), element, (rows, 130), strides, machine)


def test_a_skewed_output_whose_rows_run_into_one_another_keeps_its_order():
    machine = {"vector_bytes": 64}
    strides = [(100, 1), (64, 65)]
    assert checked_schedule(update_text(2, "i32"), "i32", (100, 100), strides, machine).fixed == 1


@pytest.mark.parametrize(("element", "step"), [("f32", 2), ("f64", 3), ("i8", 2), ("i16", 4)])
@pytest.mark.parametrize("threads", [1, 3])
def test_the_last_gap_of_an_output_is_not_touched(element, step, threads):
    machine, early = {"vector_bytes": 64, "threads": threads}, set()
    for length in (1024, 1025):
        for at_end in (False, True):
            text, strides = update_text(1, element), [(step,), (step,)]
            early.add(
                checked_schedule(text, element, (length,), strides, machine, at_end).stops_early
            )
    assert early == {64 % (step * np.dtype(DTYPES[element]).itemsize) == 0}


@pytest.mark.parametrize(("element", "group"), [("i8", 3), ("i8", 7), ("i16", 5), ("f32", 3)])
@pytest.mark.parametrize("text_of", [copy_text, update_text])
def test_pixels_of_odd_length_are_transposed_whole(element, group, text_of):
    shape, machine = (37, 50, group), {"vector_bytes": 64}
    strides = [(-group, 37 * group, 1), (50 * group, group, 1)]
    for at_end in (False, True):
        tile = checked_schedule(text_of(3, element), element, shape, strides, machine, at_end).tile
        assert tile.lanes % group == 0 and tile.copies == 1
