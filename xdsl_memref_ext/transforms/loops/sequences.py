"""Reads a loop whose body is not one nest, but falls into several."""

from collections import Counter
from collections.abc import Sequence

from xdsl.ir import Operation

from xdsl_memref_ext.layout.expr import symbols_of
from xdsl_memref_ext.transforms.loops.body import MOVING_BOUNDS, LoopNest, Unplannable
from xdsl_memref_ext.transforms.loops.levels import body_ops, is_nest, may_be_skipped, straight_ops
from xdsl_memref_ext.transforms.loops.reading import trace_nest
from xdsl_memref_ext.transforms.loops.tracing import Tracer
from xdsl_memref_ext.transforms.symbolic import Symbolic

_MAX_PARTS = 16


def _parts(ops: Sequence[Operation]) -> list[list[Operation]]:
    """Each nest, and each run of other ops. Those after a loop with results go with that loop."""
    parts: list[list[Operation]] = []
    for op in ops:
        if not parts or is_nest(op) or (is_nest(parts[-1][0]) and not parts[-1][0].results):
            parts.append([])
        parts[-1].append(op)
    return parts


def _returns_to_shared_buffer(found: LoopNest) -> bool:
    """Whether all iterations write the same elements, of a buffer that two nests use."""
    users = Counter(
        p for nest in found.nests for p in set(found.pointers.values()) & nest.symbols()
    )
    fixed = (s for nest in found.nests for s in nest.written if s.strides[0] == 0)
    return any(users[symbol] > 1 for stream in fixed for symbol in symbols_of(stream.base))


def read_sequence(loop: Operation, symbolic: Symbolic) -> LoopNest:
    """The last nest is read first, to learn what the others must hand on. Raises `Unplannable`."""
    ops = body_ops(loop)
    parts = _parts(ops[:-1]) if loop.name.endswith(".for") and not loop.results else []
    if not any(map(is_nest, ops)) or not 1 < len(parts) <= _MAX_PARTS:
        raise Unplannable("its loops are not nested perfectly")
    found = LoopNest()
    while parts:
        part, tracer = parts.pop(), Tracer(loop, symbolic, found)
        tracer.earlier = {op for earlier in parts for op in earlier}
        handed = [value for value in found.handed if value.owner in part]
        if not handed and all(map(may_be_skipped, straight_ops(part))):
            continue
        trace_nest(tracer, part, handed)
        if found.nests[0].tests_tiles:
            raise Unplannable(MOVING_BOUNDS)
        if tracer.has_split_first_axis or _returns_to_shared_buffer(found):
            raise Unplannable("its iterations depend on one another")
    if len(found.nests) < 2:
        raise Unplannable("its loops are not nested perfectly")
    return found
