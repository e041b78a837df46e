"""An input that outer loops read again, as in a broadcast, is taken in parts that stay near."""

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.order import Loop, LoopOrder
from xdsl_memref_ext.layout.loops.target import PAGE

# The first cache holds a part of this size, and loses one of the next.
_PART_BYTES, _LOST_BYTES = 2 * PAGE, 8 * PAGE


def with_reuse(order: LoopOrder, loops: list[Loop]) -> list[Loop]:
    inputs = [stream for stream in order.nest.in_memory if not stream.stores]
    if not inputs or len(loops) != len(order.looped) or order.crossing():
        return loops
    stream, oracle, extents = max(inputs, key=order.reach), order.oracle, order.nest.extents
    moves = [order.stride_bytes(stream, loop.axis) for loop in loops]
    spans = [move * oracle.value(extents[loop.axis]) for move, loop in zip(moves, loops)]
    # The innermost loop that goes far, and those right outside it that stay near.
    far = max((k for k, span in enumerate(spans) if span > _PART_BYTES), default=0)
    first = far
    while first and spans[first - 1] <= _PART_BYTES:
        first -= 1
    if first == far:
        return loops
    axis, step = loops[far].axis, loops[far].step
    block = step * (_PART_BYTES // (moves[far] * step))
    runs = (order.stride_bytes(s, axis) * block for s in order.large if s.strides[axis] != 0)
    if min(runs, default=0) < PAGE // 2:
        return loops
    # An output that goes to memory does better along one path.
    is_lost = fn.le(_LOST_BYTES, extents[axis] * moves[far])
    if not oracle.suggests(is_lost) or order.outgrows_cache(order.store, times=2):
        return loops
    return [*loops[:first], Loop(axis, block), *loops[first:far], *loops[far + (block == step) :]]
