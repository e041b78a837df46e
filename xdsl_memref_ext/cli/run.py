"""`memref-ext run`."""

import ctypes
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from io import BytesIO
from os.path import abspath, isfile
from typing import Any

import numpy as np
from xdsl.dialects.builtin import MemRefType
from xdsl.ir import Attribute

from xdsl_memref_ext.cli.inputs import interruptible, module_of, source_of
from xdsl_memref_ext.cli.options import UserError, number
from xdsl_memref_ext.cli.outputs import check_outputs, write_outputs
from xdsl_memref_ext.dialects.memref_types import AnyMemRefType, has_identity_layout
from xdsl_memref_ext.runtime.frames import known_element
from xdsl_memref_ext.runtime.function import Function
from xdsl_memref_ext.runtime.library import jit

_ZEROS = "zeros:"


def _zeros(text: str, kind: Attribute) -> Any:
    if not re.fullmatch(r"(\d+(x\d+)*)?", shape := text.removeprefix(_ZEROS)):
        raise ValueError("a shape is written like 3x4")
    element = known_element(kind)
    return np.zeros(
        [int(size) for size in shape.split("x") if size], element.lanes or element.dtype
    )


def _load(path: str, kind: Attribute) -> Any:
    with open(path, "rb") as file:
        stream = file if file.seekable() else BytesIO(file.read())
        array = np.lib.format.read_array(stream, allow_pickle=False)
    # How a file stores its elements matters only to a parameter with strides.
    order = "K" if isinstance(kind, MemRefType) and not has_identity_layout(kind) else "C"
    array = array.astype(array.dtype.newbyteorder("="), order=order, copy=False)
    return array if isinstance(kind, AnyMemRefType) else array[()]


def _argument(text: str, kind: Attribute) -> Any:
    if (value := number(text)) is not None:
        return value
    try:
        return _zeros(text, kind) if text.startswith(_ZEROS) else _load(text, kind)
    except Exception as error:
        # NumPy reads a header as Python text, so a damaged one raises errors of many kinds.
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"'{text}' is not a number, zeros:SHAPE or a .npy file: {reason}") from None


def _saves(options: Namespace, function: Function) -> list[tuple[str, int]]:
    """Each file to write, with the position of its value among the arguments and results."""
    count, results = len(function.parameters), range(len(function.signature.outputs))
    positions = {f"arg{k}": k for k in range(count)}
    positions |= {name: k for k, name in enumerate(function.parameters)}
    positions |= {f"result{k}": count + k for k in results}
    if results:
        positions.setdefault("result", count)
    saves: list[tuple[str, int]] = []
    for request in options.save:
        name, _, path = request.partition("=")
        if not path or name.lstrip("%") not in positions:
            names = ", ".join(positions) or "nothing"
            raise UserError(f"--save {request}: expected NAME=FILE. @{function.name} has {names}")
        saves.append((path, positions[name.lstrip("%")]))
    return saves


def _compile(options: Namespace) -> Any:
    source, name = (module_of(options), None) if options.passes else source_of(options)
    library = jit(
        source,
        filename=name,
        checks=options.checks,
        threads=options.threads,
        libraries=[abspath(path) if isfile(path) else path for path in options.library],
    )
    try:
        return library[options.entry.removeprefix("@")]
    except (KeyError, TypeError) as error:
        raise UserError(error.args[0]) from None


def _as_numpy(value: Any, kind: Attribute) -> Any:
    """A scalar in the precision of its type."""
    dtype = known_element(kind).dtype
    return (
        value if isinstance(value, np.ndarray) or dtype.kind not in "biufc" else dtype.type(value)
    )


def _call(native: Any, texts: Sequence[str]) -> list[Any]:
    """The arguments after the call, and then its results."""
    function: Function = native.__self__
    inputs, outputs = function.signature.inputs, function.signature.outputs
    if len(texts) != len(inputs):
        wanted = ", ".join(f"{name}: {kind}" for name, kind in zip(function.parameters, inputs))
        raise UserError(f"@{function.name}({wanted}) takes {len(inputs)} ARG, not {len(texts)}")
    arguments = list(map(_argument, texts, inputs))
    try:
        returned = native(*arguments)
    except (TypeError, ValueError) as error:
        raise UserError(error) from None
    finally:
        sys.stdout.flush()
        ctypes.CDLL(None).fflush(None)
    results = [returned] if len(outputs) == 1 else returned or []
    return [*arguments, *map(_as_numpy, results, outputs)]


def main(options: Namespace) -> None:
    if options.threads is not None and options.threads < 1:
        raise UserError(f"--threads must be positive, not {options.threads}")
    with interruptible():
        native = _compile(options)
        saves = _saves(options, native.__self__)
        inputs = [options.input, *filter(isfile, [*options.arguments, *options.library])]
        check_outputs((path for path, _ in saves), inputs)
        values = _call(native, options.arguments)
    write_outputs({path: partial(np.save, arr=values[position]) for path, position in saves})
    saved = {position for _, position in saves}
    for position in range(len(options.arguments), len(values)):
        if position not in saved:
            print(values[position])
