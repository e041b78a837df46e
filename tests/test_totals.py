"""Nests that reduce a whole array to a few numbers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from planning import (
    DTYPES,
    MACHINES,
    REAL_ELEMENTS,
    buffer_of,
    eager_planner,
    placements,
    plans_of,
    shapes,
    strided,
    views_of,
)

import xdsl_memref_ext as ext


def total(kind, results, update):
    """`update` makes `%r0`... from the element `%x`, its number `%at`, and `%s0`..."""
    kinds, count = ", ".join(results), range(len(results))
    f, o, p, r = (", ".join(f"%{name}{k}" for k in count) for name in "fopr")
    first = ", ".join(f"%f{k}: {result}" for k, result in enumerate(results))
    outer, inner = (", ".join(f"%{a}{k} = %{b}{k}" for k in count) for a, b in ("qf", "sq"))
    return f"""func.func @kernel(%a: {kind}, {first}) -> ({kinds}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %h = memref.dim %a, %c0 : {kind}
      %w = memref.dim %a, %c1 : {kind}
      {o} = scf.for %i = %c0 to %h step %c1 iter_args({outer}) -> ({kinds}) {{
        {p} = scf.for %j = %c0 to %w step %c1 iter_args({inner}) -> ({kinds}) {{
          %x = memref.load %a[%i, %j] : {kind}
          %at = affine.apply affine_map<(i, j)[w] -> (i * w + j)>(%i, %j)[%w]
          {update}
          scf.yield {r} : {kinds}
        }}
        scf.yield {p} : {kinds}
      }}
      return {o} : {kinds}
    }}"""


def extremes(element):
    low, high = ("minimumf", "maximumf") if element[0] == "f" else ("minsi", "maxsi")
    update = f"%r0 = arith.{low} %s0, %x : {element}\n%r1 = arith.{high} %x, %s1 : {element}"
    return total(strided(2, element), [element] * 2, update)


def argmax(element):
    update = f"""%is = arith.{"cmpf ogt" if element[0] == "f" else "cmpi sgt"}, %x, %s0 : {element}
    %r0 = arith.select %is, %x, %s0 : {element}
    %r1 = arith.select %is, %at, %s1 : index"""
    return total(strided(2, element), [element, "index"], update)


@settings(max_examples=25)
@given(st.data(), shapes((2, 2)), REAL_ELEMENTS, MACHINES, st.booleans())
def test_totals_of_any_view(data, shape, element, machine, is_search):
    views, size = data.draw(placements([shape]))
    (a,) = views_of(buffer_of(size, DTYPES[element]), views)
    with eager_planner(**machine):
        kernel = ext.jit(argmax(element) if is_search else extremes(element)).kernel
        results = kernel(a, -128, -1) if is_search else kernel(a, 127, -128)
    assert results == ((a.max(), a.argmax()) if is_search else (a.min(), a.max()))
    assert plans_of(kernel)


def test_a_transposed_array_is_read_in_the_order_of_memory():
    a = buffer_of(300 * 200, "i4").reshape(300, 200).T
    kernel = ext.jit(extremes("i32")).kernel
    assert kernel(a, 0, 0) == (a.min(), a.max())
    nest = plans_of(kernel)[0].schedules[0].tile.nest
    assert (nest.rank, nest.streams[0].strides) == (1, (1,))


@pytest.mark.parametrize("shape", [(0, 300), (300, 0)])
def test_an_empty_array_gives_the_first_values(shape):
    with eager_planner():
        assert ext.jit(argmax("f32")).kernel(np.ones(shape, "f4"), 0.5, 7) == (0.5, 7)


def test_a_sum_of_floats_keeps_its_order():
    text = total(strided(2, "f32"), ["f32"], "%r0 = arith.addf %s0, %x : f32")
    a = buffer_of(300 * 200, "f4").reshape(300, 200).T
    assert ext.jit(text).kernel(a, 0) == np.cumsum(a)[-1]


@pytest.mark.parametrize("op", ["addf %s0, %e", "addf %e, %s0", "subf %s0, %e", "subf %e, %s0"])
def test_costly_terms_come_from_vectors_and_are_added_in_order(op):
    text = total("memref<?x?xf32>", ["f32"], f"%e = math.tanh %x : f32\n%r0 = arith.{op} : f32")
    lib, a = ext.jit(text), buffer_of(30 * 203, "f4").reshape(30, 203)
    wanted = np.float32(0)
    for x in a.ravel():
        term = np.float32(lib.kernel(x[None, None], 0) * (-1 if op == "subf %s0, %e" else 1))
        wanted = {"subf %s0, %e": wanted - term, "subf %e, %s0": term - wanted}.get(
            op, wanted + term
        )
    assert lib.kernel(a, 0) == wanted
    assert op.startswith("subf") or "llvm.vector.reduce.fadd" in lib.llvm_ir


def test_a_total_outside_any_function_gets_an_error():
    body = argmax("f32").partition("{")[2].rpartition("return")[0].replace(strided(2, "f32"), "!m")
    text = f"""!m = memref<99x99xf32>
    %a = memref.alloca() : !m
    %f0 = arith.constant 0.0 : f32
    %f1 = arith.constant 0 : index
    {body}"""
    with pytest.raises(ext.CompileError, match="function"):
        ext.jit(text)
