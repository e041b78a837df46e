"""Ops that follow one another on one buffer run as one nest, where that changes no result."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    check_against_written,
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext


@settings(max_examples=40)
@given(st.data(), shapes((2, 2), 6_000), REAL_ELEMENTS, MACHINES, st.integers(2, 4))
def test_ops_in_turn(data, shape, element, machine, count):
    draw, kind, lines = data.draw, strided(2, element), []
    starts, steps = st.sampled_from([0, 0, 0, 1, "%n"]), st.sampled_from([1, 1, 2])

    def view(buffers):
        name, start = f"%v{len(lines)}", draw(starts)
        place = f"[{draw(st.sampled_from([0, 0, 0, 1]))}, {start}] [%m, %n] [1, {1 if start == '%n' else draw(steps)}]"
        lines.append(f"{name} = memref.subview {draw(st.sampled_from(buffers))}{place} : !m to !m")
        return name

    for _ in range(count):
        x, y, out = view(["%a", "%a", "%b"]), view(["%a", "%b"]), view(["%b"])
        forms = [
            f"memref.copy {x}, {out} : !m to !m",
            f"linalg.sub ins({x}, {y} : !m, !m) outs({out} : !m)",
            f"linalg.add ins({x}, {out} : !m, !m) outs({out} : !m)",
            f"linalg.fill ins(%three : {element}) outs({out} : !m)",
        ]
        lines.append(draw(st.sampled_from(forms)))
    text = f"""!m = {kind}
    func.func @kernel(%a: !m, %b: !m) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %three = arith.constant {"3.0" if element[0] == "f" else "3"} : {element}
      %rows = memref.dim %a, %c0 : !m
      %columns = memref.dim %a, %c1 : !m
      %m = arith.subi %rows, %c1 : index
      %n = affine.apply affine_map<()[n] -> (n floordiv 2)>()[%columns]
      {chr(10).join(lines)}
      return
    }}"""
    placement = draw(placements([(shape[0] + 1, 2 * shape[1])] * 2))
    check_against_written(text, DTYPES[element], placement, machine)


PAIRS = """!v = memref<?xi16>
!even = memref<?xi16, strided<[2]>>
!odd = memref<?xi16, strided<[2], offset: 1>>
func.func @kernel(%a: !v, %b: !v, %out: !v) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : !v
  %even = memref.subview %out[0] [%n] [2] : !v to !even
  memref.copy %a, %even : !v to !even
  %odd = memref.subview %out[1] [%n] [2] : !v to !odd
  linalg.copy ins(%b : !v) outs(%odd : !odd)
  return
}"""


def test_two_stepped_copies_become_one_interleave():
    a, b = np.arange(40_000, dtype="i2").reshape(2, -1)
    (kernel := ext.jit(PAIRS).kernel)(a, b, out := np.zeros(40_000, "i2"))
    np.testing.assert_array_equal(out, np.stack([a, b], axis=1).ravel())
    (plan,) = plans_of(kernel)
    assert [stream.stores for stream in plan.schedules[0].tile.nest.written] == [{0, 1}]


def test_check_between_two_ops_fails_after_the_first_has_run():
    a, kernel = np.ones(20_000, "i2"), ext.jit(PAIRS).kernel
    kernel(a, a, np.zeros(40_000, "i2"))
    with pytest.raises(ext.RuntimeCheckError, match=":10:3: 'linalg.copy' op shapes differ"):
        kernel(a, a[1:], out := np.zeros(40_000, "i2"))
    np.testing.assert_array_equal(out, [1, 0] * 20_000)


@pytest.mark.parametrize("target", [((40, 50), 100, (50, 1)), ((40, 50), 100, (0, 1))])
@pytest.mark.parametrize("shift", [0, 50])
def test_second_op_sees_all_that_the_first_wrote(target, shift):
    text = f"""!m = {strided(2, "i32")}
    func.func @kernel(%a: !m, %b: !m, %c: !m, %d: !m) {{
      %c0 = arith.constant 0 : index
      %m = memref.dim %a, %c0 : !m
      %x = memref.subview %b[0, 0] [%m, 50] [1, 1] : !m to !rows
      %y = memref.subview %d[0, 0] [%m, 50] [1, 1] : !m to !rows
      linalg.add ins(%a, %x : !m, !rows) outs(%x : !rows)
      linalg.add ins(%a, %c : !m, !m) outs(%y : !rows)
      return
    }}""".replace("!rows", "memref<?x50xi32, strided<[?, ?], offset: ?>>")
    shape, first, strides = target
    views = [
        (shape, 3000, (50, 1)),
        target,
        (shape, first + shift, strides),
        (shape, 6000, (50, 1)),
    ]
    fused, *_ = check_against_written(text, "i4", (views, 8000), {})
    assert bool(fused.schedules) == (shift == 0 and strides[0] != 0)
