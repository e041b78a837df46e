import re
from io import StringIO
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support import modules
from xdsl.dialects import builtin, func, memref
from xdsl.dialects.builtin import MemRefType, i32
from xdsl.ir import Block, Region
from xdsl.printer import Printer
from xdsl.utils.exceptions import VerifyException

import xdsl_memref_ext as ext
from xdsl_memref_ext import strategies
from xdsl_memref_ext.dialects.memref_types import type_view
from xdsl_memref_ext.dialects.verify import verify_module
from xdsl_memref_ext.layout.reassociation import first_invalid_group


def value_of(memref_type):
    return Block(arg_types=[memref_type]).args[0]


@pytest.mark.parametrize("text", modules("rejected.mlir"), ids=lambda text: text[3:30])
def test_invalid_module_is_refused_with_its_position(text):
    with pytest.raises(ext.CompileError) as caught:
        ext.parse(text, filename="bad.mlir")
    assert caught.value.file == "bad.mlir"
    assert str(caught.value).splitlines()[1] == text.splitlines()[caught.value.line - 1]


def linalg_reshape(groups, rank, expanding):
    dims = ", ".join(f"d{axis}" for axis in range(rank))
    maps = [f"affine_map<({dims}) -> ({', '.join(f'd{a}' for a in group)})>" for group in groups]
    types = [f"memref<{'1x' * n}i32>" for n in (rank, len(groups))]
    source, result = reversed(types) if expanding else types
    return f"""func.func @f(%m: {source}) {{
      %0 = linalg.reshape %m [{", ".join(maps)}] : {source} into {result}
      return
    }}"""


def all_reassociations(rank):
    for cuts in product([False, True], repeat=rank - 1):
        groups = [[0]]
        for axis, cut in enumerate(cuts, 1):
            groups = [*groups, [axis]] if cut else [*groups[:-1], [*groups[-1], axis]]
        yield groups


def brute_force_index(groups, rank):
    """The first group with which no valid list starts, or the last if axes are left over."""
    valid = list(all_reassociations(rank))
    if groups in valid:
        return None
    starts = (i for i in range(len(groups)) if all(v[: i + 1] != groups[: i + 1] for v in valid))
    return next(starts, len(groups) - 1)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_every_short_list_of_groups_against_brute_force(rank):
    axes = range(rank + 1)
    groups = [list(group) for length in range(4) for group in product(axes, repeat=length)]
    groups = [group for group in groups if len(group) < 3 or sorted(group) == [0, 1, 2]]
    for count in (1, 2, 3):
        for listed in map(list, product(groups, repeat=count)):
            assert first_invalid_group(listed, rank) == brute_force_index(listed, rank), listed


@given(st.data(), st.integers(1, 6), st.booleans())
def test_valid_reassociation_is_accepted(data, rank, expanding):
    groups = data.draw(strategies.reassociations(rank))
    assert brute_force_index(groups, rank) is None
    ext.parse(linalg_reshape(groups, rank, expanding))


@given(st.data(), st.integers(2, 6), st.booleans())
def test_corrupted_reassociation_is_refused_with_its_map_index(data, rank, expanding):
    bad = data.draw(strategies.invalid_reassociations(rank))
    assert bad.index == brute_force_index(bad.groups, rank)
    assume(len(bad.groups) <= rank)
    message = f"expected reassociation map #{bad.index} to be valid and contiguous"
    with pytest.raises(ext.CompileError, match=message):
        ext.parse(linalg_reshape(bad.groups, rank, expanding))


def addresses(memref_type):
    view = type_view(memref_type)
    return [view.address(index) for index in np.ndindex(*view.sizes)]


@given(st.data(), strategies.layouts(), st.sampled_from([ext.CollapseShapeOp, ext.LinalgReshapeOp]))
def test_collapse_works_exactly_where_numpy_needs_no_copy(data, layout, op_class):
    assume(layout.sizes and all(layout.sizes))
    groups = data.draw(strategies.reassociations(len(layout.sizes)))
    shape = tuple(prod(layout.sizes[axis] for axis in group) for group in groups)
    source = value_of(layout.memref_type(i32))
    try:
        expected = layout.view(np.arange(layout.extent)).reshape(shape, copy=False)
    except ValueError:
        with pytest.raises(VerifyException, match="not contiguous"):
            op_class(source, groups)
        return
    op = op_class(source, groups)
    op.verify()
    assert op.result.type.get_shape() == shape
    assert addresses(op.result.type) == expected.ravel().tolist()


@given(st.data(), strategies.layouts())
def test_expand_agrees_with_numpy(data, layout):
    assume(layout.sizes and all(layout.sizes))
    parts = [data.draw(strategies.reshapes(size, 1, 3)) for size in layout.sizes]
    shape, axes = sum(parts, ()), iter(range(99))
    groups = [[next(axes) for _ in part] for part in parts]
    expected = layout.view(np.arange(layout.extent)).reshape(shape, copy=False)
    for op_class in (ext.ExpandShapeOp, ext.LinalgReshapeOp):
        op = op_class(value_of(layout.memref_type(i32)), groups, shape)
        op.verify()
        assert addresses(op.result.type) == expected.ravel().tolist()


@given(strategies.programs(), st.booleans())
def test_printed_program_reads_back_the_same(program, generic):
    module, stream = program.module(), StringIO()
    Printer(stream, print_generic_format=generic).print_op(module)
    assert ext.parse(stream.getvalue()).is_structurally_equivalent(module)


def test_xdsls_own_op_classes_are_verified_too():
    block = Block(arg_types=[MemRefType(i32, [4])])
    block.add_ops([memref.CastOp.get(block.args[0], MemRefType(i32, [5])), func.ReturnOp()])
    module = builtin.ModuleOp([func.FuncOp("f", (block.arg_types, []), Region(block))])
    module.verify()
    with pytest.raises(ext.CompileError, match=re.escape("cannot cast 'memref<4xi32>'")):
        verify_module(module)
