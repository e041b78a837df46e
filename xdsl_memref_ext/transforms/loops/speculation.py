"""What it takes to run both sides of each `scf.if` in a nest, and to select from the results."""

from collections.abc import Iterator
from typing import cast

from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import VIEW_OPS
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, symbols_of
from xdsl_memref_ext.transforms.checks.hoisting import branch_facts
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS, requirements_of
from xdsl_memref_ext.transforms.induction import LOADS, STORES, access_indices, accessed_memref
from xdsl_memref_ext.transforms.loops.body import Unplannable
from xdsl_memref_ext.transforms.module_symbols import UNSPLIT
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic, is_defined_in, varies_in

_MARGIN, _LONGEST_STRIDE = 1024, 2**40
_MATH_IN_VECTORS = (
    "absf absi ceil clampf copysign ctlz ctpop cttz floor fma isfinite isinf isnan isnormal round "
    "roundeven rsqrt sqrt trunc"
)


def branches_round(op: Operation) -> Iterator[tuple[Operation, bool]]:
    """From the inside out, up to a loop: each `scf.if`, and whether `op` is on its first side."""
    while (branch := op.parent_op()) and branch.name == "scf.if":
        yield branch, op.parent_region() is branch.regions[0]
        op = branch


def _is_access(op: Operation) -> bool:
    return op.name in LOADS or op.name in STORES


def _calls_library(op: Operation) -> bool:
    dialect, _, name = op.name.partition(".")
    return op.name == "arith.remf" or (dialect == "math" and name not in _MATH_IN_VECTORS.split())


def overreaches(op: Operation, root: Operation, symbolic: Symbolic) -> bool:
    """Whether it is a load that a plan makes beyond the bounds which a condition sets an index."""
    if (
        op.name not in LOADS
        or UNSPLIT not in root.attributes
        or is_defined_in(op.operands[0], root)
    ):
        return False
    branches = [branch for branch, _ in branches_round(op)]
    facts = [f for pair in zip(branches, [op, *branches]) for f in branch_facts(*pair, symbolic)]
    indices = (index for index in access_indices(op, symbolic.wrapping) if varies_in(index, root))
    gaps = (gap for index in indices for fact in facts for gap in (index - fact, index + fact))
    return not all(varies_in(gap, root) for gap in gaps)


def _stays_near(load: Operation, symbolic: Symbolic) -> Iterator[Num]:
    """Then no address overflows, and some element is there to be loaded in its place."""
    view = symbolic.view(accessed_memref(load))
    for index, size, stride in zip(
        access_indices(load, symbolic.wrapping), view.sizes, view.strides
    ):
        yield from (fn.lt(0, size), fn.in_range(index + _MARGIN, size + 2 * _MARGIN))
        yield fn.in_range(stride + _LONGEST_STRIDE, 2 * _LONGEST_STRIDE)


def needs_to_run_always(branch: Operation, root: Operation, symbolic: Symbolic) -> list[Num]:
    """What must hold for the accesses on both sides to be harmless. Raises `Unplannable`."""
    ops, needs = list(branch.walk()), list[Num]([1])
    if not any(map(_is_access, ops)):
        return []
    if any(map(_calls_library, ops)):
        raise Unplannable("it calls the C library under a condition")
    for op in ops:
        if overreaches(op, root, symbolic):
            needs += _stays_near(op, symbolic)
        elif op.name in VIEW_OPS and not symbolic.derived(op):
            raise Unplannable("it makes a view that only its condition may keep valid")
        elif op.name not in DIVISIONS or op.results[0].type == INDEX:
            needs += (need.condition for need in requirements_of(op, symbolic, symbolic.wrapping))
    return needs


def only_sums_floats(loop: Operation, symbolic: Symbolic) -> bool:
    """Such a loop is slow alone, so it is worth running it over the range of its neighbours too."""
    block = loop.regions[0].block
    if not loop.name.endswith(".for") or any(op.regions for op in block.ops):
        return False
    stores, index = [op for op in block.ops if op.name in STORES], symbolic.number(block.args[0])
    places = (place for op in stores for place in access_indices(op, symbolic.wrapping))
    sums = [*cast(Operation, block.last_op).operands, *(op.operands[0] for op in stores)]
    are_sums = all(producer(value, "arith.addf", "arith.subf", "math.fma") for value in sums)
    return are_sums and all(symbols_of(place).isdisjoint(symbols_of(index)) for place in places)


def _element(op: Operation, symbolic: Symbolic) -> tuple[SSAValue, tuple[Num, ...]]:
    return accessed_memref(op), tuple(access_indices(op, symbolic.wrapping))


def _always_touched(block: Block | None, symbolic: Symbolic) -> set[object]:
    touched: set[object] = set()
    for op in block.ops if block else ():
        if _is_access(op):
            touched.add(_element(op, symbolic))
        elif op.name == "scf.if":
            first, second = (_always_touched(side.first_block, symbolic) for side in op.regions)
            touched |= first & second
    return touched


def may_belong_to_others(store: Operation, symbolic: Symbolic) -> bool:
    """Whether an iteration may leave the element alone. Another thread may then write it."""
    outermost = [store, *(branch for branch, _ in branches_round(store))][-1]
    return outermost is not store and (
        _element(store, symbolic) not in _always_touched(outermost.parent, symbolic)
    )
