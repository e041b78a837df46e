"""Random view ops, right and slightly wrong, get the same verdict from us and from mlir-opt."""

import random
import re
from math import prod

import pytest
from support import mlir_opt, needs_mlir

import xdsl_memref_ext as ext

# What types prove wrong, and MLIR lets through.
STRICTER = re.compile(
    "element counts differ|cannot change the memory space|the shape's static length"
)


def dense_strides(shape):
    tails = (shape[axis + 1 :] for axis in range(len(shape)))
    return ["?" if "?" in tail else prod(tail) for tail in tails]


def spell(shape, layout=None, element="f32"):
    strided = (
        f", strided<[{', '.join(map(str, layout[1:]))}], offset: {layout[0]}>" if layout else ""
    )
    return f"memref<{''.join(f'{size}x' for size in shape)}{element}{strided}>"


def random_shape(rng, rank):
    return rng.choices([0, 1, 2, 3, 4, 6, "?"], [1, 6, 5, 3, 3, 2, 6], k=rank)


def nudged(rng, numbers, chance):
    return [rng.choice([0, 1, 2, 4, "?"]) if rng.random() < chance else n for n in numbers]


def random_type(rng, shape):
    if rng.random() < 0.4:
        return spell(shape)
    return spell(shape, nudged(rng, [0, *dense_strides(shape)], 0.3))


def operands(rng, choices, count):
    return [rng.choice(choices) for _ in range(count)]


def listed(entries):
    return str(entries).replace("'?'", "%i")


def random_groups(rng, rank):
    groups = []
    for axis in range(rank):
        if not groups or rng.random() < 0.5:
            groups.append([])
        groups[-1].append(axis if rng.random() < 0.98 else 0)
    return groups if rng.random() < 0.95 else []


def random_op(rng, name):
    """The source type, the text before the result type, and a first guess at the result."""
    rank = rng.randint(0, 3)
    shape = random_shape(rng, rank)
    source = random_type(rng, shape)
    if name == "cast":
        return source, f"memref.cast %m : {source} to ", random_type(rng, nudged(rng, shape, 0.2))
    if name == "subview":
        sizes = operands(rng, [0, 1, 1, 1, 1, 2, "?"], rank)
        offsets = operands(rng, [0] * 8 + [1, 1, "?", "?", -1], rank)
        steps = operands(rng, [1, 1, 1, 2, -1, 0, "?"], rank)
        text = f"memref.subview %m{listed(offsets)}{listed(sizes)}{listed(steps)} : {source} to "
        return source, text, spell([size for size in sizes if size != 1 or rng.random() < 0.5])
    if name == "reinterpret_cast":
        sizes = random_shape(rng, rng.randint(0, 3))
        offset, *strides = nudged(rng, [0, *dense_strides(sizes)], 0.2)
        fields = f"offset: {listed([offset])}, sizes: {listed(sizes)}, strides: {listed(strides)}"
        return source, f"memref.reinterpret_cast %m to {fields} : {source} to ", spell(sizes)
    if name == "transpose":
        axes = rng.sample(range(rank), rank)
        dims, results = (", ".join(f"d{axis}" for axis in part) for part in (range(rank), axes))
        text = f"memref.transpose %m ({dims}) -> ({results}) : {source} to "
        return source, text, spell([shape[axis] for axis in axes])
    if name == "reshape":
        sizes = random_shape(rng, rng.randint(1, 2))
        text = f"memref.reshape %m(%s) : ({source}, memref<2xindex>) -> "
        return source, text, rng.choice([random_type(rng, sizes), spell(sizes), "memref<*xf32>"])
    if name == "view":
        source = random_type(rng, random_shape(rng, rng.choice([1, 1, 1, 2]))).replace("f32", "i8")
        sizes = listed(["?"] * (shape.count("?") + (rng.random() < 0.1)))
        return source, f"memref.view %m[%i]{sizes} : {source} to ", random_type(rng, shape)
    groups = random_groups(rng, rank)
    parts = [[shape[axis] for axis in group] for group in groups]
    merged = nudged(rng, ["?" if "?" in part else prod(part) for part in parts], 0.05)
    if name == "collapse_shape":
        return source, f"memref.collapse_shape %m {groups} : {source} into ", spell(merged)
    source, sizes = random_type(rng, merged), listed(nudged(rng, shape, 0.05))
    text = f"memref.expand_shape %m {groups} output_shape {sizes} : {source} into "
    return source, text, spell(shape)


def function(source, text, result):
    return f"func.func @f(%m: {source}, %i: index, %s: memref<2xindex>) {{ %0 = {text}{result} return }}"


def our_error(text):
    try:
        ext.parse(text)
    except ext.CompileError as error:
        return str(error).splitlines()[0]
    return ""


def cases(rng, name, count):
    """Each op as guessed, with the type that our error asks for, and with that type changed."""
    for _ in range(count):
        source, text, result = random_op(rng, name)
        yield function(source, text, result)
        if advice := re.search(
            "expected result type '(.*?)'", our_error(function(source, text, result))
        ):
            yield function(source, text, result := advice[1])
        fields = list(re.finditer(r"(?<![f\d])(\d+|\?)", result))
        if fields:
            field = rng.choice(fields)
            changed = result[: field.start()] + rng.choice("12?") + result[field.end() :]
            yield function(source, text, changed)


def disagreements(texts):
    done = mlir_opt("\n// -----\n".join(texts), "--split-input-file")
    assert done.returncode in (0, 1), done.stderr[-2000:]
    found = re.findall(r"^<stdin>:(\d+):\d+: error: (.*)", done.stderr, re.M)
    theirs = {int(line) // 2: message for line, message in found}
    assert 0 < len(theirs) < len(texts)
    for index, text in enumerate(texts):
        ours = our_error(text)
        if bool(ours) != (index in theirs) and not STRICTER.search(ours):
            yield f"{text}\n  ours: {ours}\n  theirs: {theirs.get(index)}"


OPS = [
    "cast",
    "subview",
    "reinterpret_cast",
    "transpose",
    "reshape",
    "view",
    "collapse_shape",
    "expand_shape",
]


@needs_mlir
@pytest.mark.parametrize("name", OPS)
def test_same_verdict_as_mlir(name):
    assert list(disagreements(list(cases(random.Random(0), name, 80)))) == []
