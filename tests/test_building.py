import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import basic_indices
from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, builtin, func
from xdsl.dialects.builtin import DYNAMIC_INDEX, IndexType, MemRefType, StridedLayoutAttr, f32, i64
from xdsl.ir import Block, Region

import xdsl_memref_ext as ext
from xdsl_memref_ext import strategies
from xdsl_memref_ext.dialects.memref_types import type_view
from xdsl_memref_ext.dialects.verify import verify_module


def build(body, *types):
    """A verified module whose `@f` returns `body(*arguments)`, and the type that it returns."""
    block = Block(arg_types=types)
    with ImplicitBuilder(block):
        result = body(*(ext.MemRef(a) if isinstance(a.type, MemRefType) else a for a in block.args))
        value = result.value if isinstance(result, ext.MemRef) else result
        func.ReturnOp(value)
    module = builtin.ModuleOp([func.FuncOp("f", (types, [value.type]), Region(block))])
    verify_module(module)
    return module, value.type


def any_layout(rank):
    return MemRefType(i64, [DYNAMIC_INDEX] * rank, StridedLayoutAttr([None] * rank, None))


def assert_type_describes(memref_type, expected):
    view = type_view(memref_type)
    assert view.sizes == expected.shape
    assert [view.address(index) for index in np.ndindex(*view.sizes)] == expected.ravel().tolist()


def keys(shape):
    bound = st.none() | st.integers(-7, 7)
    wild = st.builds(slice, bound, bound, st.sampled_from([None, 1, 2, 3, -1, -2]))
    return basic_indices(shape, allow_newaxis=True) | st.tuples(*[wild] * len(shape))


def with_minus_one(data, shape):
    axis = data.draw(st.integers(0, len(shape)))
    return tuple(-1 if k == axis and 0 not in shape else size for k, size in enumerate(shape))


@settings(max_examples=200)
@given(st.data(), strategies.layouts())
def test_static_slices_match_numpy(data, layout):
    key = data.draw(keys(layout.sizes))
    _, result = build(lambda m: m[key], layout.memref_type(i64))
    assert_type_describes(result, np.asarray(layout.view(np.arange(layout.extent))[key]))


@settings(max_examples=300)
@given(st.data(), strategies.layouts())
def test_static_reshape_works_exactly_where_numpy_needs_no_copy(data, layout):
    array = layout.view(np.arange(layout.extent))
    shape = with_minus_one(data, data.draw(strategies.reshapes(array.size)))
    try:
        expected = array.reshape(shape, copy=False)
    except ValueError:
        with pytest.raises(ValueError, match="not contiguous"):
            build(lambda m: m.reshape(shape), layout.memref_type(i64))
        return
    _, result = build(lambda m: m.reshape(shape), layout.memref_type(i64))
    assert_type_describes(result, expected)


@settings(max_examples=30)
@given(st.data(), strategies.layouts())
def test_native_slice_and_permute_of_dynamic_sizes(data, layout):
    array = layout.view(np.arange(layout.extent))
    key = data.draw(keys(layout.sizes))
    axes = data.draw(st.permutations(range(np.ndim(array[key]))))
    module, _ = build(lambda m: m[key].permute(axes), any_layout(array.ndim))
    np.testing.assert_array_equal(
        ext.jit(module).f(array), np.transpose(array[key], axes), strict=True
    )


@settings(max_examples=30)
@given(st.data(), strategies.shapes())
def test_native_reshape_of_dynamic_sizes(data, sizes):
    array = np.arange(np.prod(sizes, dtype=int)).reshape(sizes)
    shape = with_minus_one(data, data.draw(strategies.reshapes(array.size)))
    module, _ = build(lambda m: m.reshape(shape), MemRefType(i64, [DYNAMIC_INDEX] * array.ndim))
    np.testing.assert_array_equal(ext.jit(module).f(array), array.reshape(shape), strict=True)


def test_native_slice_with_ssa_bounds_and_step():
    module, _ = build(lambda m, *key: m[slice(*key)], any_layout(1), *[IndexType()] * 3)
    sliced, array = ext.jit(module).f, np.arange(10)
    for key in [(2, 9, 3), (8, 1, -2), (4, 4, 1), (7, 2, 1), (0, 10, 1)]:
        assert sliced(array, *key).tolist() == array[slice(*key)].tolist()
    with pytest.raises(ext.RuntimeCheckError):
        sliced(array, 2, 11, 1)


def test_native_reshape_keeps_a_dynamic_axis_that_is_not_contiguous():
    module, _ = build(lambda m: m.reshape(m.shape[0], -1), any_layout(3))
    flatten, array = ext.jit(module).f, np.arange(48).reshape(4, 3, 4)
    assert flatten(array[::2]).tolist() == array[::2].reshape(2, -1).tolist()
    with pytest.raises(ext.RuntimeCheckError, match="not contiguous"):
        flatten(array[:, ::2])


def test_native_loads_stores_and_copies():
    def body(m, i):
        m[0, -1] = 7
        m[i, 0] = m.load(-1, 1)
        m[2] = m[0, ::-1]
        return m.T.load(0, 2)

    array = np.arange(12).reshape(3, 4)
    assert ext.jit(build(body, any_layout(2), IndexType())[0]).f(array, 1) == 7
    assert array.tolist() == [[0, 1, 2, 7], [9, 5, 6, 7], [7, 2, 1, 0]]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda m, i: m.reshape(-1, 2, 3), "memref<?x2x3xf32>"),
        (lambda m, i: m.reshape(m.shape[0], -1), "memref<?x6xf32>"),
        (lambda m, i: m.reshape(i, -1), "memref<?x?xf32>"),
        (lambda m, i: m.reshape(4, 3), "memref<4x3xf32>"),
        (lambda m, i: m.T, "memref<6x?xf32, strided<[1, 6]>>"),
        (lambda m, i: m[i, ::-2], "memref<3xf32, strided<[-2], offset: ?>>"),
        (lambda m, i: m[..., None, 1], "memref<?x1xf32, strided<[6, 6], offset: 1>>"),
        (
            lambda m, i: m[i : arith.AddiOp(i, arith.ConstantOp.from_int_and_width(4, i.type))],
            "memref<4x6xf32, strided<[6, 1], offset: ?>>",
        ),
    ],
)
def test_types_keep_what_is_static(body, expected):
    assert str(build(body, MemRefType(f32, [DYNAMIC_INDEX, 6]), IndexType())[1]) == expected


@pytest.mark.parametrize(
    ("body", "error", "message"),
    [
        (lambda m: m.reshape(5, -1), ValueError, "cannot reshape 24 elements"),
        (lambda m: m.reshape(-1, -1), ValueError, "one unknown dimension"),
        (lambda m: m.reshape(-4, -6), ValueError, "non-negative"),
        (lambda m: m.T.reshape(-1), ValueError, "not contiguous"),
        (lambda m: m.permute(0, 0), ValueError, "expected a permutation"),
        (lambda m: m[4], IndexError, "index 4 is out of bounds for axis 0 with size 4"),
        (lambda m: m[0, -7], IndexError, "index -7 is out of bounds for axis 1"),
        (lambda m: m[0, 0, 0], IndexError, "too many indices"),
        (lambda m: m[::0], ValueError, "step cannot be zero"),
        (lambda m: m[0.5], TypeError, "float"),
        (lambda m: m[m.load(0, 0)], TypeError, "expected a value of type index"),
        (lambda m: m.load(0), IndexError, "expected 2 indices"),
        (lambda m: m.__setitem__(0, m[:, 0]), ValueError, "cannot copy"),
        (lambda m: list(m), TypeError, "not iterable"),
    ],
)
def test_mistakes_raise_as_in_numpy(body, error, message):
    with pytest.raises(error, match=re.escape(message)):
        build(body, MemRefType(f32, [4, 6]))


def test_last_of_two_unit_axes_with_equal_strides_can_be_dropped():
    layout = strategies.Layout(0, (2, 3, 2), (1, 2, 1), 7)
    _, result = build(lambda m: m[:1, :, 1], layout.memref_type(i64))
    assert_type_describes(result, layout.view(np.arange(7))[:1, :, 1])


def test_needs_an_implicit_builder():
    with pytest.raises(RuntimeError, match="ImplicitBuilder"):
        ext.MemRef(Block(arg_types=[MemRefType(f32, [4, 6])]).args[0]).permute()
