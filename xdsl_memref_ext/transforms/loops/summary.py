"""Simplifies a traced body, and tells the planner what it needs to know of that."""

from dataclasses import replace

from xdsl.dialects import arith
from xdsl.dialects.builtin import i16, i32
from xdsl.ir import Attribute

from xdsl_memref_ext.dialects.memref_types import element_bytes
from xdsl_memref_ext.layout.loops.nest import Nest
from xdsl_memref_ext.transforms.loops.body import Body, Compute, LoopNest, Store
from xdsl_memref_ext.transforms.loops.folds import name_extremes, with_folds
from xdsl_memref_ext.transforms.loops.narrowing import narrow
from xdsl_memref_ext.transforms.loops.searches import with_search

_SLOW = ("arith.select", "arith.divf", "math.sqrt", "math.rsqrt")


def _narrow(nest: Nest, body: Body, found: LoopNest, kinds: dict[int, Attribute]) -> None:
    is_own = i32 in kinds.values() and i32 not in map(kinds.get, found.inputs)
    if is_own and narrow(body, found.constants, kinds, nest.extents[nest.rank - nest.inner :]):
        kinds.update({name: i16 for name, kind in kinds.items() if kind == i32})


def summarized(nest: Nest, body: Body, found: LoopNest, kinds: dict[int, Attribute]) -> Nest:
    """`kinds` has the type of each value of `body`."""
    name_extremes(body.layers[-1])
    _narrow(nest, body, found, kinds)
    computed = [step.op_type for step in body.steps if isinstance(step, Compute)]
    running = len(body.carried) + sum(isinstance(step, Store) for step in body.steps)
    nest = replace(
        nest,
        is_layered=body.nested is not None,
        work=sum(op_type is not arith.BitcastOp for op_type in computed),
        widest=max(element_bytes(kind) or 1 for kind in set(kinds.values())),
        is_slow_on_scalars=any(op_type.name in _SLOW for op_type in computed),
        running=0 if body.nested or nest.is_sparing else running,
    )
    return with_search(with_folds(nest, body), body, kinds)
