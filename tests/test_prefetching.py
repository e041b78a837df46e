"""The plans of large nests ask for the right lines ahead of time."""

from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest
from planning import copy_text, planner_for, plans_of

import xdsl_memref_ext as ext
from xdsl_memref_ext.layout.loops.slabs import Position, Slab


def schedule_of_copy(source, vector_bytes):
    kernel = ext.jit(copy_text(source.ndim, f"f{8 * source.itemsize}")).kernel
    with planner_for(vector_bytes):
        kernel(source, out := np.zeros(source.shape, source.dtype))
    np.testing.assert_array_equal(out, source)
    return plans_of(kernel)[0].schedules[0]


def numbered(*shape):
    return np.arange(np.prod(shape), dtype="f4").reshape(shape)


def visits(loops, extents, positions=()):
    """The positions of all loops at each run of the body, in order."""
    if not loops:
        yield positions
        return
    loop, *inner = loops
    first, end = extents[loop.axis]
    for index in range(first, end, loop.step):
        block = {**extents, loop.axis: (index, min(index + loop.step, end))}
        yield from visits(inner, block, (*positions, Position(loop, first, end, index)))


def first_lines(slab, stream, runs):
    """The first line that each run of the body asks for."""
    return [
        (slab.next_start(stream, at[: -len(slab.rates)]) + slab.offset(slab.progress(at))) // 64
        for at in runs
    ]


@pytest.mark.parametrize("vector_bytes", [32, 64])
@pytest.mark.parametrize("direction", [1, -1])
def test_a_slab_asks_for_the_lines_of_a_transposed_input_in_their_order(vector_bytes, direction):
    source = numbered(300, 288, 80)[:, :, ::direction].transpose(0, 2, 1)
    schedule = schedule_of_copy(source, vector_bytes)
    slab, stream = schedule.prefetch[0], schedule.tile.nest.streams[0]
    assert isinstance(slab, Slab)
    strides = tuple(stride // 4 for stride in source.strides)
    stream = type(stream)(80 * 4 - 4 if direction < 0 else 0, strides, 4)
    runs = visits(schedule.loops, {0: (0, 8), 1: (0, 80), 2: (0, 288)})
    starts = first_lines(slab, stream, runs)
    asked = {start + line for start in starts for line in range(slab.lines)}
    assert starts == sorted(starts)
    assert asked >= set(range(1440, 8 * 1440)) and len(starts) * slab.lines < 1.3 * 8 * 1440


@pytest.mark.parametrize("direction", [1, -1])
def test_a_slab_of_short_runs_asks_for_their_lines_and_leaves_out_the_gaps(direction):
    rows = 65536
    source = numbered(rows, 64).astype("f8")[::direction, :32].T
    schedule = schedule_of_copy(source, 64)
    slab, stream = schedule.prefetch[0], schedule.tile.nest.streams[0]
    stream = type(stream)((rows - 1) * 512 * (direction < 0), (1, 64 * direction), 8)
    starts = first_lines(slab, stream, visits(schedule.loops, {0: (0, 32), 1: (0, rows)}))
    asked = {start + line for start in starts for line in range(slab.lines)}
    assert asked >= {8 * row + line for row in range(256, rows - 256) for line in range(4)}
    assert not any(line % 8 > 4 for line in asked)


@pytest.mark.parametrize(("vector_bytes", "paths"), [(32, 4), (64, 2)])
def test_a_wide_target_takes_two_paths_at_most(vector_bytes, paths):
    schedule = schedule_of_copy(np.broadcast_to(numbered(1), 3_300_000), vector_bytes)
    assert max(loop.ways for loop in schedule.loops) == paths


def test_an_output_is_prefetched_only_if_it_goes_through_the_cache():
    ragged, even = (numbered(2000, 9, n).transpose(1, 0, 2) for n in (401, 512))
    through_cache, past_cache = schedule_of_copy(ragged[:, ::-1], 64), schedule_of_copy(even, 64)
    assert not through_cache.streaming and 1 in through_cache.prefetch
    assert bool(past_cache.streaming) != (1 in past_cache.prefetch)


def test_stores_with_gaps_stay_in_the_cache_and_are_prefetched_by_the_lines_they_touch():
    for count in (900_000, 7_000_000):
        kernel, out = ext.jit(copy_text(1, "f32")).kernel, np.zeros((count, 2), "f4")
        with planner_for(64):
            kernel(source := numbered(count), out[:, 0])
        assert np.array_equal(out[:, 0], source) and not out[:, 1].any()
        (schedule,) = plans_of(kernel)[0].schedules
        assert not schedule.streaming and 1 in schedule.prefetch


def test_a_window_of_a_wide_array_prefetches_a_later_row():
    schedule = schedule_of_copy(numbered(2500, 4000)[:, :1500], 64)
    assert schedule.prefetch[0] == 2 * 4000 * 4


def test_rows_that_are_folded_side_by_side_ask_for_the_next_rows():
    text = Path(__file__).parents[1] / "benchmarks/kernels/row_max.mlir"
    source, kernel = numbered(2000, 2000), ext.jit(text).kernel
    with planner_for(64):
        kernel(source, out := np.zeros(2000, "f4"))
    assert np.array_equal(out, source.max(axis=1))
    assert plans_of(kernel)[0].schedules[0].prefetch == {0: 4 * source.strides[0]}


@pytest.mark.parametrize(("length", "blocks"), [(5000, []), (50_001, [2048]), (900_000, [])])
def test_a_repeated_row_is_taken_in_parts_unless_it_is_short_or_goes_to_memory(length, blocks):
    schedule = schedule_of_copy(np.broadcast_to(numbered(length), (4, length)), 32)
    outer = takewhile(lambda loop: loop.axis == 1, schedule.loops)
    assert [loop.step for loop in outer] == blocks


@pytest.mark.parametrize(
    ("source", "vector_bytes", "streams"),
    [
        (numbered(1024, 2000).T, 64, True),
        (numbered(2048, 1024)[::-1], 64, True),
        (numbered(2048, 1024)[::-1], 32, False),
        (numbered(1536, 1024)[::-1], 64, False),
        (np.broadcast_to(numbered(8192), (256, 8192)), 64, False),
    ],
    ids=["transposed", "flipped", "narrow vectors", "smaller", "small input"],
)
def test_a_big_output_goes_past_the_cache_if_the_input_is_big_too(source, vector_bytes, streams):
    assert bool(schedule_of_copy(source, vector_bytes).streaming) == streams


@pytest.mark.parametrize(("planes", "needs_alignment"), [(4, False), (8, True)])
def test_many_rows_go_past_the_cache_only_in_whole_lines(planes, needs_alignment):
    schedule = schedule_of_copy(numbered(1024, 512, planes).transpose(0, 2, 1), 64)
    assert schedule.streaming == (64 if needs_alignment else 16)


@pytest.mark.parametrize(("length", "alignment"), [(300, 16), (301, 0), (3001, 64)])
def test_uneven_rows_go_past_the_cache_if_they_start_alike_or_are_long(length, alignment):
    source = numbered(2_000_000 // length, length + 7)[:, :length]
    assert schedule_of_copy(source, 64).streaming == alignment


@pytest.mark.parametrize("direction", [1, -1])
def test_a_mirror_image_asks_for_a_later_row_and_not_for_the_one_before(direction):
    source = numbered(2048, 1024)[::direction, ::-direction]
    assert schedule_of_copy(source, 64).prefetch[0] == 2 * 4096 * direction


def test_a_short_loop_leaves_the_prefetching_to_the_one_round_it():
    source = numbered(64, 3, 512, 69)[..., :64].transpose(0, 2, 1, 3)
    rows_ahead = -(-8192 // (3 * 256))
    assert schedule_of_copy(source, 64).prefetch[0] == rows_ahead * 69 * 4


def test_a_streamed_reversal_of_axes_finishes_each_row_of_its_input_before_the_next():
    schedule = schedule_of_copy(numbered(512, 64, 208).transpose(2, 1, 0), 64)
    assert schedule.streaming
    assert [loop.axis for loop in schedule.loops[:6]] == [1, 0, 2, 1, 0, 2]


@pytest.mark.parametrize(("length", "alignment"), [(300, 16), (301, 0)])
def test_narrow_vectors_stream_short_rows_too_and_then_ask_for_later_ones(length, alignment):
    source = numbered(5_000_000 // length, length + 7)[:, length - 1 :: -1]
    schedule = schedule_of_copy(source, 32)
    assert schedule.streaming == alignment
    assert (0 in schedule.prefetch) == bool(alignment)


def test_narrow_vectors_do_not_stream_into_several_planes_at_once():
    assert not schedule_of_copy(numbered(1 << 20, 4).T, 32).streaming


def test_a_transposition_is_prefetched_long_before_it_outgrows_the_cache():
    assert 0 in schedule_of_copy(numbered(1400, 1400).T, 32).prefetch
