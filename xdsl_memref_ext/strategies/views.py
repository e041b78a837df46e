"""The steps of a program that make a view. One that does not fit gives its source back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from math import prod

import numpy as np
from hypothesis import strategies as st
from xdsl.dialects.builtin import DYNAMIC_INDEX, AffineMapAttr, MemRefType, StridedLayoutAttr
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects.memref_types import has_identity_layout
from xdsl_memref_ext.dialects.view_types import collapse_type, mlir_can_drop, subview_type
from xdsl_memref_ext.layout.reassociation import groups_of_lengths
from xdsl_memref_ext.strategies import spelling
from xdsl_memref_ext.strategies.layouts import layouts, reassociations, reshapes, shapes
from xdsl_memref_ext.strategies.writer import Entry, Value, Writer, listed, static

Step = Callable[[Writer, Value], Value]

_MAX_RANK = 5


def _slice(w: Writer, bound: int) -> tuple[int, int, int]:
    kind = w.pick("all", "all", "part", "part", "part", "part", "reversed", "reversed", "odd")
    if kind == "all" or not bound:
        return 0, bound, 1
    if kind == "reversed":
        return bound - 1, bound, -1
    start = w.integer(0, bound - 1)
    if kind == "odd":
        return w.pick((start, 2, 0), (start, 0, 1), (bound, 0, 1))
    step = w.pick(1, 1, 2, -1, -2, 3)
    most = len(range(start, bound if step > 0 else -1, step))
    return start, most - w.integer(0, most - 1), step


def subview(w: Writer, source: Value) -> Value:
    array, offsets, sizes, steps = source.array, [], [], []
    for axis, bound in enumerate(array.shape):
        start, size, step = _slice(w, bound)
        moved = np.moveaxis(array, axis, 0)
        picked = moved[start :: step or None][: size if step else 1]
        array = np.moveaxis(picked, 0, axis)
        if not step:
            strides = [0 if k == axis else stride for k, stride in enumerate(array.strides)]
            shape = [size if k == axis else n for k, n in enumerate(array.shape)]
            array = np.lib.stride_tricks.as_strided(array, shape, strides)
        offsets += [w.index(start)] if start == bound else w.entries([start])
        sizes += w.entries([size])
        steps += w.entries([step])
    dropped = [axis for axis, size in enumerate(sizes) if size == 1 and w.flag()]
    if dropped and not mlir_can_drop(
        subview_type(source.type, static(offsets), static(sizes), static(steps)), dropped
    ):
        dropped = []
    array = array.squeeze(tuple(dropped))
    return spelling.subview(w, source, [offsets, sizes, steps], array, dropped)


def transpose(w: Writer, source: Value) -> Value:
    return spelling.transpose(w, source, w.draw(st.permutations(range(source.array.ndim))))


def collapse(w: Writer, source: Value) -> Value:
    shape = source.array.shape
    groups = w.draw(reassociations(len(shape)))
    if set(source.type.get_shape()) == {1} and w.flag():
        groups = []
    try:
        array = source.array.reshape([prod(shape[a] for a in g) for g in groups], copy=False)
    except ValueError:
        return source
    try:
        collapse_type(source.type, groups)
    except VerifyException:  # types say too little about empty views and unit axes
        source = spelling.loosen(w, source)
    return spelling.collapse(w, source, groups, array, linalg=bool(groups) and w.flag())


def expand(w: Writer, source: Value) -> Value:
    if source.array.ndim >= _MAX_RANK:
        return source
    parts = [w.draw(reshapes(size, 1, 2)) for size in source.array.shape]
    groups = groups_of_lengths(list(map(len, parts)))
    shape = list(chain(*parts)) or [1] * w.integer(0, 2)
    linalg = 0 < len(parts) < len(shape) and w.flag()
    sizes: list[Entry] = list(shape)
    if linalg:
        for group in groups:
            if all(shape[axis] for axis in group) and w.flag():
                sizes[w.pick(*group)] = DYNAMIC_INDEX
    elif groups:
        sizes = w.entries(shape)
    return spelling.expand(
        w, source, groups, sizes, source.array.reshape(shape, copy=False), linalg
    )


def _shape_operand(w: Writer, shape: Sequence[int]) -> tuple[str, str, Callable[[], None]]:
    """A buffer that holds `shape`, its type, and what to do with it after the reshape."""
    entry = w.pick("index", "i32", "i64")
    if shape and w.pick(False, False, False, True):
        name, shape_type = w.name("@shape"), f"memref<{len(shape)}x{entry}>"
        w.declarations.append(
            f'memref.global "private" constant {name} : {shape_type} = dense<{listed(shape)}>'
        )
        return w.define(f"memref.get_global {name} : {shape_type}"), shape_type, lambda: None
    name, shape_type = spelling.shape_buffer(w, [w.index(size) for size in shape], entry)

    def overwrite() -> None:
        if w.flag():
            spelling.store_shape(w, name, [w.constant(7)] * len(shape), entry)

    return name, shape_type, overwrite


def reshape(w: Writer, source: Value) -> Value:
    if not source.array.flags.c_contiguous:
        return source
    array = source.array.reshape(w.draw(reshapes(source.array.size)), copy=False)
    from_unranked = not has_identity_layout(source.type) or w.flag()
    name = spelling.unrank(w, source) if from_unranked else source.name
    source_type = w.unranked if from_unranked else source.type
    shape, shape_type, afterwards = _shape_operand(w, array.shape)
    if w.flag():
        any_length = f"memref<?x{shape_type.split('x', 1)[1]}"
        shape = w.define(f"memref.cast {shape} : {shape_type} to {any_length}")
        signature = f"({source_type}, {any_length}) -> {w.unranked}"
        name = w.define(f"memref.reshape {name}({shape}) : {signature}")
        afterwards()
        observe_unranked(w, name, array)
        result = replace(source, array=array)
        return spelling.rerank(w, name, replace(result, type=spelling.loose_type(result)))
    ranked = MemRefType(w.element, w.blur(array.shape))
    name = w.define(f"memref.reshape {name}({shape}) : ({source_type}, {shape_type}) -> {ranked}")
    afterwards()
    return Value(name, ranked, array, array.reshape(-1) if from_unranked else source.base)


def reinterpret_cast(w: Writer, source: Value) -> Value:
    layout = w.draw(layouts(w.draw(shapes(max_rank=3, max_size=3))))
    if source.base is None or layout.extent > len(source.base):
        return source
    lists = [w.entries(numbers) for numbers in ([layout.offset], layout.sizes, layout.strides)]
    return spelling.reinterpret_cast(w, source, lists, layout.view(source.base))


def _true_type(w: Writer, source: Value) -> MemRefType:
    array = source.array
    if source.offset == 0 and array.flags.c_contiguous and w.flag():
        return MemRefType(w.element, w.blur(array.shape))
    strides = [
        stride if size > 1 and array.size and w.flag() else None
        for size, stride in zip(array.shape, source.strides)
    ]
    layout = StridedLayoutAttr(strides, source.offset if w.flag() else None)
    if array.ndim and None not in strides and w.flag():
        layout = AffineMapAttr(layout.get_affine_map())
    return MemRefType(w.element, w.blur(array.shape), layout)


def cast(w: Writer, source: Value) -> Value:
    result = _true_type(w, source)
    return spelling.cast(
        w, spelling.loosen(w, source) if has_identity_layout(result) else source, result
    )


def observe_unranked(w: Writer, name: str, array: np.ndarray) -> None:
    if w.flag():
        w.observe(w.define(f"memref.rank {name} : {w.unranked}"), array.ndim)
    if array.ndim and w.flag():
        axis = w.integer(0, array.ndim - 1)
        w.observe(w.define(f"memref.dim {name}, {w.index(axis)} : {w.unranked}"), array.shape[axis])


def through_unranked(w: Writer, source: Value) -> Value:
    name = spelling.unrank(w, source)
    observe_unranked(w, name, source.array)
    return spelling.rerank(w, name, replace(source, type=_true_type(w, source)))


def through_metadata(w: Writer, source: Value) -> Value:
    """Takes the view apart and puts it together again."""
    rank, name, base = source.array.ndim, w.name(), MemRefType(w.element, [])
    types = ", ".join([str(base), *["index"] * (1 + 2 * rank)])
    w.lines.append(
        f"{name}:{2 + 2 * rank} = memref.extract_strided_metadata {source.typed} -> {types}"
    )
    buffer, offset, *fields = (f"{name}#{index}" for index in range(2 + 2 * rank))
    lists = [[offset], fields[:rank], fields[rank:]]
    return spelling.reinterpret_cast(
        w, replace(source, name=buffer, type=base), lists, source.array
    )


def through_call(w: Writer, source: Value) -> Value:
    outer, w.lines = w.lines, []
    result = transpose(w, source) if w.flag() else source
    body, w.lines = w.lines, outer
    return spelling.call(w, source, body, result)


def through_loop(w: Writer, source: Value) -> Value:
    """A loop that carries the view, and reverses its axes each time round."""
    source, trips, name = spelling.loosen(w, source), w.integer(0, 3), w.name()
    bounds = f"{w.constant(0)} to {w.index(trips)} step {w.constant(1)}"
    carried = replace(source, name=w.name())
    w.lines.append(
        f"{name} = scf.for {w.name()} = {bounds} "
        f"iter_args({carried.name} = {source.name}) -> ({source.type}) {{"
    )
    turned = spelling.transpose(w, carried, range(source.array.ndim)[::-1])
    w.lines += [f"scf.yield {turned.typed}", "}"]
    return replace(source, name=name, array=turned.array if trips % 2 else source.array)


VIEW_STEPS: tuple[Step, ...] = (
    subview,
    transpose,
    collapse,
    expand,
    cast,
    reshape,
    reinterpret_cast,
    through_unranked,
    through_metadata,
    through_call,
    through_loop,
)
