"""The steps of a program that read or write through a view."""

from collections.abc import Generator, Sequence
from contextlib import contextmanager

import numpy as np
from xdsl.dialects.builtin import AffineMapAttr, MemRefType
from xdsl.ir.affine import AffineExpr, AffineMap

from xdsl_memref_ext.strategies import spelling
from xdsl_memref_ext.strategies.views import Step
from xdsl_memref_ext.strategies.writer import Value, Writer, listed, static


def _dim(w: Writer, source: Value, axis: int) -> str:
    return w.define(f"memref.dim {source.name}, {w.constant(axis)} : {source.type}")


def dim(w: Writer, source: Value) -> Value:
    if source.array.ndim:
        axis = w.integer(0, source.array.ndim - 1)
        size = w.define(f"memref.dim {source.name}, {w.index(axis)} : {source.type}")
        w.observe(size, source.array.shape[axis])
    return source


def _point(w: Writer, source: Value) -> tuple[tuple[int, ...], str]:
    point = tuple(w.integer(0, size - 1) for size in source.array.shape)
    return point, f"{source.name}{listed(map(w.index, point))} : {source.type}"


def store(w: Writer, source: Value) -> Value:
    if source.array.size:
        point, place = _point(w, source)
        source.array[point] = number = -w.integer(1, 9)
        w.lines.append(f"memref.store {w.scalar(number)}, {place}")
    return source


def keep(w: Writer, element: str, expected: np.generic) -> None:
    """Store an element where the caller sees it."""
    cell = w.dense_argument([])
    w.lines.append(f"memref.store {element}, {cell.name}[] : {cell.type}")
    cell.array[()] = expected


def load(w: Writer, source: Value) -> Value:
    if source.array.size:
        point, place = _point(w, source)
        keep(w, w.define(f"memref.load {place}"), source.array[point])
    return source


@contextmanager
def loop_nest(w: Writer, bounds: Sequence[str], affine: bool) -> Generator[str]:
    """Gives the list of induction variables."""
    zero, one, indices = w.constant(0), w.constant(1), [w.name("%i") for _ in bounds]
    for index, bound in zip(indices, bounds):
        scf_loop = f"scf.for {index} = {zero} to {bound} step {one} {{"
        w.lines.append(f"affine.for {index} = 0 to {bound} {{" if affine else scf_loop)
    yield listed(indices)
    w.lines += ["}"] * len(bounds)


def _add(w: Writer, left: str, right: str) -> str:
    kind = "addf" if issubclass(w.dtype, np.floating) else "addi"
    return w.define(f"arith.{kind} {left}, {right} : {w.element}")


def add_in_loops(w: Writer, source: Value, target: Value) -> None:
    """`target += source`, one element after another, whatever overlaps."""
    bounds = [_dim(w, target, axis) for axis in range(target.array.ndim)]
    dialect = w.pick("memref", "affine")
    with loop_nest(w, bounds, dialect == "affine") as indices:
        left, right = (
            w.define(f"{dialect}.load {value.name}{indices} : {value.type}")
            for value in (target, source)
        )
        total = _add(w, left, right)
        w.lines.append(f"{dialect}.store {total}, {target.name}{indices} : {target.type}")
    with np.errstate(over="ignore"):
        for point in np.ndindex(target.array.shape):
            target.array[point] += source.array[point]


def add_with_linalg(w: Writer, source: Value, target: Value) -> None:
    rank, left, right = source.array.ndim, w.name(), w.name()
    identity = f"affine_map<{spelling.affine_map(rank, range(rank))}>"
    maps, iterators = listed([identity] * 2), listed(['"parallel"'] * rank)
    w.lines += [
        f"linalg.generic {{indexing_maps = {maps}, iterator_types = {iterators}}}",
        f"ins({source.typed}) outs({target.typed}) {{",
        f"^bb0({left}: {w.element}, {right}: {w.element}):",
    ]
    total = _add(w, left, right)
    w.lines += [f"linalg.yield {total} : {w.element}", "}"]
    with np.errstate(over="ignore"):
        target.array[...] += source.array


def copy(w: Writer, source: Value, target: Value) -> None:
    w.lines.append(f"memref.copy {source.name}, {target.name} : {source.type} to {target.type}")
    target.array[...] = source.array.copy()


def copy_with_linalg(w: Writer, source: Value, target: Value) -> None:
    w.lines.append(f"linalg.copy ins({source.typed}) outs({target.typed})")
    target.array[...] = source.array


def read_out(w: Writer, source: Value) -> Value:
    """Every element goes to a new argument."""
    transfer = w.pick(copy, add_in_loops, copy_with_linalg, add_with_linalg)
    transfer(w, source, w.dense_argument(source.array.shape))
    return source


def _overlaps_itself(value: Value) -> bool:
    places = {np.dot(point, value.strides) for point in np.ndindex(value.array.shape)}
    return len(places) < value.array.size


def write_in(w: Writer, target: Value) -> Value:
    """Every element is written, from a new argument or from the view's own mirror image."""
    shape = target.array.shape
    mirrored = bool(shape) and all(shape) and w.flag()
    if mirrored:
        lists = [[size - 1 for size in shape], shape, [-1] * len(shape)]
        source = spelling.subview(w, target, lists, np.flip(target.array))
    else:
        source = w.dense_argument(shape)
    if _overlaps_itself(target):
        add_in_loops(w, source, target)
    elif mirrored:
        w.pick(copy, add_in_loops)(w, source, target)
    else:
        w.pick(copy, add_in_loops, copy_with_linalg, add_with_linalg)(w, source, target)
    return target


def fill(w: Writer, target: Value) -> Value:
    target.array[...] = number = -w.integer(1, 9)
    w.lines.append(f"linalg.fill ins({w.scalar(number)} : {w.element}) outs({target.typed})")
    return target


def move_to_new_buffer(w: Writer, source: Value) -> Value:
    sizes = w.entries(source.array.shape)
    memref, array = MemRefType(w.element, static(sizes)), np.empty(source.array.shape, w.dtype)
    dynamic = ", ".join(size for size in sizes if isinstance(size, str))
    allocate = w.pick("alloca", "alloc")
    name = w.define(f"memref.{allocate}({dynamic}) : {memref}")
    if allocate == "alloc":
        w.epilogue.append(f"memref.dealloc {name} : {memref}")
    target = Value(name, memref, array, array.reshape(-1))
    copy(w, source, target)
    return target


def read_out_through_tiles(w: Writer, source: Value) -> Value:
    """Every element goes by way of a buffer with a tiled layout."""
    if not source.array.ndim:
        return source
    *outer, last = map(AffineExpr.dimension, range(source.array.ndim))
    tile = w.pick(2, 3, 4)
    layout = AffineMapAttr(AffineMap(source.array.ndim, 0, (last // tile, *outer, last % tile)))
    memref = MemRefType(w.element, source.array.shape, layout)
    name = w.define(f"memref.alloc() : {memref}")
    tiled = Value(name, memref, np.empty(source.array.shape, w.dtype), None)
    fill(w, tiled)
    add_in_loops(w, source, tiled)
    read_out(w, tiled)
    w.lines.append(f"memref.dealloc {tiled.typed}")
    return source


ACCESS_STEPS: tuple[Step, ...] = (
    dim,
    load,
    store,
    read_out,
    write_in,
    fill,
    move_to_new_buffer,
    read_out_through_tiles,
)
