"""Down a column, a sum would use a few bytes of each row. It takes some rows at a time."""

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.loops.nest import Stream
from xdsl_memref_ext.layout.loops.order import Loop, LoopOrder, rows_clash
from xdsl_memref_ext.layout.loops.target import CACHE_LINE, PAGE

_ROWS_AT_ONCE = 8
# Short rows stay in the cache unless there are this many blocks of them.
_TALL_BLOCKS = 32
_FEW_LINES = 8 * CACHE_LINE


def _may_pause(order: LoopOrder) -> bool:
    nest, axis = order.nest, order.free.stop
    if axis == nest.rank or nest.ragged or nest.tests_tiles or _ROWS_AT_ONCE % order.steps[axis]:
        return False
    # LLVM finds the one instruction for such a sum only if that runs to its end.
    if nest.sums_distances and order.tile.width == 1:
        return False
    moves = (stride for stream in nest.written for stride in stream.strides[axis:])
    return not nest.inner or (nest.running > 0 and all(stride == 0 for stride in moves))


def _height(order: LoopOrder, main: Stream, along: int) -> int:
    """Several inputs that go down their columns share the cache, so each gets fewer rows."""
    axis = order.free.stop
    row, step = order.stride_bytes(main, axis), order.steps[axis]
    height = _ROWS_AT_ONCE * max(2 * PAGE // (_ROWS_AT_ONCE * row), 1)
    if sum(0 < order.stride_bytes(s, along) < order.stride_bytes(s, axis) for s in order.large) < 2:
        return height
    is_large = order.outgrows_cache(main, times=2)
    # The hardware follows only one path in each page.
    if is_large and row < PAGE:
        return step * max(_FEW_LINES // row, 1)
    return max(height // 2, step) if is_large or rows_clash(main, axis, order.oracle) else height


def with_row_blocks(order: LoopOrder, loops: list[Loop]) -> list[Loop]:
    if not _may_pause(order):
        return loops
    axis, main, oracle = order.free.stop, max(order.large, key=order.reach), order.oracle
    below = [
        position
        for position, loop in enumerate(loops)
        if 0 < order.stride_bytes(main, loop.axis) < order.stride_bytes(main, axis)
    ]
    if not below:
        return loops
    height = _height(order, main, loops[below[-1]].axis)
    is_wide = oracle.suggests(fn.lt(PAGE // 4, fn.absolute(main.strides[axis]) * main.size))
    blocks = _TALL_BLOCKS
    if is_wide or main.size < 4 or len(order.large) > 1 or order.outgrows_cache(main, times=2):
        blocks = 1 if rows_clash(main, axis, oracle) else 2
    if not oracle.suggests(fn.lt(blocks * height, order.nest.extents[axis])):
        return loops
    return [*loops[: below[0]], Loop(axis, height), *loops[below[0] :]]
