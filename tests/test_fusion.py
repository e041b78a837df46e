"""Ops that follow one another on one buffer run as one nest, where that changes no result."""

from unittest.mock import patch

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
    placements,
    plans_of,
    shapes,
    strided,
)

import xdsl_memref_ext as ext
from xdsl_memref_ext.layout.loops import padding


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


def filled_reduction(element, maps, fills, body):
    """`maps` are the loops that index each input, and last those of the outputs."""
    *inputs, kept = maps
    maps, rank = [*inputs, *[kept] * fills], len(inputs[0])
    dims = [", ".join(f"d{k}" for k in axes) for axes in (range(rank), *maps)]
    names, types = [f"%m{k}" for k in range(len(maps))], [strided(len(m), element) for m in maps]
    ins, outs = slice(len(inputs)), slice(len(inputs), None)
    lines = [
        f"%f{k} = arith.constant {k}{'.0' * (element[0] == 'f')} : {element}\n"
        f"linalg.fill ins(%f{k} : {element}) outs({name} : {types[-1]})"
        for k, name in enumerate(names[outs], 2)
    ]
    return f"""func.func @kernel({", ".join(map("{}: {}".format, names, types))}) {{
      {chr(10).join(lines)}
      linalg.generic {{iterator_types = [{", ".join(['"reduction"'] * rank)}],
          indexing_maps = [{", ".join(f"affine_map<({dims[0]}) -> ({d})>" for d in dims[1:])}]}}
          ins({", ".join(names[ins])} : {", ".join(types[ins])})
          outs({", ".join(names[outs])} : {", ".join(types[outs])}) {{
      ^bb0({", ".join(f"%x{k}: {element}" for k in range(len(maps)))}):
        %i = linalg.index 0 : index
        {body}
        linalg.yield {", ".join(["%r", f"%x{len(inputs)}"][:fills])} : {", ".join([element] * fills)}
      }}
      return
    }}"""


@settings(max_examples=40)
@given(st.data(), shapes((2, 4), 20_000), REAL_ELEMENTS, MACHINES, st.integers(1, 2))
def test_fills_and_then_a_reduction(data, shape, element, machine, fills):
    draw, loops = data.draw, range(len(shape))
    kept = draw(st.lists(st.sampled_from(loops), min_size=1, max_size=len(shape) - 1, unique=True))
    maps = [draw(st.permutations(loops)), *[kept] * draw(st.integers(1, 2))]
    operands = [*maps, *[kept] * (fills - 1)]
    body = arithmetic(draw, element, [f"%x{k}" for k in range(len(operands))], ["%i"])
    placement = draw(placements([tuple(shape[axis] for axis in axes) for axes in operands]))
    text = filled_reduction(element, maps, fills, body)
    check_against_written(text, DTYPES[element], placement, machine)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("rows", "columns"), [(17, 2051), (64, 1024), (129, 333)])
def test_column_sums_wait_in_scratch_memory_between_blocks_of_rows(rows, columns, threads):
    text = filled_reduction("f32", [(0, 1), (1,)], 1, "%r = arith.addf %x1, %x0 : f32")
    views = [((rows, columns), 0, (columns, 1)), ((columns,), 70_001, (1,))]
    (plan,) = check_against_written(text, "f4", (views, 75_000), {"threads": threads})
    assert plan.schedules[0].paused_loops
    # More shares would cut the rows short.
    assert plan.shares == plan.threads == threads
    assert not plan.schedules[0].tile.nest.written[0].loads


def test_a_reduction_that_reads_its_output_sees_the_fill():
    text = filled_reduction("i32", [(0, 1), (0,), (0,)], 1, "%r = arith.addi %x1, %x0 : i32")
    a, out = np.ones((500, 40), "i4"), np.zeros(500, "i4")
    ext.jit(text).kernel(a, out, out)
    np.testing.assert_array_equal(out, 42)


ROW_OPS = [
    "linalg.reduce {{arith.{add}}} ins({x} : !m) outs(%sums : !v) dimensions = [1]",
    "linalg.broadcast ins(%sums : !v) outs({out} : !m) dimensions = [1]",
    "linalg.fill ins(%three : {element}) outs(%sums : !v)",
    "linalg.sub ins({x}, {out} : !m, !m) outs({out} : !m)",
    "memref.copy {x}, {out} : !m to !m",
    """scf.for %i = %c0 to %m step %c1 {{ scf.for %j = %c0 to %n step %c1 {{
      %x = memref.load {x}[%i, %j] : !m
      %y = memref.load %sums[%i] : !v
      %r = arith.{add} %x, %y : {element}
      memref.store %r, {out}[%i, %j] : !m
    }} }}""",
]


@settings(max_examples=40)
@given(st.data(), shapes((2, 2), 6_000), REAL_ELEMENTS, MACHINES, st.integers(2, 5))
def test_nests_in_turn_on_strips_of_rows(data, shape, element, machine, count):
    draw, is_float = data.draw, element[0] == "f"
    lines = [
        draw(st.sampled_from(ROW_OPS)).format(
            x=draw(st.sampled_from(["%a", "%a", "%b", "%below"])),
            out=draw(st.sampled_from(["%b", "%b", "%a"])),
            add="addf" if is_float else "addi",
            element=element,
        )
        for _ in range(count)
    ]
    text = f"""!m = {strided(2, element)}
    !v = {strided(1, element)}
    func.func @kernel(%a: !m, %whole: !m, %sums: !v) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %three = arith.constant {"3.0" if is_float else "3"} : {element}
      %m = memref.dim %a, %c0 : !m
      %n = memref.dim %a, %c1 : !m
      %b = memref.subview %whole[0, 0] [%m, %n] [1, 1] : !m to !m
      %below = memref.subview %whole[1, 0] [%m, %n] [1, 1] : !m to !m
      {chr(10).join(lines)}
      return
    }}"""
    placement = draw(placements([shape, (shape[0] + 1, shape[1]), shape[:1]]))
    check_against_written(text, DTYPES[element], placement, machine | {"block_bytes": 512})


JOIN = """!m = memref<?x?x?xi32>
!part = memref<?x?x?xi32, strided<[?, ?, 1], offset: ?>>
func.func @kernel(%a: !m, %b: !m, %out: !m) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %h = memref.dim %a, %c0 : !m
  %w = memref.dim %a, %c1 : !m
  %left = memref.dim %a, %c2 : !m
  %right = memref.dim %b, %c2 : !m
  %front = memref.subview %out[%c0, 0, 0] [%h, %w, %left] [1, 1, 1] : !m to !part
  memref.copy %a, %front : !m to !part
  %back = memref.subview %out[0, 0, %left] [%h, %w, %right] [1, 1, 1] : !m to !part
  memref.copy %b, %back : !m to !part
  return
}"""


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_join_goes_over_its_output_once(threads):
    a, b = np.split(np.arange(3 * 50_001 * 29, dtype="i4").reshape(3, -1, 29), [20], axis=2)
    a, b, kernel = a.copy(), b.copy(), ext.jit(JOIN, threads=threads).kernel
    kernel(a, b, out := np.zeros((3, 50_001, 29), "i4"))
    np.testing.assert_array_equal(out, np.concatenate([a, b], axis=2))
    (plan,) = plans_of(kernel)
    assert plan.strips and plan.threads == threads


def test_a_large_join_that_does_not_fit_still_has_its_first_part():
    a, out = np.ones((3, 50_000, 8), "i4"), np.zeros((3, 50_000, 12), "i4")
    with pytest.raises(ext.RuntimeCheckError, match=r":13:3: 'memref.subview'"):
        ext.jit(JOIN).kernel(a, a, out)
    assert out[..., :8].all() and not out[..., 8:].any()


def test_an_allocation_that_fails_comes_after_the_nest_before_it():
    huge = "%unused = memref.alloc() : memref<1000000000000000xi8>\n  %back ="
    text = JOIN.replace("%back =", huge).replace(
        "return", "memref.dealloc %unused : memref<1000000000000000xi8>\n return"
    )
    a, out = np.ones((3, 50_000, 8), "i4"), np.zeros((3, 50_000, 16), "i4")
    with pytest.raises(ext.RuntimeCheckError, match="out of memory"):
        ext.jit(text).kernel(a, a, out)
    assert out[..., :8].all() and not out[..., 8:].any()


def padded_copy(element, starts, steps=(1, 1, 1)):
    kind = strided(3, element)
    value = "7.0" if element[0] == "f" else "7"
    sizes = (
        f"%c{k} = arith.constant {k} : index\n%n{k} = memref.dim %a, %c{k} : !m" for k in range(3)
    )
    return f"""!m = {kind}
    func.func @kernel(%a: !m, %out: !m) {{
      {chr(10).join(sizes)}
      %value = arith.constant {value} : {element}
      linalg.fill ins(%value : {element}) outs(%out : !m)
      %window = memref.subview %out{list(starts)} [%n0, %n1, %n2] {list(steps)} : !m to !m
      memref.copy %a, %window : !m to !m
      return
    }}"""


@settings(max_examples=40)
@given(st.data(), shapes((3, 3), 6_000), REAL_ELEMENTS, MACHINES)
def test_a_fill_and_then_a_window_of_it(data, shape, element, machine):
    starts, ends = (data.draw(st.tuples(*[st.sampled_from([0, 1, 3, 20])] * 3)) for _ in "se")
    steps = data.draw(st.sampled_from([(1, 1, 1), (1, 1, 1), (1, 2, 1)]))
    whole = tuple(start + n * step + end for start, n, step, end in zip(starts, shape, steps, ends))
    placement, machine = data.draw(placements([shape, whole])), machine | {"block_bytes": 4096}
    with patch.object(padding, "_SHORTEST_RUN_BYTES", 0):
        check_against_written(
            padded_copy(element, starts, steps), DTYPES[element], placement, machine
        )


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_padding_writes_each_element_once(threads):
    a, out = (
        np.arange(3 * 900 * 900, dtype="i4").reshape(3, 900, 900),
        np.zeros((3, 905, 903), "i4"),
    )
    (kernel := ext.jit(padded_copy("i32", (0, 2, 3)), threads=threads).kernel)(a, out)
    np.testing.assert_array_equal(out, np.pad(a, [(0, 0), (2, 3), (3, 0)], constant_values=7))
    (plan,) = plans_of(kernel)
    assert len(plan.schedules) == 4 and plan.threads == threads
