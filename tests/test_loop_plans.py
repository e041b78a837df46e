"""Planned loop nests give the same bits as the loops that were written, on every kind of machine."""

from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import xdsl_memref_ext as ext
from xdsl_memref_ext.layout.loops import order, schedule
from xdsl_memref_ext.layout.loops.oracle import Oracle
from xdsl_memref_ext.runtime import sites

# Round every tile edge, for each vector width.
EXTENTS = st.one_of(
    st.integers(1, 5),
    st.sampled_from([7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 130, 257, 520]),
)
DTYPES = {
    "i8": "i1",
    "i16": "i2",
    "i32": "i4",
    "i64": "i8",
    "f32": "f4",
    "f64": "f8",
    "complex<f64>": "c16",
}
MACHINES = st.fixed_dictionaries(
    {
        "vector_bytes": st.sampled_from([64, 32, 16]),
        "threads": st.sampled_from([1, 3]),
        "streaming": st.booleans(),
    }
)


@contextmanager
def eager_planner(vector_bytes=None, threads=1, streaming=False):
    """Small nests get the plans of large ones, at their first call."""
    plan = sites.plan

    def for_machine(nest, oracle, target):
        width = vector_bytes or target.vector_bytes
        return plan(nest, oracle, replace(target, vector_bytes=width, threads=threads))

    page = 64 if streaming else order.PAGE
    with (
        patch.multiple(sites, WARM_UP=0, MIN_POINTS=0, plan=for_machine),
        patch.multiple(order, PAGE=page, _CLASHING_STRIDE=page // 8),
        patch.multiple(
            schedule, PAGE=page, _BYTES_PER_THREAD=64, _STREAMING_BYTES=1 if streaming else 2**40
        ),
    ):
        yield


def as_written(text):
    with patch.object(sites, "MIN_POINTS", 2**56):
        return ext.jit(text).kernel


def plans_of(function):
    return [kernel[0] for site in function.__self__.module.sites for kernel in site.kernels]


@st.composite
def shapes(draw, ranks, limit=40_000):
    shape = draw(st.lists(EXTENTS, min_size=ranks[0], max_size=ranks[1]))
    while np.prod(shape) > limit:
        shape[shape.index(max(shape))] //= 3
    return tuple(shape)


@st.composite
def layouts(draw, shape, aliased=False):
    """The first element and the strides of a permuted, padded, stepped or reversed view."""
    strides, span = [0] * len(shape), 1
    for axis in draw(st.permutations(range(len(shape))[::-1])):
        step = draw(st.sampled_from([1, 1, 1, 1, -1, 2, 3, -2, *([0, 0] if aliased else [])]))
        strides[axis] = span * step
        span = span * max(abs(step), 1) * shape[axis] + draw(st.sampled_from([0, 0, 0, 1, 5]))
    if aliased and shape and draw(st.booleans()):
        strides[draw(st.integers(0, len(shape) - 1))] = 1
    first = -sum(min(stride, 0) * (n - 1) for stride, n in zip(strides, shape))
    end = first + sum(max(stride, 0) * (n - 1) for stride, n in zip(strides, shape)) + 1
    return first, tuple(strides), end


@st.composite
def placements(draw, operand_shapes):
    """Views of one buffer. They are mostly apart, and else the same, shifted or just overlapping."""
    views, size = [], draw(st.integers(8, 24))
    for shape in operand_shapes:
        twins = [view for view in views if view[0] == shape]
        how = draw(st.sampled_from(["apart"] * 6 + ["twin", "twin", "overlap", "aliased"]))
        first, strides, end = draw(layouts(shape, how == "aliased"))
        start = draw(st.integers(0, size)) if how == "overlap" else size
        if how == "twin" and twins:
            _, twin_first, strides = twins[0]
            shift = draw(st.sampled_from([0, 0, 1, 2, *map(abs, strides)]))
            views.append((shape, twin_first + shift, strides))
            size += shift
        else:
            views.append((shape, start + first, strides))
            size = max(size, start + end)
    return views, size + 8


def buffer_of(size, dtype):
    memory = np.empty(size * np.dtype(dtype).itemsize + 64, np.uint8)
    buffer = memory[-memory.ctypes.data % 64 :][: size * np.dtype(dtype).itemsize].view(dtype)
    random = np.random.default_rng(size)
    buffer[:] = (
        random.integers(-100, 100, size) if buffer.dtype.kind == "i" else random.normal(size=size)
    )
    return buffer


def views_of(buffer, views):
    return [
        as_strided(buffer[first:], shape, [s * buffer.itemsize for s in strides])
        for shape, first, strides in views
    ]


def strided(rank, element):
    return f"memref<{'?x' * rank}{element}, strided<[{', '.join('?' * rank)}], offset: ?>>"


def check_against_written(text, dtype, placement, machine):
    views, size = placement
    expected, actual = buffer_of(size, dtype), buffer_of(size, dtype)
    as_written(text)(*views_of(expected, views))
    with eager_planner(**machine):
        kernel = ext.jit(text).kernel
        kernel(*views_of(actual, views))
    assert plans_of(kernel)
    np.testing.assert_array_equal(actual, expected)


def copy_text(rank, element):
    kind = strided(rank, element)
    return f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n memref.copy %a, %b : {kind} to {kind}\n return\n}}"


@settings(max_examples=60)
@given(st.data(), shapes((1, 5)), st.sampled_from(sorted(DTYPES)), MACHINES)
def test_copy_is_as_if_through_a_temporary(data, shape, element, machine):
    views, size = data.draw(placements([shape, shape]))
    expected, actual = buffer_of(size, DTYPES[element]), buffer_of(size, DTYPES[element])
    source, target = views_of(np.arange(size), views)
    expected[target.ravel()] = expected[source.ravel()]
    with eager_planner(**machine):
        ext.jit(copy_text(len(shape), element)).kernel(*views_of(actual, views))
    np.testing.assert_array_equal(actual, expected)


def arithmetic(draw, element, names, indices):
    """Lines that compute `%r` from all of `names`, in a way that depends on the order of updates."""
    is_float = element[0] == "f"
    ops = (
        ["addf", "subf", "mulf", "maximumf"]
        if is_float
        else ["addi", "subi", "muli", "xori", "maxsi"]
    )
    lines, names = [], list(names)
    if indices and draw(st.booleans()):
        lines.append(
            f"%number = arith.index_cast {draw(st.sampled_from(indices))} : index to {'i32' if is_float else element}"
        )
        lines += [f"%real = arith.sitofp %number : i32 to {element}"] * is_float
        names.insert(0, "%real" if is_float else "%number")
    lines.append(f"%t0 = arith.constant {'0.5' if is_float else '3'} : {element}")
    for k, name in enumerate(names):
        result = "%r" if k == len(names) - 1 else f"%t{k + 1}"
        left, right = draw(st.permutations([f"%t{k}", name]))
        lines.append(f"{result} = arith.{draw(st.sampled_from(ops))} {left}, {right} : {element}")
    return "\n".join(lines)


REAL_ELEMENTS = st.sampled_from(["f32", "i8", "i16", "i32", "i64", "f64"])


@settings(max_examples=50)
@given(st.data(), shapes((1, 4), 20_000), REAL_ELEMENTS, MACHINES)
def test_linalg_generic(data, shape, element, machine):
    draw, loops = data.draw, range(len(shape))
    some_axes = st.lists(st.sampled_from(loops), unique=True) | st.just(list(loops))
    inputs = [draw(st.permutations(loops)), *draw(st.lists(some_axes, max_size=2))]
    maps = [*inputs, *draw(st.lists(some_axes, min_size=1, max_size=2))]
    types, names = (
        [strided(len(axes), element) for axes in maps],
        [f"%m{k}" for k in range(len(maps))],
    )
    dims, count = ", ".join(f"d{k}" for k in loops), len(inputs)
    used = [f"%x{k}" for k in range(len(maps) if draw(st.booleans()) else count)]
    text = f"""func.func @kernel({", ".join(f"{n}: {t}" for n, t in zip(names, types))}) {{
      linalg.generic {{indexing_maps = [{", ".join(f"affine_map<({dims}) -> ({', '.join(f'd{k}' for k in axes)})>" for axes in maps)}],
          iterator_types = [{", ".join('"reduction"' for _ in loops)}]}}
          ins({", ".join(names[:count])} : {", ".join(types[:count])}) outs({", ".join(names[count:])} : {", ".join(types[count:])}) {{
      ^bb0({", ".join(f"%x{k}: {element}" for k in range(len(maps)))}):
        %i = linalg.index {draw(st.sampled_from(loops))} : index
        {arithmetic(draw, element, used, ["%i"])}
        linalg.yield {", ".join(["%r", "%x0"][: len(maps) - count])} : {", ".join([element] * (len(maps) - count))}
      }}
      return
    }}"""
    placement = draw(placements([tuple(shape[axis] for axis in axes) for axes in maps]))
    check_against_written(text, DTYPES[element], placement, machine)


INDICES = ["{0}", "{0}", "{0}", "{0} + 1", "{0} + 2", "{0} * 2", "{0} * 2 + 1", "{0} + {1}", "0"]


@settings(max_examples=50)
@given(
    st.data(),
    shapes((2, 2), 3_000),
    REAL_ELEMENTS,
    MACHINES,
    st.sampled_from(["perfect", "hoisted", "carried", "cleared"]),
)
def test_loops_with_dependences(data, shape, element, machine, form):
    draw, kind = data.draw, strided(2, element)

    def place(*loops):
        row, column = (
            draw(st.sampled_from(INDICES)).format(*pair) for pair in (loops, loops[::-1])
        )
        return f"[{', '.join(draw(st.permutations([row, column])))}] : {kind}"

    def load(name, *loops):
        return f"{name} = affine.load {draw(st.sampled_from(['%a', '%a', '%b']))}{place(*loops)}"

    def store(name, *loops):
        return f"affine.store {name}, %b{place(*loops)}"

    loads = f"{load('%x', '%i', '%j')}\n{load('%y', '%i', '%j')}"
    names = ["%x", "%y", *{"hoisted": ["%h"], "carried": ["%sum"]}.get(form, [])]
    body = f"{loads}\n{arithmetic(draw, element, names, ['%i', '%j'])}"
    second = store("%x", "%i", "%j") if draw(st.booleans()) else ""
    inner = {
        "perfect": f"affine.for %j = 0 to %n {{\n{body}\n{store('%r', '%i', '%j')}\n{second}\n}}",
        "hoisted": f"{load('%h', '%i', '0')}\naffine.for %j = 0 to %n {{\n{body}\n{store('%r', '%i', '%j')}\n}}",
        "carried": f"{load('%h', '%i', '0')}\n%total = affine.for %j = 0 to %n iter_args(%sum = %h) -> {element} {{\n"
        f"{body}\n{second}\naffine.yield %r : {element}\n}}\n{store('%total', '%i', '0')}",
        "cleared": f"{load('%h', '%i', '0')}\n{store('%h', '%i', '0')}\naffine.for %j = 0 to %n {{\n{body}\n{store('%r', '%i', '0')}\n}}",
    }[form]
    text = f"""func.func @kernel(%a: {kind}, %b: {kind}) {{
      %m = arith.constant {shape[0]} : index
      %n = arith.constant {shape[1]} : index
      %c0 = arith.constant 0 : index
      %size = memref.dim %a, %c0 : {kind}
      %rows = arith.minsi %m, %size : index
      affine.for %i = 0 to %rows {{\n{inner}\n}}
      return
    }}"""
    side = 2 * max(shape) + 2
    check_against_written(text, DTYPES[element], draw(placements([(side, side)] * 2)), machine)


@settings(max_examples=25)
@given(
    st.data(),
    shapes((2, 2), 20_000),
    st.tuples(*[st.sampled_from([2, 3, 8, 16])] * 2),
    REAL_ELEMENTS,
    MACHINES,
    st.booleans(),
)
def test_tiled_indices_with_ragged_edges(data, shape, tile, element, machine, packs):
    flat, tiled = strided(2, element), strided(4, element)
    places = [
        f"%a[%i, %j] : {flat}",
        f"%b[%i floordiv {tile[0]}, %j floordiv {tile[1]}, %i mod {tile[0]}, %j mod {tile[1]}] : {tiled}",
    ]
    source, target = places if packs else places[::-1]
    text = f"""func.func @kernel(%a: {flat}, %b: {tiled}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %m = memref.dim %a, %c0 : {flat}
      %n = memref.dim %a, %c1 : {flat}
      affine.for %i = 0 to %m {{ affine.for %j = 0 to %n {{
        %x = affine.load {source}
        %y = affine.load {target}
        {arithmetic(data.draw, element, ["%x", "%y"], ["%i", "%j"])}
        affine.store %r, {target}
      }} }}
      return
    }}"""
    tiles = (*(-(-n // t) for n, t in zip(shape, tile)), *tile)
    check_against_written(text, DTYPES[element], data.draw(placements([shape, tiles])), machine)


FORMS = {
    "a copy of each row": """
      scf.for %i = %c0 to %m step %c1 {
        %x = memref.subview %a[%i, 0] [1, %n] [1, 1] : !m to !row
        %y = memref.subview %b[0, %i] [%n, 1] [1, 1] : !m to !row
        memref.copy %x, %y : !row to !row
      }""",
    "a linalg op on each row": """
      scf.for %i = %c0 to %m step %c1 {
        %x = memref.subview %a[%i, 0] [1, %n] [1, 1] : !m to !row
        %y = memref.subview %b[%i, 0] [1, %n] [1, 1] : !m to !row
        %scale = memref.load %a[%i, %c0] : !m
        linalg.map ins(%x : !row) outs(%y : !row) (%v: f32, %old: f32) {
          %r = arith.mulf %v, %scale : f32
          linalg.yield %r : f32
        }
      }""",
    "a branch and a run-time step": """
      %step = arith.ceildivui %n, %m : index
      scf.for %i = %c0 to %m step %c1 { scf.for %j = %c0 to %n step %step {
        %v = memref.load %a[%j, %i] : !m
        %negative = arith.cmpf olt, %v, %zero : f32
        %r = scf.if %negative -> f32 {
          %square = arith.mulf %v, %v : f32
          scf.yield %square : f32
        } else { scf.yield %v : f32 }
        memref.store %r, %b[%i, %j] : !m
      } }""",
    "a sum over two loops": """
      scf.for %i = %c0 to %m step %c1 {
        %total = scf.for %k = %c0 to %c2 step %c1 iter_args(%outer = %zero) -> f32 {
          %part = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %outer) -> f32 {
            %v = memref.load %a[%i, %j] : !m
            %w = memref.load %a[%k, %j] : !m
            %r = math.fma %v, %w, %sum : f32
            scf.yield %r : f32
          }
          scf.yield %part : f32
        }
        memref.store %total, %b[%i, %c0] : !m
      }""",
    "a sum that reads its value from the outer loop": """
      scf.for %i = %c0 to %m step %c1 {
        %total = scf.for %k = %c0 to %c2 step %c1 iter_args(%outer = %zero) -> f32 {
          %part = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %outer) -> f32 {
            %v = memref.load %a[%i, %j] : !m
            %r = math.fma %v, %outer, %v : f32
            memref.store %r, %b[%i, %j] : !m
            scf.yield %r : f32
          }
          scf.yield %part : f32
        }
      }
      linalg.fill ins(%zero : f32) outs(%a : !m)""",
}


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=6)
@given(data=st.data(), shape=shapes((2, 2), 3_000), machine=MACHINES)
def test_other_forms_of_nest(form, data, shape, machine):
    text = f"""!m = {strided(2, "f32")}
    !row = {strided(1, "f32")}
    func.func @kernel(%a: !m, %b: !m) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %zero = arith.constant 0.0 : f32
      %size = memref.dim %a, %c0 : !m
      %rows = arith.constant {shape[0]} : index
      %m = arith.minsi %rows, %size : index
      %n = arith.constant {shape[1]} : index
      {FORMS[form]}
      return
    }}"""
    side = max(*shape, 2)
    check_against_written(text, "f4", data.draw(placements([(side, side)] * 2)), machine)


BODIES = {
    "f16": "%p = arith.mulf %x, %y : f16\n%r = math.absf %p : f16",
    "bf16": "%p = arith.mulf %x, %y : bf16\n%r = arith.maximumf %p, %x : bf16",
    "i1": "%r = arith.xori %x, %y : i1",
    "index": "%c = arith.constant 7 : index\n%p = arith.remsi %x, %c : index\n%r = arith.addi %p, %y : index",
    "complex<f32>": "%r = complex.mul %x, %y : complex<f32>",
    "f64": "%p = math.erf %x : f64\n%r = math.atan2 %p, %y : f64",
}


@pytest.mark.parametrize("element", BODIES)
def test_other_element_types_in_a_transposed_update(element):
    kind = strided(2, element)
    text = f"""#same = affine_map<(i, j) -> (i, j)>
    func.func @kernel(%a: {kind}, %b: {kind}) {{
      linalg.generic {{indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}}
          ins(%a : {kind}) outs(%b : {kind}) {{
      ^bb0(%x: {element}, %y: {element}):
        {BODIES[element]}
        linalg.yield %r : {element}
      }}
      return
    }}"""
    dtype = {
        "f16": "f2",
        "bf16": ml_dtypes.bfloat16,
        "i1": "?",
        "index": "i8",
        "complex<f32>": "c8",
        "f64": "f8",
    }[element]
    a, b = np.random.default_rng(0).normal(0, 9, (2, 150, 150)).clip(0).astype(dtype)
    expected = b.copy()
    as_written(text)(a.T, expected)
    (kernel := ext.jit(text).kernel)(a.T, b)
    assert b.tobytes() == expected.tobytes()
    assert np.prod(plans_of(kernel)[0].schedules[0].tile.steps) > 1


@settings(max_examples=10)
@given(st.data(), st.integers(1, 3), MACHINES, st.booleans())
def test_kernel_accepts_only_inputs_that_it_is_right_for(data, rank, machine, picky):
    kind = strided(rank, "i32")
    text = f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n linalg.add ins(%a, %b : {kind}, {kind}) outs(%b : {kind})\n return\n}}"
    written = as_written(text)
    # The guards of code that is built ahead of time let more through.
    with (
        eager_planner(**machine),
        patch.object(sites, "Oracle", lambda example, **_: Oracle(example, picky=picky)),
    ):
        planned = ext.jit(text).kernel
        for _ in range(8):
            shape = data.draw(shapes((rank, rank), 5_000))
            views, size = data.draw(placements([shape, shape]))
            expected, actual = buffer_of(size, "i4"), buffer_of(size, "i4")
            written(*views_of(expected, views))
            planned(*views_of(actual, views))
            np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("shape", [(), (9000,), (70, 300), (5, 60, 70), (4, 3, 2, 5, 6, 7, 8)])
def test_unranked_copy_is_planned_for_its_rank(shape):
    a, out = buffer_of(int(np.prod(shape)), "i2").reshape(shape).T, np.zeros(shape[::-1], "i2")
    kind = "memref<*xi16>"
    with eager_planner():
        text = f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n memref.copy %a, %b : {kind} to {kind}\n return\n}}"
        (kernel := ext.jit(text).kernel)(a, out)
    np.testing.assert_array_equal(out, a)
    assert len(plans_of(kernel)) == (1 <= len(shape) <= 6)


def test_kernels_are_reused_and_bounded():
    kernel = ext.jit(copy_text(2, "f32")).kernel
    for n in (300, 301, 310):
        a, out = buffer_of(n * n, "f4").reshape(n, n), np.zeros((n, n), "f4")
        kernel(a.T, out)
        np.testing.assert_array_equal(out, a.T)
    assert len(plans_of(kernel)) == 1
    with patch.object(sites, "MAX_KERNELS", 3):
        for channels in range(2, 9):
            a, out = (
                buffer_of(20_000 * channels, "f4").reshape(-1, channels),
                np.zeros((channels, 20_000), "f4"),
            )
            kernel(a.T, out)
            np.testing.assert_array_equal(out, a.T)
    assert len(plans_of(kernel)) == 3


@pytest.mark.parametrize("vector_bytes", [16, 32, 64])
@pytest.mark.parametrize("element", sorted(DTYPES))
def test_transpose_uses_register_shuffles(element, vector_bytes):
    a = buffer_of(200 * 300, DTYPES[element]).reshape(200, 300)
    out = np.zeros((300, 200), a.dtype)
    with eager_planner(vector_bytes):
        (kernel := ext.jit(copy_text(2, element)).kernel)(a.T, out)
    np.testing.assert_array_equal(out, a.T)
    ((made,),) = (plan.schedules for plan in plans_of(kernel))
    assert np.prod(made.tile.steps) * min(a.itemsize, 8) >= vector_bytes
    assert a.itemsize == 16 or min(made.tile.steps) > 1
