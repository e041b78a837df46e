"""Steps that break one rule each, through a number that has a good value and a bad one.

Most start from a new argument, so that they can count on its shape.
"""

from dataclasses import replace
from functools import partial

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, StridedLayoutAttr, i8

from xdsl_memref_ext.strategies import accesses, spelling
from xdsl_memref_ext.strategies.views import Step
from xdsl_memref_ext.strategies.writer import Entry, Value, Writer, dense_layout, listed

_HUGE = 2**62


def _with_an_axis(w: Writer, source: Value) -> Value:
    return source if source.array.ndim and source.array.size else w.dense_argument([2, 3])


def _outside(w: Writer, size: int) -> int:
    return w.pick(size, -1, size + 1000, _HUGE, -_HUGE)


def _bad_sizes(w: Writer, fault: str) -> list[str]:
    """Sizes for 12 elements: 4 by 3, or else."""
    rows, columns = {
        "count": (w.pick(5, 3, 0), 3),
        "negative": (-4, -3),
        # This product wraps round to 12.
        "overflow": (4, 3 + _HUGE),
    }[fault]
    return [w.index(4, rows), w.index(3, columns)]


def _reshape(w: Writer, source: Value, sizes: list[str], from_unranked: bool) -> Value:
    name = spelling.unrank(w, source) if from_unranked else source.name
    source_type = w.unranked if from_unranked else source.type
    shape, shape_type = spelling.shape_buffer(w, sizes, "index")
    result, array = MemRefType(w.element, [DYNAMIC_INDEX] * 2), source.array.reshape(4, 3)
    if w.flag():
        shape = w.define(f"memref.cast {shape} : {shape_type} to memref<?xindex>")
        signature = f"({source_type}, memref<?xindex>) -> {w.unranked}"
        name = w.define(f"memref.reshape {name}({shape}) : {signature}")
        return spelling.rerank(w, name, Value(name, result, array, None))
    name = w.define(f"memref.reshape {name}({shape}) : ({source_type}, {shape_type}) -> {result}")
    return Value(name, result, array, None)


def reshape_sizes(fault: str, w: Writer, _: Value) -> Value:
    return _reshape(w, w.dense_argument([2, 6]), _bad_sizes(w, fault), w.flag())


def expand_sizes(fault: str, w: Writer, _: Value) -> Value:
    source, sizes = w.dense_argument([12]), _bad_sizes(w, fault)
    return spelling.expand(w, source, [[0, 1]], sizes, source.array.reshape(4, 3), linalg=False)


def _rows(w: Writer) -> Value:
    """Two rows of six, which are contiguous only with the good step."""
    source = w.dense_argument([4, 6])
    lists = [[0, 0], [2, 6], [w.index(1, w.pick(2, 3, 0)), 1]]
    return spelling.subview(w, source, lists, source.array[:2])


def collapse_gaps(linalg: bool, w: Writer, _: Value) -> Value:
    rows = _rows(w)
    return spelling.collapse(w, rows, [[0, 1]], rows.array.reshape(12), linalg)


def reshape_gaps(w: Writer, _: Value) -> Value:
    return _reshape(w, _rows(w), [w.index(4), w.index(3)], from_unranked=True)


def cast_field(field: int, w: Writer, _: Value) -> Value:
    source = w.dense_argument([12])
    lists: list[list[Entry]] = [[1], [3], [2]]
    lists[field] = [w.index((1, 3, 2)[field], (2, 4, 3)[field])]
    part = spelling.subview(w, source, lists, source.array[1:7:2])
    claimed = replace(part, type=MemRefType(w.element, [3], StridedLayoutAttr([2], 1)))
    if w.flag():
        return spelling.rerank(w, spelling.unrank(w, part), claimed)
    return spelling.cast(w, part, claimed.type)


def cast_rank(w: Writer, source: Value) -> Value:
    other = w.dense_argument([1] * (source.array.ndim + 1))
    is_good = w.define(f"arith.cmpi eq, {w.index(0, 1)}, {w.constant(0)} : index")
    options = ", ".join(spelling.unrank(w, value) for value in (source, other))
    return spelling.rerank(w, w.define(f"arith.select {is_good}, {options} : {w.unranked}"), source)


def dim_axis(w: Writer, source: Value) -> Value:
    source = _with_an_axis(w, source)
    axis = w.index(0, _outside(w, source.array.ndim))
    name, memref = (
        (spelling.unrank(w, source), w.unranked) if w.flag() else (source.name, source.type)
    )
    w.observe(w.define(f"memref.dim {name}, {axis} : {memref}"), source.array.shape[0])
    return source


def subview_bounds(w: Writer, source: Value) -> Value:
    source = _with_an_axis(w, source)
    shape = source.array.shape
    lists: list[list[Entry]] = [[0] * len(shape), list(shape), [1] * len(shape)]
    axis = w.integer(0, len(shape) - 1)
    faults = [(0, 0, 1), (0, 0, -1), (1, shape[axis], shape[axis] + 1), (1, shape[axis], -1)]
    faults += [(2, 1, 2), (2, 1, -1), (2, 1, _HUGE)] * (shape[axis] > 1)
    field, good, bad = w.pick(*faults)
    lists[field][axis] = w.index(good, bad)
    return spelling.subview(w, source, lists, source.array)


def reinterpret_cast_bounds(across_call: bool, w: Writer, _: Value) -> Value:
    whole = w.dense_argument([12])
    source = spelling.subview(w, whole, [[2], [3], [1]], whole.array[2:5])
    if across_call:
        source = spelling.call(w, source, [], source)
    lists: list[list[Entry]] = [[1], [6], [2]]
    field, bad = w.pick((0, 2), (0, -1), (1, 7), (1, -1), (2, 3), (2, -1), (2, _HUGE))
    lists[field] = [w.index((1, 6, 2)[field], bad)]
    return spelling.reinterpret_cast(w, source, lists, whole.array[1::2])


def view_bounds(w: Writer, _: Value) -> Value:
    source = w.argument(MemRefType(i8, [DYNAMIC_INDEX]), dense_layout([6]), as_bytes=True)
    width = source.array.itemsize
    shift, size = w.pick((3 * width, 4), (-width, 4), (2 * width, 5), (2 * width, _HUGE))
    return spelling.view(w, source, w.index(2 * width, shift), [w.index(4, size)], source.array[2:])


def access_bounds(is_load: bool, w: Writer, source: Value) -> Value:
    source = _with_an_axis(w, source)
    rank = source.array.ndim
    axis = w.integer(0, rank - 1)
    bad = _outside(w, source.array.shape[axis])
    indices = listed(w.index(0, bad if other == axis else 0) for other in range(rank))
    place = f"{source.name}{indices} : {source.type}"
    if is_load:
        accesses.keep(w, w.define(f"memref.load {place}"), source.array[(0,) * rank])
    else:
        w.lines.append(f"memref.store {w.scalar(-1)}, {place}")
        source.array[(0,) * rank] = -1
    return source


def loop_overrun(w: Writer, source: Value) -> Value:
    source = _with_an_axis(w, source)
    axis, dialect = w.integer(0, source.array.ndim - 1), w.pick("memref", "affine")
    bounds = [w.index(size, size + (k == axis)) for k, size in enumerate(source.array.shape)]
    with accesses.loop_nest(w, bounds, dialect == "affine") as indices:
        w.lines.append(f"{dialect}.store {w.scalar(-1)}, {source.name}{indices} : {source.type}")
    source.array[...] = -1
    return source


def operand_shapes(linalg: bool, w: Writer, _: Value) -> Value:
    whole, target = w.dense_argument([3, 6]), w.dense_argument([2, 4])
    rows, columns = w.pick((3, 4), (1, 4), (2, 6), (2, 0))
    lists = [[0, 0], [w.index(2, rows), w.index(4, columns)], [1, 1]]
    source = spelling.subview(w, whole, lists, whole.array[:2, :4])
    transfer = w.pick(accesses.copy_with_linalg, accesses.add_with_linalg) if linalg else None
    (transfer or accesses.copy)(w, source, target)
    return target


VIOLATING_STEPS: dict[str, Step] = {
    "load-bounds": partial(access_bounds, True),
    "store-bounds": partial(access_bounds, False),
    "loop-bounds": loop_overrun,
    "subview-bounds": subview_bounds,
    "reinterpret-bounds": partial(reinterpret_cast_bounds, False),
    "reinterpret-bounds-after-call": partial(reinterpret_cast_bounds, True),
    "view-bounds": view_bounds,
    **{f"reshape-{f}": partial(reshape_sizes, f) for f in ("count", "negative", "overflow")},
    **{f"expand-{f}": partial(expand_sizes, f) for f in ("count", "negative", "overflow")},
    "collapse-contiguity": partial(collapse_gaps, False),
    "linalg-reshape-contiguity": partial(collapse_gaps, True),
    "reshape-contiguity": reshape_gaps,
    "cast-rank": cast_rank,
    "cast-offset": partial(cast_field, 0),
    "cast-size": partial(cast_field, 1),
    "cast-stride": partial(cast_field, 2),
    "dim-axis": dim_axis,
    "copy-shapes": partial(operand_shapes, False),
    "linalg-shapes": partial(operand_shapes, True),
}

VIOLATIONS = tuple(VIOLATING_STEPS)
"""The names of the rules that `programs` can break."""
