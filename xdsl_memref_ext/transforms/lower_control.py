"""Lowers the affine dialect and parallel loops to `scf.for`, `scf.if`, `arith` and `memref`."""

from functools import reduce
from typing import Any, cast

from xdsl.dialects import memref, scf
from xdsl.ir import Operation, Region, SSAValue

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.memref_types import bit_width
from xdsl_memref_ext.dialects.reduction_kinds import COMBINERS, KINDS, identity
from xdsl_memref_ext.layout.functions import maximum, minimum
from xdsl_memref_ext.transforms.expansion import Expander, Rule, expand_ops
from xdsl_memref_ext.transforms.induction import (
    Bounds,
    access_indices,
    accessed_memref,
    affine_condition,
    loop_bounds,
)
from xdsl_memref_ext.transforms.op_emitter import Values


def _apply(expander: Expander, op: Any) -> Values:
    results = apply_map(op.properties["map"].data, list(map(expander.read, op.operands)))
    return [expander.index(reduce(minimum if op.name == "affine.min" else maximum, results))]


def _access(expander: Expander, op: Operation) -> Values:
    place = [accessed_memref(op), *map(expander.index, access_indices(op, expander.read))]
    if op.results:
        return expander.create(memref.LoadOp, place, op.result_types).results
    return expander.create(memref.StoreOp, [op.operands[0], *place]).results


def _if(expander: Expander, op: Operation) -> Values:
    def side(region: Region) -> Region:
        if not region.blocks:
            return Region()
        return expander.region(lambda: expander.inline(region.block, ()).operands)

    condition = expander.condition(affine_condition(op, expander.read))
    branch = expander.create(scf.IfOp, [condition], op.result_types, list(map(side, op.regions)))
    branch.attributes.update(op.attributes)
    return branch.results


def _bounds(expander: Expander, op: Operation) -> list[Bounds]:
    return cast(list[Bounds], loop_bounds(op, expander.read))


def _initial_values(op: Operation) -> Values:
    return op.operands[len(op.operands) - len(op.results) :]


def _for(expander: Expander, op: Operation) -> Values:
    def body(indices: Values, carried: Values) -> Values:
        return expander.inline(op.regions[0].block, [*indices, *carried]).operands

    return expander.nest(op, _bounds(expander, op), _initial_values(op), body)


def _affine_parallel(expander: Expander, op: Any) -> Values:
    kinds = [KINDS[kind.value.data] for kind in op.properties["reductions"]]

    def combine(kind: str, total: SSAValue, value: SSAValue) -> SSAValue:
        combiner = COMBINERS[kind]
        return expander.binary(combiner, total, value) if combiner else value

    def body(indices: Values, totals: Values) -> Values:
        values = expander.inline(op.regions[0].block, indices).operands
        return list(map(combine, kinds, totals, values))

    initial = [
        expander.constant(identity(kind, bit_width(result)), result)
        for kind, result in zip(kinds, op.result_types)
    ]
    return expander.nest(op, _bounds(expander, op), initial, body)


def _scf_parallel(expander: Expander, op: Operation) -> Values:
    def body(indices: Values, totals: Values) -> Values:
        reduction = expander.inline(op.regions[0].block, indices)
        return [
            expander.inline(region.block, [total, value]).operands[0]
            for region, total, value in zip(reduction.regions, totals, reduction.operands)
        ]

    return expander.nest(op, _bounds(expander, op), _initial_values(op), body)


_RULES: dict[str, Rule] = {
    "affine.apply": _apply,
    "affine.for": _for,
    "affine.if": _if,
    "affine.load": _access,
    "affine.max": _apply,
    "affine.min": _apply,
    "affine.parallel": _affine_parallel,
    "affine.store": _access,
    "scf.parallel": _scf_parallel,
}


def lower_control(module: Operation) -> None:
    """Lower what `lower_synonyms` leaves of the affine dialect, and `scf.parallel`."""
    expand_ops(module, _RULES.get)
