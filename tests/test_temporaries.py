"""A nest that only fills a temporary becomes part of the nest that reads it."""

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
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext

PRELUDE = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%m = memref.dim %out, %c0 : !m
%n = memref.dim %out, %c1 : !m
%m1 = arith.addi %m, %c1 : index
%n1 = arith.addi %n, %c1 : index
%last = arith.subi %n, %c1 : index
%count = arith.muli %m, %n : index"""


def kernel_text(element, *lines):
    return f"""!m = {strided(2, element)}
    !t = memref<?x?x{element}>
    !flat = memref<?x{element}>
    func.func @kernel(%a: !m, %b: !m, %out: !m) {{
      {PRELUDE}
      %three = arith.constant {"3.0" if element[0] == "f" else "3"} : {element}
      {chr(10).join(lines)}
      return
    }}"""


class Chain:
    """Each step reads an argument or the temporary before it, and writes an m x n view."""

    def __init__(self, draw, element):
        self.draw, self.element, self.lines = draw, element, []

    def value(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def temporary(self):
        """A view to write and views to read. All that is read is written."""
        how = self.draw(st.sampled_from(["plain", "turned", "reversed", "reshaped", "padded"]))
        sizes = {"turned": "%n, %m", "padded": "%m1, %n1"}.get(how, "%m, %n")
        buffer = self.value(f"memref.alloc({sizes}) : !t")
        view = self.value(f"memref.cast {buffer} : !t to !m")
        if how == "turned":
            view = self.value(f"memref.transpose {view} (i, j) -> (j, i) : !m to !m")
        if how == "padded":
            view = self.value(f"memref.subview {view}[1, 1] [%m, %n] [1, 1] : !m to !m")
        if how == "reversed":
            return view, [
                view,
                self.value(f"memref.subview {view}[0, %last] [%m, %n] [1, -1] : !m to !m"),
            ]
        if how == "reshaped":
            place = "offset: [0], sizes: [%m, %n], strides: [1, %m]"
            return view, [self.value(f"memref.reinterpret_cast {buffer} to {place} : !t to !m")]
        return view, [view]

    def step(self, x, y, out):
        element = self.element
        body = arithmetic(self.draw, element, ["%x", "%y"], ["%i", "%j"])
        loops = "scf.for %i = %c0 to %m step %c1 {"
        columns = "scf.for %j = %c0 to %n step %c1"
        loads = f"%x = memref.load {x}[%i, %j] : !m\n%y = memref.load {y}[%i, %c0] : !m"
        forms = [
            f"memref.copy {x}, {out} : !m to !m",
            f"linalg.sub ins({x}, {y} : !m, !m) outs({out} : !m)",
            f"linalg.fill ins(%three : {element}) outs({out} : !m)",
            f"{loops} {columns} {{ {loads}\n{body}\nmemref.store %r, {out}[%i, %j] : !m }} }}",
        ]
        if out == "%out":
            forms += [
                f"linalg.add ins({x}, %out : !m, !m) outs(%out : !m)",
                f"""{loops} %s = {columns} iter_args(%y = %three) -> {element} {{
                  %x = memref.load {x}[%i, %j] : !m
                  {body}
                  scf.yield %r : {element} }}
                memref.store %s, %out[%i, %c0] : !m }}""",
            ]
        self.lines.append(self.draw(st.sampled_from(forms)))

    def text(self, count):
        sources = ["%a"]
        for position in range(count):
            out, readable = self.temporary() if position < count - 1 else ("%out", [])
            others = st.sampled_from([*sources, "%a", "%b"])
            self.step(self.draw(st.sampled_from(sources)), self.draw(others), out)
            sources = readable
        return kernel_text(self.element, *self.lines)


@settings(max_examples=40)
@given(st.data(), shapes((2, 2), 6_000), REAL_ELEMENTS, MACHINES, st.integers(2, 4))
def test_chain_through_temporaries(data, shape, element, machine, count):
    text = Chain(data.draw, element).text(count)
    check_against_written(text, DTYPES[element], data.draw(placements([shape] * 3)), machine)


TURNED = """%t = memref.alloc(%n, %m) : !t
linalg.transpose ins(%a : !m) outs(%t : !t) permutation = [1, 0]"""
FLAT_COPY = """%flat = memref.collapse_shape %t [[0, 1]] : !t into !flat
%target = memref.reinterpret_cast %out to offset: [0], sizes: [%count], strides: [1] : !m to !flat
memref.copy %flat, %target : !flat to !flat"""
RESHAPED_SUM = """%shape = memref.alloca() : memref<2xindex>
memref.store %m, %shape[%c0] : memref<2xindex>
memref.store %n, %shape[%c1] : memref<2xindex>
%r = memref.reshape %t(%shape) : (!t, memref<2xindex>) -> !t
linalg.add ins(%r, %b : !t, !m) outs(%out : !m)"""


def run(*lines, shape=(192, 96)):
    a, b, out = buffer_of(3 * np.prod(shape), "f4").reshape(3, *shape)
    kernel = ext.jit(kernel_text("f32", *lines)).kernel
    kernel(a, b, out)
    return a, b, out, [len(plan.schedules) for plan in plans_of(kernel)]


def test_a_flat_view_of_a_transposed_copy_is_one_nest():
    a, _, out, plans = run(TURNED, FLAT_COPY)
    np.testing.assert_array_equal(out.ravel(), a.T.ravel())
    assert plans == [1]


@pytest.mark.parametrize(("shape", "expected"), [((96, 192), [1]), ((191, 97), [0, 1, 1])])
def test_a_reshape_is_followed_if_its_rows_are_whole_rows_of_the_temporary(shape, expected):
    a, b, out, plans = run(TURNED, RESHAPED_SUM, shape=shape)
    np.testing.assert_array_equal(out, a.T.reshape(shape) + b)
    assert plans == expected


@pytest.mark.parametrize(
    ("between", "after"),
    [
        ("memref.store %three, %a[%c1, %c1] : !m", ""),
        ("memref.store %three, %t[%c1, %c1] : !t", ""),
        ("", "%x = memref.load %t[%c1, %c1] : !t\nmemref.store %x, %b[%c0, %c0] : !m"),
    ],
)
def test_a_temporary_stays_if_another_op_can_tell(between, after):
    *_, plans = run(TURNED, between, FLAT_COPY, after)
    assert plans == [1, 1]


def test_a_costly_element_is_not_computed_for_each_reader():
    a, _, out, plans = run(
        """%row = memref.subview %a[0, 0] [%c1, %n] [1, 1] : !m to !m
        %t = memref.alloc(%c1, %n) : !t
        linalg.sqrt ins(%row : !m) outs(%t : !t)
        %all = memref.reinterpret_cast %t to offset: [0], sizes: [%m, %n], strides: [0, 1] : !t to !m
        memref.copy %all, %out : !m to !m"""
    )
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(out, np.broadcast_to(np.sqrt(a[0]), out.shape))
    assert plans == [0, 1]


def test_the_consumer_may_overwrite_the_input_of_the_producer():
    kernel = ext.jit(kernel_text("i32", TURNED, "memref.copy %t, %out : !t to !m")).kernel
    a = buffer_of(200 * 200, "i4").reshape(200, 200)
    expected = a.T.copy()
    kernel(a, a, a)
    np.testing.assert_array_equal(a, expected)


@pytest.mark.parametrize("shape", [(2, 2), (192, 96)])
def test_a_producer_reads_a_local_buffer_before_it_changes(shape):
    a, _, out, _ = run(
        """%factor = memref.alloca() : memref<f32>
        %zero = arith.constant 0.0 : f32
        memref.store %three, %factor[] : memref<f32>
        %t = memref.alloc(%m, %n) : !t
        scf.for %i = %c0 to %m step %c1 { scf.for %j = %c0 to %n step %c1 {
          %x = memref.load %a[%i, %j] : !m
          %f = memref.load %factor[] : memref<f32>
          %y = arith.mulf %x, %f : f32
          memref.store %y, %t[%i, %j] : !t
        } }
        memref.store %zero, %factor[] : memref<f32>
        memref.copy %t, %out : !t to !m""",
        shape=shape,
    )
    np.testing.assert_array_equal(out, 3 * a)


def test_the_first_of_two_errors_is_reported():
    with pytest.raises(ext.RuntimeCheckError, match="'memref.load' op index 96"):
        run(
            """%t = memref.alloc(%m, %n1) : !t
            scf.for %i = %c0 to %m step %c1 { scf.for %j = %c0 to %n1 step %c1 {
              %x = memref.load %a[%i, %j] : !m
              memref.store %x, %t[%i, %j] : !t
            } }
            linalg.add ins(%t, %b : !t, !m) outs(%out : !m)"""
        )


SCALED_BY_SUMS = """%t = memref.alloc(%m, %n) : !t
linalg.sub ins(%a, %b : !m, !m) outs(%t : !t)
%sums = memref.alloc(%m) : !flat
linalg.fill ins(%three : i32) outs(%sums : !flat)
linalg.reduce {arith.addi} ins(%t : !t) outs(%sums : !flat) dimensions = [1]
%all = memref.alloc(%m, %n) : !t
linalg.broadcast ins(%sums : !flat) outs(%all : !t) dimensions = [1]
linalg.mul ins(%t, %all : !t, !t) outs(%out : !m)"""


@settings(max_examples=15)
@given(st.data(), shapes((2, 2), 20_000), MACHINES)
def test_strips_take_turns_in_a_temporary(data, shape, machine):
    text = kernel_text("i32", SCALED_BY_SUMS)
    placement = data.draw(placements([shape] * 3))
    check_against_written(text, "i4", placement, machine | {"block_bytes": 512})


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_temporary_holds_only_a_strip(threads):
    a, b, out = buffer_of(3 * 50_003 * 44, "i4").reshape(3, -1, 44)
    kernel = ext.jit(kernel_text("i32", SCALED_BY_SUMS), threads=threads).kernel
    kernel(a, b, out)
    np.testing.assert_array_equal(out, (a - b) * (3 + (a - b).sum(1, "i4", keepdims=True)))
    (plan,) = plans_of(kernel)
    assert plan.strips.reused and plan.threads == threads
