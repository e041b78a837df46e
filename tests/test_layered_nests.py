"""Nests with code round the loops inside a loop that carries values, as in a nearest centre."""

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
    eager_planner,
    loops,
    placements,
    plans_of,
    strided,
)

import xdsl_memref_ext as ext

LENGTHS = st.sampled_from([1, 2, 3, 4, 5, 9, 17, 33])


@st.composite
def layers(draw, element, lengths, indices, first, result):
    """Loops that fold from `first` into `result`. They may read `%a` and `%b`, and write `%c`."""
    index, tag = f"%k{len(lengths)}", len(lengths)
    indices, known = [*indices, index], [f"%s{tag}"]

    def computed(name, operands):
        steps = arithmetic(draw, element, operands, indices).replace("%r ", f"{name} ")
        for own in ("%t", "%number", "%real"):
            steps = steps.replace(own, f"{name}_{own[1:]}")
        return steps

    def loaded(name):
        row, column = (draw(st.lists(st.sampled_from(indices), max_size=2)) for _ in "rc")
        place = ", ".join(" + ".join(dict.fromkeys(terms)) or "0" for terms in (row, column))
        known.append(name)
        return f"{name} = affine.load %{draw(st.sampled_from('aaabbbc'))}[{place}] : !m"

    lines = [loaded(f"%x{tag}")] if len(lengths) == 1 or draw(st.booleans()) else []
    if len(lengths) > 1:
        start = draw(st.sampled_from([first, *known]))
        lines.append(draw(layers(element, lengths[1:], indices, start, f"%inner{tag}")))
        known.append(f"%inner{tag}")
    if len(lengths) > 1 and not lines[1:] and start == known[0] and draw(st.booleans()):
        lines.append(f"affine.yield %inner{tag} : {element}")
    else:
        lines += [loaded(f"%y{tag}")] if draw(st.booleans()) else []
        lines.append(computed(f"%next{tag}", known))
        if draw(st.integers(0, 3)) == 0:
            lines.append(f"affine.store %next{tag}, %c[%i, {index}] : !m")
        lines.append(f"affine.yield %next{tag} : {element}")
    return f"""{result} = affine.for {index} = 0 to {lengths[0]} iter_args(%s{tag} = {first})
      -> {element} {{\n{"\n".join(lines)}\n}}"""


@settings(max_examples=60)
@given(st.data(), st.lists(LENGTHS, min_size=2, max_size=3), REAL_ELEMENTS, MACHINES)
def test_random_layers(data, lengths, element, machine):
    side = 66 + data.draw(st.sampled_from([8, 17, 40, 67]))
    body = f"""%first = affine.load %b[%i, 0] : !m
    {data.draw(layers(element, lengths, ["%i"], "%first", "%total"))}
    affine.store %total, %d[%i, 0] : !m"""
    text = loops(dict.fromkeys("abcd", strided(2, element)), "i", body, margin=66)
    placement = data.draw(placements([(side, side)] * 4))
    check_against_written(text, DTYPES[element], placement, machine)


def best_product(element, maximum, add, multiply):
    kinds = {"a": f"memref<?x?x{element}>", "b": f"memref<?x?x{element}>"}
    body = f"""%zero = arith.constant {"0.0" if element[0] == "f" else 0} : {element}
    %c1 = arith.constant 1 : index
    %count = memref.dim %b, %axis0 : !b
    %length = memref.dim %a, %c1 : !a
    %best = scf.for %j = %axis0 to %count step %c1 iter_args(%top = %zero) -> {element} {{
      %dot = scf.for %k = %axis0 to %length step %c1 iter_args(%sum = %zero) -> {element} {{
        %x = memref.load %a[%i, %k] : !a
        %y = memref.load %b[%j, %k] : !b
        %product = arith.{multiply} %x, %y : {element}
        %more = arith.{add} %sum, %product : {element}
        scf.yield %more : {element}
      }}
      %higher = arith.{maximum} %top, %dot : {element}
      scf.yield %higher : {element}
    }}
    memref.store %best, %out[%i] : !out"""
    return loops({**kinds, "out": f"memref<?x{element}>"}, "i", body)


@pytest.mark.parametrize("length", [1, 3, 37, 300])
def test_lanes_go_across_the_outer_loop(length):
    a, b = np.split(buffer_of(75 * length, "f4").reshape(75, length), [70])
    text, out = best_product("f32", "maximumf", "addf", "mulf"), np.zeros(70, "f4")
    assert checked_tile(text, a, b, out).width > 1
    np.testing.assert_array_equal(out, np.cumsum(a[:, None] * b, 2)[..., -1].max(1, initial=0))


@pytest.mark.parametrize(("length", "is_scalar"), [(5, False), (300, True)])
def test_long_sums_of_integers_are_left_to_llvm(length, is_scalar):
    a, b = np.split(buffer_of(75 * length, "i4").reshape(75, length), [70])
    text, out = best_product("i32", "maxsi", "addi", "muli"), np.zeros(70, "i4")
    assert checked_tile(text, a, b, out).is_scalar == is_scalar
    np.testing.assert_array_equal(out, (a @ b.T).max(1, initial=0))


@pytest.mark.parametrize(("side", "widest"), [(2, 2), (16, 2), (17, 4)])
def test_sums_of_the_sums_of_rows_run_in_16_bits_if_they_fit(side, widest):
    body = f"""%zero = arith.constant 0 : i32
    %area = arith.constant {side * side} : i32
    %total = affine.for %p = 0 to {side} iter_args(%rows = %zero) -> i32 {{
      %row = affine.for %q = 0 to {side} iter_args(%sum = %zero) -> i32 {{
        %x = affine.load %a[%p, %i + %q] : !a
        %wide = arith.extui %x : i8 to i32
        %more = arith.addi %sum, %wide : i32
        affine.yield %more : i32
      }}
      %further = arith.addi %rows, %row : i32
      affine.yield %further : i32
    }}
    %mean = arith.divui %total, %area : i32
    %byte = arith.trunci %mean : i32 to i8
    affine.store %byte, %out[%i] : !out"""
    text = loops({"out": "memref<?xi8>", "a": "memref<?x?xi8>"}, "i", body)
    a, out = np.full((side, 199 + side), 255, "u1"), np.zeros(200, "u1")
    a[:, 100:] = buffer_of(a[:, 100:].size, "i1").reshape(side, -1)
    with eager_planner():
        (kernel := ext.jit(text).kernel)(out, a)
    np.testing.assert_array_equal(out, np.convolve(a.sum(0), [1] * side, "valid") // side**2)
    assert plans_of(kernel)[0].schedules[0].tile.nest.widest == widest
