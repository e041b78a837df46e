"""The text of each view op, given its operands and the NumPy view that it stands for."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from xdsl.dialects.builtin import MemRefType

from xdsl_memref_ext.dialects import view_types as infer
from xdsl_memref_ext.dialects.memref_types import unknown_view, view_type
from xdsl_memref_ext.layout.view import Groups
from xdsl_memref_ext.strategies.writer import Entry, Value, Writer, indented, listed, static


def cast(w: Writer, source: Value, result: MemRefType) -> Value:
    if source.type == result:
        return source
    return w.derive(source, f"memref.cast {source.typed} to {result}", result, source.array)


def loose_type(source: Value) -> MemRefType:
    return view_type(unknown_view(source.array.ndim), source.type)


def loosen(w: Writer, source: Value) -> Value:
    return cast(w, source, loose_type(source))


def unrank(w: Writer, source: Value) -> str:
    return w.define(f"memref.cast {source.typed} to {w.unranked}")


def rerank(w: Writer, name: str, like: Value) -> Value:
    return replace(like, name=w.define(f"memref.cast {name} : {w.unranked} to {like.type}"))


def subview(
    w: Writer,
    source: Value,
    lists: Sequence[Sequence[Entry]],
    array: np.ndarray,
    dropped: Collection[int] = (),
) -> Value:
    offsets, sizes, strides = map(static, lists)
    result = infer.subview_type(source.type, offsets, sizes, strides, dropped)
    text = f"memref.subview {source.name}{' '.join(map(listed, lists))}"
    return w.derive(source, f"{text} : {source.type} to {result}", result, array)


def reinterpret_cast(
    w: Writer, source: Value, lists: Sequence[Sequence[Entry]], array: np.ndarray
) -> Value:
    result = infer.reinterpret_cast_type(source.type, *map(static, lists))
    fields = "offset: {}, sizes: {}, strides: {}".format(*map(listed, lists))
    text = f"memref.reinterpret_cast {source.name} to {fields} : {source.type} to {result}"
    return w.derive(source, text, result, array)


def transpose(w: Writer, source: Value, axes: Sequence[int]) -> Value:
    result = infer.transpose_type(source.type, axes)
    text = f"memref.transpose {source.name} {affine_map(len(axes), axes)}"
    return w.derive(
        source, f"{text} : {source.type} to {result}", result, source.array.transpose(axes)
    )


def affine_map(rank: int, axes: Sequence[int]) -> str:
    dims, results = (", ".join(f"d{axis}" for axis in part) for part in (range(rank), axes))
    return f"({dims}) -> ({results})"


def _linalg_reshape(source: Value, groups: Groups) -> str:
    maps = (f"affine_map<{affine_map(sum(map(len, groups)), group)}>" for group in groups)
    return f"linalg.reshape {source.name} {listed(maps)}"


def collapse(w: Writer, source: Value, groups: Groups, array: np.ndarray, linalg: bool) -> Value:
    result = infer.collapse_type(source.type, groups)
    plain = f"memref.collapse_shape {source.name} {groups}"
    text = _linalg_reshape(source, groups) if linalg else plain
    return w.derive(source, f"{text} : {source.type} into {result}", result, array)


def expand(
    w: Writer,
    source: Value,
    groups: Groups,
    sizes: Sequence[Entry],
    array: np.ndarray,
    linalg: bool,
) -> Value:
    source = cast(w, source, infer.expandable_type(source.type, groups, static(sizes)))
    result = infer.expand_type(source.type, groups, static(sizes))
    plain = f"memref.expand_shape {source.name} {groups} output_shape {listed(sizes)}"
    text = _linalg_reshape(source, groups) if linalg else plain
    return w.derive(source, f"{text} : {source.type} into {result}", result, array)


def shape_buffer(w: Writer, sizes: Sequence[str], entry: str) -> tuple[str, str]:
    """The name and type of a new buffer that holds `sizes` as integers of the type `entry`."""
    shape_type = f"memref<{len(sizes)}x{entry}>"
    name = w.define(f"memref.alloca() : {shape_type}")
    store_shape(w, name, sizes, entry)
    return name, shape_type


def store_shape(w: Writer, name: str, sizes: Sequence[str], entry: str) -> None:
    for axis, size in enumerate(sizes):
        if entry != "index":
            size = w.define(f"arith.index_cast {size} : index to {entry}")
        w.lines.append(
            f"memref.store {size}, {name}[{w.constant(axis)}] : memref<{len(sizes)}x{entry}>"
        )


def view(w: Writer, source: Value, shift: str, sizes: Sequence[Entry], array: np.ndarray) -> Value:
    result = MemRefType(w.element, static(sizes))
    dynamic = listed(size for size in sizes if isinstance(size, str))
    name = w.define(f"memref.view {source.name}[{shift}]{dynamic} : {source.type} to {result}")
    return Value(name, result, array, array.reshape(-1))


def call(w: Writer, source: Value, body: Sequence[str], result: Value) -> Value:
    """A new function of `source` whose `body` defines `result`, and a call of it."""
    name, signature = w.name("@f"), f"({source.type}) -> {result.type}"
    w.declarations.append(f"func.func private {name}({source.typed}) -> {result.type} {{")
    w.declarations += [*indented([*body, f"return {result.typed}"]), "}"]
    return replace(result, name=w.define(f"func.call {name}({source.name}) : {signature}"))
