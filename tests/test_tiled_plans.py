"""Loops over tiles get plans, though the last tiles are not full."""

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
    eager_planner,
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext

# For each axis, the lengths of its tiles from the outside in.
TILINGS = st.tuples(*[st.sampled_from([(2,), (3,), (8,), (16,), (8, 2), (12, 4), (8, 4, 2)])] * 2)


def tiled_axes(shape, tilings):
    """The index and the extent of each axis of the storage, level by level."""
    axes = []
    for name, extent, lengths in zip(("%i", "%j"), shape, tilings):
        axes.append((0, f"{name} floordiv {lengths[0]}", -(-extent // lengths[0])))
        for level, (outer, inner) in enumerate(zip(lengths, (*lengths[1:], 1)), 1):
            axes.append((level, f"({name} mod {outer}) floordiv {inner}", outer // inner))
    _, indices, extents = zip(*sorted(axes, key=lambda axis: axis[0]))
    return ", ".join(indices), extents


def check(data, shape, tiles, element, machine, loops):
    flat, tiled = strided(2, element), strided(len(tiles), element)
    text = f"""func.func @kernel(%a: {flat}, %b: {tiled}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = memref.dim %a, %c0 : {flat}
      %n = memref.dim %a, %c1 : {flat}
      {loops}
      return
    }}""".replace("!flat", flat).replace("!tiled", tiled)
    check_against_written(text, DTYPES[element], data.draw(placements([shape, tiles])), machine)


@settings(max_examples=25)
@given(st.data(), shapes((2, 2), 20_000), TILINGS, REAL_ELEMENTS, MACHINES, st.booleans())
def test_updates(data, shape, tilings, element, machine, packs):
    indices, tiles = tiled_axes(shape, tilings)
    places = ["%a[%i, %j] : !flat", f"%b[{indices}] : !tiled"]
    source, target = places if packs else places[::-1]
    loops = f"""affine.for %i = 0 to %m {{ affine.for %j = 0 to %n {{
      %x = affine.load {source}
      %y = affine.load {target}
      {arithmetic(data.draw, element, ["%x", "%y"], ["%i", "%j"])}
      affine.store %r, {target}
    }} }}"""
    check(data, shape, tiles, element, machine, loops)


@settings(max_examples=30)
@given(
    st.data(),
    shapes((2, 2), 20_000),
    TILINGS,
    REAL_ELEMENTS,
    MACHINES,
    st.sampled_from(["%i, 0", "0, %j", "0, 0", "carried", "scanned"]),
)
def test_sums_keep_their_order(data, shape, tilings, element, machine, form):
    indices, tiles = tiled_axes(shape, tilings)
    term = f"%x = affine.load %b[{indices}] : !tiled"
    body = arithmetic(data.draw, element, ["%x", "%y"], ["%i", "%j"])
    if "," in form:
        inner = f"""affine.for %j = 0 to %n {{
          {term}
          %y = affine.load %a[{form}] : !flat
          {body}
          affine.store %r, %a[{form}] : !flat
        }}"""
    else:
        inner = f"""%first = affine.load %a[%i, 0] : !flat
        %total = affine.for %j = 0 to %n iter_args(%y = %first) -> {element} {{
          {term}
          {body}
          {"affine.store %r, %a[%i, %j] : !flat" * (form == "scanned")}
          affine.yield %r : {element}
        }}
        affine.store %total, %a[%i, 0] : !flat"""
    check(data, shape, tiles, element, machine, f"affine.for %i = 0 to %m {{ {inner} }}")


@pytest.mark.parametrize(
    "layout",
    [
        "i floordiv 8, j floordiv 8, i mod 8, j mod 8",
        "i floordiv 32, j floordiv 16, (i mod 32) floordiv 2, j mod 16, i mod 2",
        "(i floordiv 4) * 280 + j * 4 + i mod 4",
    ],
)
def test_row_sums_of_a_tiled_temporary_are_vectorized(layout):
    text = f"""!t = memref<?x70xi32, affine_map<(i, j) -> ({layout})>>
    func.func @kernel(%a: memref<?x70xi32>, %out: memref<?xi32>) {{
      %c0 = arith.constant 0 : index
      %m = memref.dim %a, %c0 : memref<?x70xi32>
      %t = memref.alloc(%m) : !t
      linalg.copy ins(%a : memref<?x70xi32>) outs(%t : !t)
      affine.for %i = 0 to %m {{ affine.for %j = 0 to 70 {{
        %x = affine.load %t[%i, %j] : !t
        %y = affine.load %out[%i] : memref<?xi32>
        %r = arith.subi %x, %y : i32
        affine.store %r, %out[%i] : memref<?xi32>
      }} }}
      memref.dealloc %t : !t
      return
    }}"""
    a = np.random.default_rng(0).integers(0, 100, (75, 70), "i4")
    with eager_planner():
        (kernel := ext.jit(text).kernel)(a, out := np.zeros(75, "i4"))
    np.testing.assert_array_equal(out, a[:, 1::2].sum(1) - a[:, ::2].sum(1))
    assert [plan.schedules[0].tile.width > 1 for plan in plans_of(kernel)] == [True, True]
