"""What it takes to run both sides of each `scf.if` in a nest, and to select from the results."""

from collections.abc import Iterator

from xdsl.ir import Block, Operation, SSAValue

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS, requirements_of
from xdsl_memref_ext.transforms.induction import LOADS, STORES, access_indices, accessed_memref
from xdsl_memref_ext.transforms.loops.body import Unplannable
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic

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


def needs_to_run_always(branch: Operation, symbolic: Symbolic) -> list[Num]:
    """What must hold for the accesses on both sides to be harmless. Raises `Unplannable`."""
    ops = list(branch.walk())
    if not any(map(_is_access, ops)):
        return []
    if any(map(_calls_library, ops)):
        raise Unplannable("it calls the C library under a condition")
    return [
        need.condition
        for op in ops
        if op.name not in DIVISIONS or op.results[0].type == INDEX
        for need in requirements_of(op, symbolic, symbolic.wrapping)
    ] or [1]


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
