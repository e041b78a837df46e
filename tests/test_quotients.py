"""Divisions of integers by a value that is known only at run time."""

import numpy as np
import pytest
from planning import eager_planner, loops, plans_of

import xdsl_memref_ext as ext

ORACLES = {
    "div": lambda a, b: abs(a) // abs(b) * np.sign(a * b),
    "rem": np.fmod,
    "floordiv": np.floor_divide,
    "ceildiv": lambda a, b: -(-a // b),
}
NAMES = ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui"]


def division(name, bits):
    body = f"""%x = affine.load %a[%i] : !a
    %y = affine.load %b[%i] : !b
    %r = arith.{name} %x, %y : i{bits}
    affine.store %r, %out[%i] : !out"""
    return loops(dict.fromkeys(["a", "b", "out"], f"memref<?xi{bits}>"), "i", body)


@pytest.mark.parametrize("bits", [8, 16, 32])
@pytest.mark.parametrize("name", NAMES)
def test_quotients_next_to_whole_numbers(name, bits):
    dtype = np.dtype(f"{'i' if name.endswith('si') else 'u'}{bits // 8}")
    limits, random = np.iinfo(dtype), np.random.default_rng(0)
    sizes = random.integers(limits.min, limits.max, 150) >> random.integers(0, bits, 150)
    b = np.concatenate([sizes, [1, -1, 3, limits.min, limits.max]]).astype(dtype)
    b = b[b != 0].astype(object)
    multiples = np.concatenate([limits.max // b * b, limits.min // b * b, b, [limits.min]])
    a = np.concatenate([multiples - 1, multiples, multiples + 1]).clip(limits.min, limits.max)
    a, b = (grid.ravel() for grid in np.meshgrid(a, b))
    oracle = ORACLES[name[:-2]]
    wanted = oracle(a.astype("i8"), b.astype("i8")) if oracle is np.fmod else oracle(a, b)
    with eager_planner():
        kernel = ext.jit(division(name, bits), checks=False).kernel
        kernel(a.astype(dtype), b.astype(dtype), out := np.zeros(len(a), dtype))
    assert plans_of(kernel)[0].schedules[0].tile.width > 1
    is_defined = wanted <= limits.max
    np.testing.assert_array_equal(out[is_defined], wanted[is_defined])


def test_one_divisor_for_all_is_checked_before_the_plan():
    text = division("divsi", 32).replace("%b: !b", "%y: i32").replace("%y = affine.load", "//")
    a, out = np.arange(-(2**31), 2**31, 99_991).astype("i4"), np.zeros(42_954, "i4")
    (kernel := ext.jit(text).kernel)(a, 7, out)
    assert plans_of(kernel)
    np.testing.assert_array_equal(out, np.trunc(a / 7))
    for divisor, message in ((0, "division by zero"), (-1, "division overflows")):
        with pytest.raises(ext.RuntimeCheckError, match=message):
            kernel(a, divisor, out)
