"""Modules of about a given number of ops.

Each has a `@kernel(%a, %first)` that takes a square f32 matrix and 0, and adds to `a[0, 0]`.
"""

from collections.abc import Callable
from typing import NamedTuple

_ALIASES = """
!view = memref<?x?xf32, strided<[?, ?], offset: ?>>
!deep = memref<?x?x1xf32, strided<[?, ?, ?], offset: ?>>
!dense = memref<?x?xf32>
"""

_CONSTANTS = """
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f32"""

_LINK = """
  %h{i} = memref.dim %v{i}, %c0 : !view
  %w{i} = memref.dim %v{i}, %c1 : !view
  %t{i} = memref.transpose %v{i} (i, j) -> (j, i) : !view to !view
  %n{i} = arith.subi %w{i}, %first : index
  %s{i} = memref.subview %t{i}[%first, 0] [%n{i}, %h{i}] [1, 1] : !view to !view
  %e{i} = memref.expand_shape %s{i} [[0], [1, 2]] output_shape [%n{i}, %h{i}, 1] : !view into !deep
  %v{next} = memref.collapse_shape %e{i} [[0], [1, 2]] : !deep into !view
  %x{i} = memref.load %v{next}[%c0, %c0] : !view
  %y{i} = arith.addf %x{i}, %one : f32
  memref.store %y{i}, %v{next}[%c0, %c0] : !view"""
_OPS_PER_LINK = 10

_FUNCTION = """
func.func @f{i}(%a: !dense, %first: index) {{{constants}
  %n = memref.dim %a, %c0 : !dense
  %v = memref.reinterpret_cast %a to offset: [%first], sizes: [%n, %n], strides: [%c1, %n]
      : !dense to !view
  scf.for %i = %c0 to %n step %c1 {{
    %x = memref.load %v[%i, %c0] : !view
    %y = arith.addf %x, %one : f32
    memref.store %y, %v[%i, %c0] : !view
  }}
  return
}}"""
_CALL = """
  func.call @f{i}(%a, %first) : (!dense, index) -> ()"""
_OPS_PER_FUNCTION = 13


class Module(NamedTuple):
    text: str
    added: int
    """What one call adds to `a[0, 0]`."""


def _kernel(body: str) -> str:
    return f"\nfunc.func @kernel(%a: !dense, %first: index) {{{body}\n  return\n}}\n"


def chain(ops: int) -> Module:
    """One function in which each view is taken from the one before."""
    count = ops // _OPS_PER_LINK
    links = "".join(_LINK.format(i=i, next=i + 1) for i in range(count))
    start = "\n  %v0 = memref.cast %a : !dense to !view"
    return Module(_ALIASES + _kernel(_CONSTANTS + start + links), count)


def functions(ops: int) -> Module:
    """Many small functions, each with a view and a loop, and one that calls them all."""
    count = ops // _OPS_PER_FUNCTION
    callees = "".join(_FUNCTION.format(i=i, constants=_CONSTANTS) for i in range(count))
    calls = "".join(_CALL.format(i=i) for i in range(count))
    return Module(_ALIASES + callees + _kernel(calls), count)


SHAPES: dict[str, Callable[[int], Module]] = {"chain": chain, "functions": functions}
