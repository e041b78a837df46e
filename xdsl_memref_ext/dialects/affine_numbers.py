"""Affine expressions as numbers of the view algebra."""

import operator
from collections.abc import Callable, Sequence

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
    AffineSymExpr,
)

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.functions import ceildiv, floordiv, mod

_OPERATORS: dict[AffineBinaryOpKind, Callable[..., Num]] = {
    AffineBinaryOpKind.Add: operator.add,
    AffineBinaryOpKind.Mul: operator.mul,
    AffineBinaryOpKind.Mod: mod,
    AffineBinaryOpKind.FloorDiv: floordiv,
    AffineBinaryOpKind.CeilDiv: ceildiv,
}


def evaluate(expr: AffineExpr, dims: Sequence[Num], symbols: Sequence[Num]) -> Num:
    if isinstance(expr, AffineBinaryOpExpr):
        left, right = evaluate(expr.lhs, dims, symbols), evaluate(expr.rhs, dims, symbols)
        return _OPERATORS[expr.kind](left, right)
    if isinstance(expr, AffineDimExpr):
        return dims[expr.position]
    if isinstance(expr, AffineSymExpr):
        return symbols[expr.position]
    assert isinstance(expr, AffineConstantExpr)
    return expr.value


def divisors_in(affine_map: AffineMap) -> list[AffineExpr]:
    """The right side of each `mod`, `floordiv` and `ceildiv`."""
    linear = (AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul)
    parts = (part for result in affine_map.results for part in result.dfs())
    return [p.rhs for p in parts if isinstance(p, AffineBinaryOpExpr) and p.kind not in linear]


def apply_map(affine_map: AffineMap, operands: Sequence[Num]) -> list[Num]:
    """The map's results. `operands` are its dimensions, then its symbols."""
    dims, symbols = operands[: affine_map.num_dims], operands[affine_map.num_dims :]
    return [evaluate(result, dims, symbols) for result in affine_map.results]
