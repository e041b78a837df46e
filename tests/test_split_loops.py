"""Loops with branches, clamps and remainders run in pieces, with the same results and errors."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import MACHINES, buffer_of, eager_planner, plans_of

import xdsl_memref_ext as ext
from xdsl_memref_ext.cli import main
from xdsl_memref_ext.transforms import pipeline

PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
EXTREMES = [2**63 - 1, -(2**63), 2**63 - 20, 2**62, -1000]


class Program:
    """A nest over `%out` that reads `%a` at indices which are affine piece by piece."""

    def __init__(self, draw):
        self.draw, self.lines = draw, []

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def binary(self, name, a, b):
        a, b = (n if isinstance(n, str) else self.op(f"arith.constant {n} : index") for n in (a, b))
        return self.op(f"arith.{name} {a}, {b} : index")

    def shifted(self, index, taps):
        index = self.binary("addi", index, self.pick(0, 1, -1, -2, 7, "%s"))
        return self.binary(self.pick("addi", "subi"), index, self.pick(*taps, 0))

    def test(self, x, size):
        inside = self.binary("cmpi ult,", x, size)
        other = self.binary(f"cmpi {self.pick(*PREDICATES)},", x, self.pick(3, "%s", "%i", size))
        join = self.pick(None, None, "andi", "andi", "ori", "xori")
        return self.op(f"arith.{join} {inside}, {other} : i1") if join else inside

    def folded(self, x, size):
        """Mostly within `size`."""
        last = self.binary("subi", size, 1)
        match self.pick("clamp", "unsigned", "wrap", "affine", "mirror", "mask", "quotient"):
            case "clamp":
                return self.binary("minsi", self.binary("maxsi", x, 0), last)
            case "unsigned":
                return self.binary("minui", x, last)
            case "wrap":
                return self.binary(self.pick("remsi", "remui"), self.binary("addi", x, size), size)
            case "affine":
                form = self.pick("x mod n", "(x * -1) mod n", "(x * 2) mod n", "(x mod 19) mod n")
                return self.op(f"affine.apply affine_map<(x)[n] -> ({form})>({x})[{size}]")
            case "mirror":
                below = self.binary("cmpi slt,", x, 0)
                x = self.op(f"arith.select {below}, {self.binary('subi', 0, x)}, {x} : index")
                return self.binary("minsi", x, self.binary("subi", self.binary("muli", last, 2), x))
            case "mask":
                return self.binary("minsi", self.binary("andi", x, 31), last)
            case _:
                name = self.pick("divsi", "divui", "floordivsi")
                return self.binary("minui", self.binary(name, x, self.pick(20, "%s", size)), last)

    def element(self, taps):
        y, x = self.shifted("%i", taps[:1]), self.shifted("%j", taps[1:])
        if self.draw(st.booleans()):
            y, x = self.folded(y, "%h"), self.folded(x, "%w")
            return self.op(f"memref.load %a[{y}, {x}] : !m")
        inside = self.op(f"arith.andi {self.test(y, '%h')}, {self.test(x, '%w')} : i1")
        return self.op(
            f"""scf.if {inside} -> i32 {{
              %loaded = memref.load %a[{y}, {x}] : !m
              scf.yield %loaded : i32
            }} else {{ scf.yield %three : i32 }}"""
        )

    def text(self):
        if self.draw(st.booleans()):
            self.lines.append(
                f"""%value = scf.for %p = %c0 to {self.pick("%c2", "%taps")} step %c1
                iter_args(%sum = %three) -> i32 {{"""
            )
            term = self.element([self.pick("%p", 0), "%p"])
            scaled = self.op("arith.muli %sum, %three : i32")
            self.lines.append(f"scf.yield {self.op(f'arith.addi {scaled}, {term} : i32')} : i32 }}")
        else:
            self.lines.append(f"%value = arith.subi {self.element([])}, {self.element([])} : i32")
        column = self.folded(self.shifted("%j", []), "%n") if self.pick(0, 0, 0, 1) else "%j"
        store = f"memref.store %value, %out[%i, {column}] : !m"
        self.lines.append(
            f"scf.if {self.test('%j', '%w')} {{ {store} }}" if self.pick(0, 0, 0, 1) else store
        )
        return f"""!m = memref<?x?xi32>
        func.func @kernel(%a: !m, %out: !m, %s: index, %taps: index) {{
          %c0 = arith.constant 0 : index
          %c1 = arith.constant 1 : index
          %c2 = arith.constant 2 : index
          %step = arith.constant {self.pick(1, 1, 1, 2, 3)} : index
          %three = arith.constant 3 : i32
          %h = memref.dim %a, %c0 : !m
          %w = memref.dim %a, %c1 : !m
          %m = memref.dim %out, %c0 : !m
          %n = memref.dim %out, %c1 : !m
          scf.for %i = %c0 to %m step %c1 {{
            scf.for %j = {self.pick("%c0", "%c0", "%c2", "%i")} to %n step %step {{
              {chr(10).join(self.lines)}
            }}
          }}
          return
        }}"""


def unsplit(text):
    with patch.multiple(pipeline, split_loops=id, version_short_rows=id):
        return ext.jit(text).kernel


def outcome(kernel, shape, growth, start, *numbers):
    """All of memory afterwards, and the error. The result starts at `start` in the same buffer."""
    memory, wider = buffer_of(3000, "i4"), np.add(shape, growth)
    a, out = memory[: np.prod(shape)], memory[start : start + np.prod(wider)]
    try:
        kernel(a.reshape(shape), out.reshape(wider), *numbers)
    except ext.RuntimeCheckError as error:
        return memory.tolist(), str(error)
    return memory.tolist(), None


CALLS = st.tuples(
    st.tuples(st.integers(1, 6), st.sampled_from([40, 0, 1, 7, 17, 18, 33, 130])),
    st.tuples(st.integers(0, 2), st.sampled_from([0, 0, 2, 25])),
    st.sampled_from([1000, 1000, 0, 1]),
    st.one_of(st.integers(1, 4), st.integers(-3, 45), st.sampled_from(EXTREMES)),
    st.sampled_from([3, 0, 1, 20]),
)


@settings(max_examples=30)
@given(st.data(), MACHINES, st.lists(CALLS, min_size=6, max_size=6))
def test_pieces_do_what_the_loop_does(data, machine, calls):
    text = Program(data.draw).text()
    reference = unsplit(text)
    expected = [outcome(reference, *call) for call in calls]
    with eager_planner(**machine):
        kernel = ext.jit(text).kernel
        assert [outcome(kernel, *call) for call in calls] == expected


def row_kernel(body, loop="affine.for %j = 0 to %n"):
    return f"""!v = memref<?xi32>
    func.func @kernel(%a: !v, %out: !v) {{
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %n = memref.dim %a, %c0 : !v
      {loop} {{
        {body}
      }}
      return
    }}"""


GENERIC = """linalg.generic {indexing_maps = [affine_map<(j) -> (j)>], iterator_types = ["parallel"]}
    outs(%out : !v)"""
FORMS = {
    "padded": (
        row_kernel("""%v = affine.if affine_set<(j) : (j - 3 >= 0)>(%j) -> i32 {
          %l = affine.load %a[%j - 3] : !v
          affine.yield %l : i32
        } else { affine.yield %zero : i32 }
        affine.store %v, %out[%j] : !v"""),
        lambda a: np.pad(a, (3, 0))[:-3],
    ),
    "rolled": (
        row_kernel("""%v = affine.load %a[(%j + 3000) mod symbol(%n)] : !v
        affine.store %v, %out[%j] : !v"""),
        lambda a: np.roll(a, -3000),
    ),
    "clamped": (
        row_kernel(
            """^bb0(%old: i32):
            %j = linalg.index 0 : index
            %x = affine.min affine_map<(j)[n] -> (j + 2, n - 1)>(%j)[%n]
            %v = memref.load %a[%x] : !v
            linalg.yield %v : i32""",
            GENERIC,
        ),
        lambda a: np.pad(a, (0, 2), "edge")[2:],
    ),
    "tiled": (
        row_kernel(
            """affine.for %k = affine_map<(j) -> (j)>(%j)
                to min affine_map<(j)[n] -> (j + 24, n)>(%j)[%n] {
              %v = affine.load %a[%k] : !v
              affine.store %v, %out[%k] : !v
            }""",
            "affine.for %j = 0 to %n step 24",
        ),
        lambda a: a,
    ),
}


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize("form", FORMS)
def test_the_inside_of_the_loop_gets_a_kernel(form, checks):
    text, reference = FORMS[form]
    a, kernel = buffer_of(50_003, "i4"), ext.jit(text, checks=checks).kernel
    kernel(a, out := np.ones_like(a))
    np.testing.assert_array_equal(out, reference(a))
    assert plans_of(kernel)[0].schedules[0].tile.width > 1


def test_a_check_fails_at_its_own_iteration():
    a, kernel = buffer_of(50_000, "i4"), ext.jit(FORMS["padded"][0]).kernel
    with pytest.raises(ext.RuntimeCheckError, match=r":11:9: 'affine.store' op index 40000 "):
        kernel(a, out := np.ones(40_000, "i4"))
    np.testing.assert_array_equal(out[3:], a[:39_997])


def test_explain_gives_the_plan_of_the_inside(tmp_path, capsys):
    (path := tmp_path / "padded.mlir").write_text(FORMS["padded"][0])
    main(["explain", str(path)])
    text = capsys.readouterr().out
    assert "split: the edges of its range run as written\n    plan: 1 loop after merging" in text
    assert "no plan" not in text


@pytest.mark.parametrize("limit", [2**64, 2**63, 2**64 + 100, -(2**64), 100])
def test_a_branch_on_wide_integers(limit):
    text = row_kernel(f"""%wide = arith.index_cast %j : index to i128
        %limit = arith.constant {limit} : i128
        %beyond = arith.cmpi sge, %wide, %limit : i128
        scf.if %beyond {{ memref.store %zero, %out[%j] : !v }}""")
    ext.jit(text).kernel(out := np.ones(2000, "i4"), out)
    assert out.tolist() == [int(j < limit) for j in range(2000)]


def test_a_remainder_in_a_loop_whose_bounds_come_from_memory():
    text = row_kernel("""%c1 = arith.constant 1 : index
        %loaded = affine.load %a[%j] : !v
        %first = arith.index_cast %loaded : i32 to index
        %end = arith.addi %first, %c1 : index
        %v = scf.for %k = %first to %end step %c1 iter_args(%last = %zero) -> i32 {
          %x = affine.apply affine_map<(j, k)[n] -> ((j + k) mod n)>(%j, %k)[%n]
          %next = memref.load %a[%x] : !v
          scf.yield %next : i32
        }
        affine.store %v, %out[%j] : !v""")
    ext.jit(text).kernel(a := buffer_of(500, "i4"), out := np.ones(500, "i4"))
    np.testing.assert_array_equal(out, a[(np.arange(500) + a) % 500])
