"""Arithmetic in 32 bits on small integers runs in 16 bits, where that changes no result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import DTYPES, MACHINES, as_written, buffer_of, eager_planner, plans_of

import xdsl_memref_ext as ext

BINARY = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"]
BY_CONSTANT = {
    **dict.fromkeys(BINARY, (0, 1, -1, 77, 128, 129, 255, 256, 257, -128, 32767, 32768, 65536)),
    **dict.fromkeys(["shli", "shrsi", "shrui"], (1, 4, 7, 8, 9, 15, 16)),
    **dict.fromkeys(["divsi", "divui", "remsi"], (3, 9, 40000)),
}
# Every pair of bytes.
A, B = (side.astype("i1").ravel() for side in np.mgrid[:256, :256])


def pixel_kernel(lines, result, trips=1, extensions=("extui", "extui")):
    return f"""func.func @kernel(%a: memref<?xi8>, %b: memref<?xi8>, %out: memref<?xi16>) {{
      %c0 = arith.constant 0 : index
      %n = memref.dim %out, %c0 : memref<?xi16>
      affine.for %i = 0 to %n {{
        %p = affine.load %a[%i] : memref<?xi8>
        %q = affine.load %b[%i] : memref<?xi8>
        %v0 = arith.{extensions[0]} %p : i8 to i32
        %v1 = arith.{extensions[1]} %q : i8 to i32
        %v2 = affine.for %k = 0 to {trips} iter_args(%sum = %v0) -> i32 {{
          %next = arith.addi %sum, %v1 : i32
          affine.yield %next : i32
        }}
        {chr(10).join(lines)}
        %r = arith.trunci {result} : i32 to i16
        affine.store %r, %out[%i] : memref<?xi16>
      }}
      return
    }}"""


def widest_of_checked(text):
    as_written(text)(A, B, expected := np.zeros(A.size, "i2"))
    with eager_planner():
        (kernel := ext.jit(text).kernel)(A, B, actual := np.zeros(A.size, "i2"))
    np.testing.assert_array_equal(actual, expected)
    return plans_of(kernel)[0].schedules[0].tile.nest.widest


@settings(max_examples=60)
@given(
    st.data(),
    st.integers(1, 5),
    st.sampled_from([1, 1, 3, 127, 128, 255, 256, 257, 300]),
    st.tuples(*[st.sampled_from(["extui", "extsi"])] * 2),
)
def test_random_arithmetic(data, count, trips, extensions):
    def pick(options):
        return data.draw(st.sampled_from(list(options)))

    lines = []
    for k in range(3, 3 + count):
        x, y, form = f"%v{k - 1}", f"%v{pick(range(k))}", pick([0, 0, 0, 1, 1, 2, 3])
        if form == 0:
            name = pick(BY_CONSTANT)
            lines += [f"%k{k} = arith.constant {pick(BY_CONSTANT[name])} : i32"]
            lines += [f"%v{k} = arith.{name} {x}, %k{k} : i32"]
        elif form == 1:
            lines += [f"%v{k} = arith.{pick(BINARY)} {x}, {y} : i32"]
        elif form == 2:
            lines += [f"%t{k} = arith.cmpi {pick(['slt', 'ult', 'eq'])}, {x}, {y} : i32"]
            lines += [f"%v{k} = arith.select %t{k}, {x}, %v1 : i32"]
        else:
            lines += [f"%v{k} = math.absi {x} : i32"]
    widest_of_checked(pixel_kernel(lines, f"%v{2 + count}", trips, extensions))


@pytest.mark.parametrize(("trips", "widest"), [(8, 2), (256, 2), (257, 4)])
def test_a_mean_is_narrow_while_its_sum_fits(trips, widest):
    lines = ["%nine = arith.constant 9 : i32", "%mean = arith.divsi %v2, %nine : i32"]
    assert widest_of_checked(pixel_kernel(lines, "%mean", trips)) == widest


@settings(max_examples=25)
@given(
    st.data(),
    st.sampled_from([("i8", 2), ("i8", 4), ("i16", 2)]),
    st.sampled_from([37, 64, 301]),
    MACHINES,
)
def test_channels_that_are_loaded_as_one_word(data, packing, count, machine):
    element, channels = packing
    taps = data.draw(st.lists(st.integers(0, 2 * channels - 1), min_size=1, max_size=5))
    widen = data.draw(st.sampled_from(["extsi", "extui"]))
    terms = (
        f"""%x{k} = affine.load %a[{channels} * %i + {tap}] : !a
        %w{k} = arith.{widen} %x{k} : {element} to i32
        %p{k} = arith.muli %s{k}, %factor : i32
        %s{k + 1} = arith.addi %p{k}, %w{k} : i32"""
        for k, tap in enumerate(taps)
    )
    text = f"""!a = memref<?x{element}>
    func.func @kernel(%a: !a, %factor: i32, %out: memref<?xi32>) {{
      %c0 = arith.constant 0 : index
      %s0 = arith.constant 0 : i32
      %n = memref.dim %out, %c0 : memref<?xi32>
      affine.for %i = 0 to %n {{
        {chr(10).join(terms)}
        affine.store %s{len(taps)}, %out[%i] : memref<?xi32>
      }}
      return
    }}"""
    a = buffer_of(channels * (count - 1) + max(taps) + 1, DTYPES[element])
    wide = a.view(a.dtype.str.replace("i", widen[3].replace("s", "i"))).astype("i4")
    with eager_planner(**machine):
        ext.jit(text).kernel(a, 7, out := np.zeros(count, "i4"))
    expected = sum(wide[tap::channels][:count] * 7**k for k, tap in enumerate(taps[::-1]))
    np.testing.assert_array_equal(out, expected)
