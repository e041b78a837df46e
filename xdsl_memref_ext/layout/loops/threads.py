"""Whether a nest is worth more threads, and how they share it."""

from math import inf

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.order import Loop, LoopOrder
from xdsl_memref_ext.layout.loops.target import PAGE

# Starting a thread takes about as long as this much of the largest stream, or of arithmetic.
_BYTES_PER_THREAD, _INSTRUCTIONS_PER_THREAD = 4 << 20, 2 << 20
SHARES_PER_THREAD = 8
# With less of each row, the prefetcher of one thread keeps taking lines from the next.
_PAGES_PER_THREAD = 16


def _thread_count(order: LoopOrder) -> int:
    largest = max(order.large, key=order.reach)
    points = order.oracle.value(order.nest.points)
    least = _BYTES_PER_THREAD * points // order.reach(largest)
    if order.tile.instructions:
        least = min(least, int(_INSTRUCTIONS_PER_THREAD / order.tile.instructions))
    threads, limit = 1, order.target.threads
    while threads < limit and order.oracle.suggests(fn.le(2 * threads * least, order.nest.points)):
        threads = min(2 * threads, limit)
    return threads


def split(order: LoopOrder, loops: list[Loop]) -> tuple[int | None, int, int]:
    """An axis, the threads and their shares. It is the outermost axis that splits evenly."""
    lengths = {a: order.oracle.value(order.nest.extents[a]) for a in order.looped}
    tiles = {
        loop.axis: lengths[loop.axis] // order.steps[loop.axis]
        for loop in loops
        if loop.axis in order.free
    }
    if not tiles or (threads := _thread_count(order)) == 1:
        return None, 1, 1
    even = (a for a, count in tiles.items() if count % threads == 0 or count >= 8 * threads)
    axis = next(even, max(tiles, key=tiles.__getitem__))
    if order.free.start:
        row = order.nest.extents[axis] * order.stride_bytes(order.store, axis)
        is_long = order.oracle.suggests(fn.le(threads * _PAGES_PER_THREAD * PAGE, row))
        return (axis, threads, threads) if is_long else (None, 1, 1)
    # Smaller shares would cut through cache blocks, or through the runs of an inner loop.
    outer = next((loop for loop in loops if loop.step < lengths.get(loop.axis, inf)), loops[0])
    each = lengths[axis] // (outer.step * threads) if outer.axis == axis else 1
    return axis, threads, threads * min(max(each, 1), SHARES_PER_THREAD)
