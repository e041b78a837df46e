"""Strategies and checks for the tests of the loop planner."""

import ctypes
import mmap
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import xdsl_memref_ext as ext
from xdsl_memref_ext.layout.loops import caching, order, row_blocks, slabs, staging, strips
from xdsl_memref_ext.layout.loops import threads as sharing
from xdsl_memref_ext.runtime import sites
from xdsl_memref_ext.transforms.loops import neighbours, short_rows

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
        "block_bytes": st.sampled_from([None, 512, 4096]),
    }
)


def planner_for(vector_bytes=None, threads=1):
    plan = sites.plan

    def for_machine(nests, oracle, target, **how):
        width = vector_bytes or target.vector_bytes
        return plan(nests, oracle, replace(target, vector_bytes=width, threads=threads), **how)

    return patch.object(sites, "plan", for_machine)


@contextmanager
def eager_planner(vector_bytes=None, threads=1, streaming=False, block_bytes=None):
    """Small nests get the plans of large ones, at their first call."""
    page = 64 if streaming else order.PAGE
    small_blocks = dict.fromkeys(["_BLOCK_BYTES", "_LARGE_BLOCK_BYTES"], block_bytes)
    # Most transpositions then count as crowded, some on one side only.
    small_blocks |= {"_CROWDED_LOAD": 1 + (threads > 1), "_CROWDED_STORE": 1 + streaming}
    with (
        patch.multiple(staging, **small_blocks) if block_bytes else nullcontext(),
        patch.multiple(strips, _STRIP_BYTES=block_bytes or strips._STRIP_BYTES, _FEWEST_ROWS=2),
        patch.object(neighbours, "_LEAST_BYTES", 0 if block_bytes else 2**40),
        patch.multiple(sites, WARM_UP=0, MIN_POINTS=0),
        patch.object(short_rows, "_FEWEST_ROWS", 0),
        planner_for(vector_bytes, threads),
        patch.multiple(
            order, PAGE=page, _CLASHING_STRIDE=page // 8, _HUGE_BYTES=1 if streaming else 2**40
        ),
        patch.multiple(caching, PAGE=page, _TURN_BYTES=page),
        patch.object(row_blocks, "PAGE", page),
        patch.object(slabs, "PAGE", page),
        patch.multiple(sharing, PAGE=8, _PAGES_PER_THREAD=1, _BYTES_PER_THREAD=64),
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


def fenced(values, *, at_end):
    """A copy that starts or ends at a page which nothing may touch."""
    size = -(-values.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    pages = np.frombuffer(mmap.mmap(-1, size + 2 * mmap.PAGESIZE), np.uint8)
    for fence in (0, size + mmap.PAGESIZE):
        address = ctypes.c_void_p(pages.ctypes.data + fence)
        assert ctypes.CDLL(None).mprotect(address, mmap.PAGESIZE, 0) == 0
    start = mmap.PAGESIZE + (size - values.nbytes) * at_end
    array = pages[start : start + values.nbytes].view(values.dtype)
    array[:] = values
    return array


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
    return plans_of(kernel)


def checked_tile(text, *arrays, **machine):
    """The first tile that is planned. The last array must get the bits that the loops give it."""
    *inputs, out = arrays
    as_written(text)(*inputs, expected := out.copy())
    with eager_planner(**machine):
        (kernel := ext.jit(text).kernel)(*arrays)
    assert out.tobytes() == expected.tobytes()
    return plans_of(kernel)[0].schedules[0].tile


def copy_text(rank, element):
    kind = strided(rank, element)
    return f"func.func @kernel(%a: {kind}, %b: {kind}) {{\n memref.copy %a, %b : {kind} to {kind}\n return\n}}"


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


def loops(kinds, indices, body, margin=0):
    """A loop for each axis of the first argument. `!m` and `!name` are the types of arguments."""
    (first, kind), *_ = kinds.items()
    sizes = "".join(
        f"%axis{k} = arith.constant {k} : index\n%n{k} = memref.dim %{first}, %axis{k} : !m\n"
        for k in range(len(indices))
    )
    for k, index in reversed(list(enumerate(indices))):
        end = f"affine_map<()[n] -> (n - {margin})>()[%n{k}]"
        body = f"affine.for %{index} = 0 to {end} {{\n{body}\n}}"
    aliases = "".join(f"!{name} = {kind}\n" for name, kind in {"m": kind, **kinds}.items())
    arguments = ", ".join(f"%{name}: !{name}" for name in kinds)
    return f"{aliases}func.func @kernel({arguments}) {{\n{sizes}{body}\nreturn\n}}"
