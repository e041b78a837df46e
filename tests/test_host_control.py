"""Every form of control flow and of indexing, run natively, against the same loops in Python."""

from itertools import product

import numpy as np
import pytest
from xdsl.transforms.canonicalize import CanonicalizePass
from xdsl.transforms.common_subexpression_elimination import CommonSubexpressionEliminationPass

import xdsl_memref_ext as ext

# `@note` appends a number to a trace, which shows the order of iterations as well as their values.
TRACED = """
func.func private @note(%trace: memref<?xindex>, %value: index) {{
  %count = affine.load %trace[0] : memref<?xindex>
  %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%count)
  memref.store %value, %trace[%next] : memref<?xindex>
  affine.store %next, %trace[0] : memref<?xindex>
  return
}}
func.func @f(%trace: memref<?xindex>, %a: index, %b: index) {{
  %0 = arith.constant 0 : index
  %1 = arith.constant 1 : index
  %2 = arith.constant 2 : index
  {}
  return
}}"""


def note(*values):
    call = " func.call @note(%trace, {}) : (memref<?xindex>, index) -> ()\n"
    return "".join(map(call.format, values))


def flat(rows):
    return [value for row in rows for value in row]


def digits(values, start=0):
    for value in values:
        start = 2 * start + value
    return start


def collatz(n):
    return [n, *collatz(3 * n + 1 if n % 2 else n // 2)] if n > 1 else []


CASES = {
    "floor semantics": (
        """%x = affine.apply affine_map<(d0) -> (d0 mod 4)>(%a)
        %y = affine.apply affine_map<(d0) -> (d0 floordiv 3 + d0 mod 3 * 100)>(%a)
        %z = affine.apply affine_map<(d0)[s0] -> (d0 ceildiv (s0 + 8))>(%a)[%b]
        %w = affine.apply affine_map<(d0)[s0] -> (d0 mod (s0 + 8) * s0)>(%a)[%b]
        %l = affine.min affine_map<(d0, d1) -> (d0, d1, 2)>(%a, %b)
        %h = affine.max affine_map<(d0, d1) -> (d0 ceildiv 4, -d1)>(%a, %b)"""
        + note("%x", "%y", "%z", "%w", "%l", "%h"),
        lambda a, b: [
            *(a % 4, a // 3 + a % 3 * 100, -(-a // (b + 8)), a % (b + 8) * b),
            *(min(a, b, 2), max(-(-a // 4), -b)),
        ],
    ),
    "linearize and delinearize": (
        """%n = affine.apply affine_map<(d0) -> (d0 + 8)>(%b)
        %d:3 = affine.delinearize_index %a into (2, %n) : index, index, index
        %e:2 = affine.delinearize_index %a into (%n, 3) : index, index
        %l = affine.linearize_index [%a, %b, %1] by (%n, 5) : index
        %m = affine.linearize_index [%a, %b] by (%n, 3) : index"""
        + note("%d#0", "%d#1", "%d#2", "%e#0", "%e#1", "%l", "%m"),
        lambda a, b: [
            *(*divmod(a // (b + 8), 2), a % (b + 8), *divmod(a, 3)),
            *((a * (b + 8) + b) * 5 + 1, a * 3 + b),
        ],
    ),
    "affine.for": (
        f"""affine.for %i = %a to %b step 3 {{
          affine.for %j = max affine_map<(d0) -> (d0, -2)>(%i)
              to min affine_map<(d0)[s0] -> (d0 + 3, s0)>(%i)[%b] {{ {note("%j")} }}
        }}""",
        lambda a, b: flat(range(max(i, -2), min(i + 3, b)) for i in range(a, b, 3)),
    ),
    "affine.for that swaps": (
        """%r:2 = affine.for %i = %a to %b iter_args(%x = %0, %y = %1) -> (index, index) {
          affine.yield %y, %x : index, index
        }"""
        + note("%r#0", "%r#1"),
        lambda a, b: [1, 0] if len(range(a, b)) % 2 else [0, 1],
    ),
    "affine.if": (
        f"""affine.if affine_set<(d0) : (d0 mod 2 == 0)>(%a) {{ {note("%a")} }}
        %r = affine.if affine_set<(d0)[s0] : (d0 >= s0, d0 <= 3)>(%a)[%b] -> index {{
          affine.yield %1 : index
        }} else {{
          affine.yield %2 : index
        }}
        {note("%r")}""",
        lambda a, b: [a] * (a % 2 == 0) + [1 if b <= a <= 3 else 2],
    ),
    "affine.parallel": (
        f"""affine.parallel (%i, %j) = (max(symbol(%a), -1), 0) to (3, min(symbol(%b), 4))
            step (1, 2) {{ {note("%i", "%j")} }}""",
        lambda a, b: flat(product(range(max(a, -1), 3), range(0, min(b, 4), 2))),
    ),
    "affine.parallel reductions": (
        """%r:5 = affine.parallel (%i) = (symbol(%a)) to (symbol(%b))
            reduce ("addi", "muli", "maxs", "minu", "maximumf") -> (index, index, i64, i64, f32) {
          %n = arith.index_cast %i : index to i64
          %x = arith.sitofp %n : i64 to f32
          affine.yield %i, %2, %n, %n, %x : index, index, i64, i64, f32
        }
        %high = arith.index_cast %r#2 : i64 to index
        %low = arith.index_cast %r#3 : i64 to index
        %bits = arith.bitcast %r#4 : f32 to i32
        %top = arith.index_cast %bits : i32 to index"""
        + note("%r#0", "%r#1", "%high", "%low", "%top"),
        lambda a, b: [
            *(sum(range(a, b)), 2 ** len(range(a, b)), max(range(a, b), default=-(2**63))),
            min(range(a, b), key=lambda n: n % 2**64, default=-1),
            np.float32(max(range(a, b), default=-np.inf)).view(np.int32),
        ],
    ),
    "scf.parallel reduces in order": (
        """%r = scf.parallel (%i, %j) = (%a, %0) to (%b, %2) step (%2, %1) init (%1) -> index {
          %v = arith.addi %i, %j : index
          scf.reduce(%v : index) {
          ^bb0(%total: index, %next: index):
            %twice = arith.addi %total, %total : index
            %sum = arith.addi %twice, %next : index
            scf.reduce.return %sum : index
          }
        }"""
        + note("%r"),
        lambda a, b: [digits((i + j for i in range(a, b, 2) for j in range(2)), 1)],
    ),
    "scf.forall": (
        f"""scf.forall (%i, %j) = (%a, 1) to (2, %b) step (%2, 3) {{ {note("%i", "%j")} }}
        scf.forall (%i) in (%b) {{ {note("%i")} }}""",
        lambda a, b: [*flat(product(range(a, 2, 2), range(1, b, 3))), *range(b)],
    ),
    "unsigned and narrow scf.for": (
        f"""%from = arith.index_cast %a : index to i8
        %to = arith.index_cast %b : index to i8
        %step = arith.constant 1 : i8
        scf.for unsigned %i = %from to %to step %step : i8 {{
          %n = arith.index_castui %i : i8 to index {note("%n")}
        }}
        scf.for %i = %from to %to step %step : i8 {{
          %n = arith.index_cast %i : i8 to index {note("%n")}
        }}""",
        lambda a, b: [*range(a % 256, b % 256), *range(a, b)],
    ),
    "unsigned scf.for with constant bounds": (
        f"""%from = arith.constant 126 : i8
        %to = arith.constant 130 : i8
        %step = arith.constant 1 : i8
        scf.for unsigned %i = %from to %to step %step : i8 {{ {note("%a")} }}""",
        lambda a, b: [a] * 4,
    ),
    "index constants wrap": (
        f"""%big = arith.constant 0x4000000000000000 : index
        %negative = arith.muli %big, %2 : index
        scf.for %i = %0 to %negative step %negative {{ {note("%a")} }}
        {note("%negative")}""",
        lambda a, b: [-(2**63)],
    ),
    "equal vectors": (
        """%v = vector.broadcast %a : index to vector<2xindex>
        %c = arith.cmpi sle, %v, %v : vector<2xindex>
        %w = arith.index_castui %c : vector<2xi1> to vector<2xindex>
        %r = vector.reduction <add>, %w : vector<2xindex> into index"""
        + note("%r"),
        lambda a, b: [2],
    ),
    "scf.while": (
        f"""%r = scf.while (%n = %a) : (index) -> index {{
          %more = index.cmp sgt(%n, %1)
          scf.condition(%more) %n : index
        }} do {{
        ^bb0(%n: index):
          {note("%n")}
          %bit = arith.index_cast %n : index to i1
          %next = scf.if %bit -> index {{
            %up = affine.apply affine_map<(d0) -> (3 * d0 + 1)>(%n)
            scf.yield %up : index
          }} else {{
            %down = index.shrs %n, %1
            scf.yield %down : index
          }}
          scf.yield %next : index
        }}
        {note("%r")}""",
        lambda a, b: [*collatz(a), min(a, 1)],
    ),
    "scf.index_switch and execute_region": (
        """%r = scf.index_switch %a -> index
        case -7 { scf.yield %1 : index }
        case 0x100000003 { scf.yield %2 : index }
        default {
          %e = scf.execute_region -> index {
            %less = index.cmp slt(%a, %b)
            cf.cond_br %less, ^first, ^second
          ^first:
            scf.yield %a : index
          ^second:
            scf.yield %b : index
          }
          scf.yield %e : index
        }"""
        + note("%r"),
        lambda a, b: [1 if a == -7 else min(a, b)],
    ),
    "blocks out of order": (
        f"""cf.br ^define
        ^use:
          %y = affine.apply affine_map<(d0) -> (d0 * 2)>(%x)
          cf.br ^last
        ^define:
          %x = affine.max affine_map<(d0) -> (d0, 0)>(%a)
          cf.br ^use
        ^last:
          affine.for %i = %x to %y {{ {note("%i")} }}""",
        lambda a, b: range(max(a, 0), 2 * max(a, 0)),
    ),
    "atomic update": (
        """%cell = memref.alloca() : memref<i64>
        %n = arith.index_cast %a : index to i64
        memref.store %n, %cell[] : memref<i64>
        %old = memref.generic_atomic_rmw %cell[] : memref<i64> {
        ^bb0(%now: i64):
          %square = arith.muli %now, %now : i64
          memref.atomic_yield %square : i64
        }
        %new = memref.load %cell[] : memref<i64>
        %x = arith.index_cast %old : i64 to index
        %y = arith.index_cast %new : i64 to index"""
        + note("%x", "%y"),
        lambda a, b: [a, a * a],
    ),
}


@pytest.mark.parametrize("simplified", [False, True], ids=["plain", "simplified"])
@pytest.mark.parametrize("name", CASES)
def test_control_flow(name, simplified):
    body, oracle = CASES[name]
    ctx = ext.make_context()
    module = ext.parse(TRACED.format(body), ctx=ctx)
    if simplified:
        CanonicalizePass().apply(ctx, module)
        CommonSubexpressionEliminationPass().apply(ctx, module)
    lib = ext.jit(module)
    for a, b in product((-7, -1, 0, 3, 6), repeat=2):
        trace = np.zeros(300, np.int64)
        lib.f(trace, a, b)
        assert trace[1 : trace[0] + 1].tolist() == list(oracle(a, b)), (a, b)


def test_a_basis_of_zero_is_caught():
    lib = ext.jit(
        TRACED.format("%d:2 = affine.delinearize_index %a into (%b) : index, index" + note("%d#0"))
    )
    with pytest.raises(ext.RuntimeCheckError, match="division by zero"):
        lib.f(np.zeros(2, np.int64), 5, 0)


def test_a_module_in_a_module_is_run():
    text = "module { module { func.func @f(%a: i32) -> i32 { return %a : i32 } } }"
    assert ext.jit(text).f(4) == 4


@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("layout", ["", ", strided<[?, ?], offset: ?>"])
def test_transfers_stop_at_the_edge(layout, axis, masked):
    matrix, mask = f"memref<?x?xf32{layout}>", ", %mask" * masked
    along = f"{{permutation_map = affine_map<(d0, d1) -> (d{axis})>}}"
    lib = ext.jit(f"""
    func.func @f(%m: {matrix}, %out: memref<4xf32>, %i: index, %n: index) {{
      %pad = arith.constant -1.0 : f32
      %mask = vector.create_mask %n : vector<4xi1>
      %v = vector.transfer_read %m[%i, %i], %pad{mask} {along} : {matrix}, vector<4xf32>
      affine.vector_store %v, %out[0] : memref<4xf32>, vector<4xf32>
      %w = arith.negf %v : vector<4xf32>
      vector.transfer_write %w, %m[%i, %i]{mask} {along} : vector<4xf32>, {matrix}
      return
    }}""")
    for start, count in product(range(6), (-1, 3, 9)):
        m, out = np.arange(1, 37, dtype=np.float32).reshape(6, 6), np.zeros(4, np.float32)
        m = m[::-1, ::-1] if layout else m
        wanted = m.copy()
        lanes = (wanted[start, start:] if axis else wanted[start:, start])[:4]
        lanes = lanes[: max(count, 0)] if masked else lanes
        lib.f(m, out, start, count)
        assert out.tolist() == [*lanes, *[-1] * (4 - len(lanes))]
        lanes *= -1
        assert (m == wanted).all()


def test_ways_to_fill_a_vector():
    lib = ext.jit("""
    func.func @f(%m: memref<3xindex>, %out: memref<3x4xindex>, %a: index) {
      %0 = arith.constant 0 : index
      %mask = vector.constant_mask [3] : vector<4xi1>
      %step = vector.step : vector<4xindex>
      %splat = vector.splat %a : vector<4xindex>
      %listed = vector.from_elements %a, %0, %0, %a : vector<4xindex>
      %loaded = vector.maskedload %m[%0], %mask, %splat
          : memref<3xindex>, vector<4xi1>, vector<4xindex> into vector<4xindex>
      vector.maskedstore %m[%0], %mask, %step : memref<3xindex>, vector<4xi1>, vector<4xindex>
      affine.vector_store %loaded, %out[0, 0] : memref<3x4xindex>, vector<4xindex>
      affine.vector_store %listed, %out[1, 0] : memref<3x4xindex>, vector<4xindex>
      %again = affine.vector_load %out[0, 2] : memref<3x4xindex>, vector<2xindex>
      affine.vector_store %again, %out[2, 1] : memref<3x4xindex>, vector<2xindex>
      return
    }""")
    m, out = np.array([5, 6, 7]), np.zeros((3, 4), np.int64)
    lib.f(m, out, 9)
    assert m.tolist() == [0, 1, 2]
    assert out.tolist() == [[5, 6, 7, 9], [9, 0, 0, 9], [0, 7, 9, 0]]


@pytest.mark.parametrize(
    ("element", "values", "wanted"),
    [
        (
            "i32",
            [6, -3, 7],
            {"add": 10, "mul": -126, "minsi": -3, "maxsi": 7, "minui": 6, "maxui": -3}
            | {"and": 4, "or": -1, "xor": -4},
        ),
        (
            "f32",
            [2.0**24, 1, -(2.0**24)],
            {"add": 0, "mul": -(2**48), "minnumf": -(2**24), "maximumf": 2**24},
        ),
    ],
)
def test_reductions_of_a_vector(element, values, wanted):
    def function(kind):
        three, two = (f"vector<{lanes}x{element}>" for lanes in (3, 2))
        return f"""func.func @{kind}(%a: {element}, %b: {element}, %c: {element})
            -> ({element}, {element}) {{
          %all = vector.from_elements %a, %b, %c : {three}
          %rest = vector.shuffle %all, %all [1, 5] : {three}, {three}
          %x = vector.reduction <{kind}>, %all : {three} into {element}
          %y = vector.reduction <{kind}>, %rest, %a : {two} into {element}
          return %x, %y : {element}, {element}
        }}"""

    lib = ext.jit("\n".join(map(function, wanted)))
    for kind, result in wanted.items():
        assert tuple(lib[kind](*values)) == (result, result), kind
