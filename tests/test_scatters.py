"""Nests whose windows overlap in the output keep the order of the updates of each element."""

from unittest.mock import patch

import numpy as np
import planning
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import DTYPES, MACHINES, REAL_ELEMENTS, buffer_of, loops, strided

import xdsl_memref_ext as ext
from benchmarks.irregular import KERNELS
from xdsl_memref_ext.layout.expr import as_atom, substitute
from xdsl_memref_ext.layout.loops import scatters
from xdsl_memref_ext.layout.loops.target import Target
from xdsl_memref_ext.transforms.loops.finding import find_nests
from xdsl_memref_ext.transforms.loops.guessing import examples
from xdsl_memref_ext.transforms.optimize_loops import likely_plans
from xdsl_memref_ext.transforms.symbolic import Symbolic


@settings(max_examples=70)
@given(st.data(), REAL_ELEMENTS, MACHINES, st.sampled_from([256, 8192]))
def test_any_windows(data, element, machine, block_bytes):
    def pick(*options):
        return data.draw(st.sampled_from(options))

    shape = pick(1, 1, 3), pick(16, 33, 70, 201), pick(1, 2, 3, 4), pick(1, 2, 3, 6, 8)
    unit = pick(1, 1, 1, 2)
    row = pick(0, 1, 250, 1000, shape[3], shape[3] + 1)
    strides = pick(1000, 250, 3), pick(1, 1, 2, 3, 4, shape[3]), row, pick(1, 1, 1, 1, 0, 2)
    strides = tuple(stride * unit * pick(1, 1, -1) for stride in strides)
    source = pick(12_000, 12_000, 12_000, 12_000, 30_005)
    views = [(shape, source, (201 * 6, 6, 1, 1)), (shape, 30_000, strides)]
    body = f"""%x = affine.load %a[%i, %j, %p, %q] : !m
    %old = affine.load %out[%i, %j, %p, %q] : !m
    {planning.arithmetic(data.draw, element, pick(["%x", "%old"], ["%old", "%x"], ["%x"]), ["%q"])}
    affine.store %r, %out[%i, %j, %p, %q] : !m"""
    text = loops(dict.fromkeys(["a", "out"], strided(4, element)), "ijpq", body)
    with patch.object(scatters, "_BLOCK_BYTES", block_bytes):
        planning.check_against_written(text, DTYPES[element], (views, 50_000), machine)


@pytest.mark.parametrize(("step", "taps"), [(1, 3), (2, 4), (4, 32)])
@pytest.mark.parametrize("count", [300, 9001])
def test_a_transposed_convolution_gets_whole_vectors(step, taps, count):
    body = f"""%x = affine.load %a[%i, %q] : !a
    %old = affine.load %out[%i * {step} + %q] : !out
    %new = arith.addf %old, %x : f32
    affine.store %new, %out[%i * {step} + %q] : !out"""
    text = loops({"a": "memref<?x?xf32>", "out": "memref<?xf32>"}, "iq", body)
    a = buffer_of(count * taps, "f4").reshape(count, taps)
    out, wanted = np.zeros((2, count * step + taps), "f4")
    tile = planning.checked_tile(text, a, out, vector_bytes=32)
    np.add.at(wanted, step * np.arange(count)[:, None] + np.arange(taps), a)
    assert out.tobytes() == wanted.tobytes()
    assert tile.width >= 8 and taps not in tile.nest.extents[-1:]


def test_a_plan_from_guessed_sizes_does_not_need_rows_of_equal_length():
    (_, found), *_ = find_nests(ext.parse(KERNELS / "col2im.mlir"), Symbolic())
    first = likely_plans(found, Target(32, 16, can_stream=False))[0]
    example = next(examples(found))
    example[as_atom(found.nests[0].written[0].strides[0])] += 2
    assert first.schedules[0].tile.width >= 8 and substitute(first.guard, example) == 1
