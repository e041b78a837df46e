"""Indices that a body uses as data give the written results in narrow lanes."""

import numpy as np
import planning
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import DTYPES, MACHINES, loops, strided

from benchmarks.irregular import KERNELS

PREDICATES = ["eq", "ne", *(sign + order for sign in "su" for order in ("lt", "le", "gt", "ge"))]
SLOPES = st.sampled_from([0, 0, 1, 1, 1, -1, -1, 2, 3, -5, 100, 40_000, 2**31 + 1, 2**62])
OFFSETS = st.sampled_from([0, 0, 1, -1, 7, -20, 127, 128, -129, 2**15, 2**32, -(2**63), 2**63 - 9])


@st.composite
def indices(draw, name):
    """Lines that compute `name` from the loops."""
    numbers = draw(SLOPES), draw(SLOPES), draw(OFFSETS), draw(st.sampled_from([1, 2, 3, 8, 512]))
    lines = [f"{name}{k} = arith.constant {n} : index" for k, n in enumerate(numbers)]
    last = draw(st.sampled_from(["addi"] * 4 + ["remui", "remsi"]))
    steps = [
        f"{name}i = arith.muli %i, {draw(st.sampled_from([name + '0'] * 5 + ['%n1', '%j']))}",
        f"{name}j = arith.muli %j, {name}1",
        f"{name}ij = arith.addi {name}i, {name}j",
        f"{name}r = arith.{last} {name}ij, {name}3",
        f"{name} = arith.{draw(st.sampled_from(['addi', 'subi']))} {name}2, {name}r",
    ]
    return "\n".join([*lines, *(f"{step} : index" for step in steps)])


def masking(element, lines, predicate, kind=None):
    body = f"""{lines}
    %x = affine.load %a[%i, %j] : !m
    %is = arith.cmpi {predicate}, %left, %right : index
    %y = arith.index_cast %left : index to {element}
    %r = arith.select %is, %x, %y : {element}
    affine.store %r, %out[%i, %j] : !m"""
    kind = kind or strided(2, element)
    return loops({"a": kind, "out": kind}, "ij", body)


@settings(max_examples=100)
@given(st.data(), st.sampled_from(["i8", "i16", "i32", "i64"]), MACHINES, st.booleans())
def test_comparisons_and_casts(data, element, machine, is_static):
    shape = data.draw(planning.shapes((2, 2), 9000).filter(lambda shape: np.prod(shape) > 256))
    lines = "\n".join(data.draw(indices(name)) for name in ("%left", "%right"))
    text = masking(element, lines, data.draw(st.sampled_from(PREDICATES)))
    # Known sizes give the indices ranges in which large slopes cannot overflow.
    text = text.replace("?x?x", "{}x{}x".format(*shape)) if is_static else text
    placement = data.draw(planning.placements([shape] * 2))
    planning.check_against_written(text, DTYPES[element], placement, machine)


@pytest.mark.parametrize("vector_bytes", [16, 32, 64])
def test_a_mask_of_bytes_has_no_wider_lanes(vector_bytes):
    lines = "%left = arith.subi %j, %i : index\n%right = arith.constant 2 : index"
    a = planning.buffer_of(300 * 700, "i1").reshape(300, 700)
    text, out = masking("i8", lines, "sge", "memref<?x?xi8>"), np.zeros_like(a)
    assert planning.checked_tile(text, a, out, vector_bytes=vector_bytes).nest.widest == 1
    rows, columns = np.indices(a.shape)
    np.testing.assert_array_equal(
        out, np.where(columns - rows >= 2, a, (columns - rows).astype("i1"))
    )


def test_the_indices_of_a_linalg_op_are_narrow_too():
    a = planning.buffer_of(90 * 90, "i2").reshape(90, 90)
    text, out = (KERNELS / "upper_triangle.mlir").read_text(), np.zeros_like(a)
    assert planning.checked_tile(text, a, out).nest.widest == 2
    np.testing.assert_array_equal(out, np.triu(a))
