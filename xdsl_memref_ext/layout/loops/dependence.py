"""Finds the iterations of a nest that may run in any order."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, pairwise, product

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, symbols_of
from xdsl_memref_ext.layout.loops.nest import Nest, Stream
from xdsl_memref_ext.layout.loops.oracle import SHORT, Oracle
from xdsl_memref_ext.layout.loops.shapes import fastest_first
from xdsl_memref_ext.layout.loops.skews import enclosing_box, skews_of


def _walk(nest: Nest, stream: Stream, axes: Sequence[int]) -> list[tuple[Num, Num]]:
    """The stride and extent of each axis along which the stream moves."""
    walk = {axis: (stream.strides[axis], nest.extents[axis]) for axis in axes}
    for cut, count in nest.ragged:
        if set(cut) <= set(walk) and all(
            stream.strides[outer] == stream.strides[inner] * nest.extents[inner]
            for outer, inner in pairwise(cut)
        ):
            walk = {axis: move for axis, move in walk.items() if axis not in cut}
            walk[cut[-1]] = stream.strides[cut[-1]], count
    return [(stride, extent) for stride, extent in walk.values() if stride != 0 and extent != 1]


def _bytes_spanned(
    nest: Nest, stream: Stream, axes: Sequence[int], oracle: Oracle
) -> tuple[Num, Num]:
    if stream.within:
        return stream.within[0], stream.within[1]
    ends: list[Num] = [min(stream.offsets), max(stream.offsets) + 1]
    for stride, extent in _walk(nest, stream, axes):
        ends[oracle.holds(fn.le(0, stride))] += stride * (extent - 1)
    return stream.base + ends[0] * stream.size, stream.base + ends[1] * stream.size


def _move_together(a: Stream, b: Stream, axes: Sequence[int]) -> Num:
    return fn.all_of(*(fn.eq(a.strides[axis] * a.size, b.strides[axis] * b.size) for axis in axes))


def _are_interleaved(
    a_nest: Nest, a: Stream, b_nest: Nest, b: Stream, fixed: int, oracle: Oracle
) -> bool:
    """Whether the streams take different parts of each row, for some stride as the row's length."""
    for stride, _ in _walk(a_nest, a, range(fixed, a_nest.rank)):
        row, conditions = fn.absolute(stride) * a.size, list[Num]()
        if not (length := oracle.value(row)):
            continue
        parts: list[list[tuple[Num, Num]]] = []
        for nest, stream in ((a_nest, a), (b_nest, b)):
            moves = {axis: stream.strides[axis] * stream.size for axis in range(fixed, nest.rank)}
            within = [axis for axis, move in moves.items() if oracle.value(move) % length]
            conditions += (fn.eq(fn.mod(moves[k], row), 0) for k in moves if k not in within)
            alone = (
                replace(stream, loads=frozenset([k]), stores=frozenset()) for k in stream.offsets
            )
            parts.append([_bytes_spanned(nest, part, within, oracle) for part in alone])
        for (a_first, a_end), (b_first, b_end) in product(*parts):
            gap = fn.mod(b_first - a_first, row)
            conditions += fn.le(a_end - a_first, gap), fn.le(gap + b_end - b_first, row)
        if all(map(oracle.value, conditions)):
            return oracle.holds(fn.all_of(fn.lt(0, row), *conditions))
    return False


def _spans_are_apart(
    a_nest: Nest, a: Stream, b_nest: Nest, b: Stream, fixed: int, oracle: Oracle
) -> bool:
    if a.is_scratch or b.is_scratch:
        return True
    a_first, a_end = _bytes_spanned(a_nest, a, range(fixed, a_nest.rank), oracle)
    b_first, b_end = _bytes_spanned(b_nest, b, range(fixed, b_nest.rank), oracle)
    return oracle.holds(fn.any_of(fn.le(a_end, b_first), fn.le(b_end, a_first)))


def _share_nothing(
    a_nest: Nest, a: Stream, b_nest: Nest, b: Stream, fixed: int, oracle: Oracle
) -> bool:
    """The streams must move together along the first `fixed` axes, which stand still."""
    pair = a_nest, a, b_nest, b, fixed, oracle
    return _spans_are_apart(*pair) or (not (a.within or b.within) and _are_interleaved(*pair))


def _are_mirrored(nest: Nest, a: Stream, b: Stream, oracle: Oracle) -> bool:
    """Whether the streams are on the two sides of a diagonal, and meet at most on it."""
    if not (limit := nest.limit) or nest.ragged or a.is_hoisted or b.is_hoisted:
        return False
    moves = [stride for stride in limit.strides if stride != 0]
    if moves not in ([1, -1], [-1, 1]) or (a.size, a.offsets) != (b.size, b.offsets):
        return False
    row, column = limit.strides.index(1), limit.strides.index(-1)
    mirrored = list(a.strides)
    mirrored[row], mirrored[column] = a.strides[column], a.strides[row]
    along = (a.strides[row] - a.strides[column]) * a.size
    if not oracle.value(along):
        return False
    # Iteration (i, j) of `b` is where iteration (j + shift, i - shift) of `a` would be.
    shift = oracle.value(b.base - a.base) // oracle.value(along)
    needs = fn.all_of(
        *map(fn.eq, mirrored, b.strides),
        fn.eq(b.base - a.base, shift * along),
        fn.le(limit.base + shift, 0),
    )
    extents = list(nest.extents)
    for axis, other, start in ((row, column, shift), (column, row, -shift)):
        extents[axis] = fn.maximum(nest.extents[axis], nest.extents[other] + start) - min(start, 0)
    square = replace(nest, extents=tuple(extents))
    return oracle.allows(needs) and _never_returns(square, a, 0, oracle)


def _are_apart(nest: Nest, a: Stream, b: Stream, fixed: int, oracle: Oracle) -> bool:
    """Whether the streams share no byte while the first `fixed` loops stand still."""
    # That asks nothing of their strides, which may be equal only in the example.
    if fixed and _spans_are_apart(nest, a, nest, b, 0, oracle):
        return True
    is_whole = a.is_hoisted or b.is_hoisted or a.within or b.within
    if is_whole or not oracle.holds(_move_together(a, b, range(fixed))):
        fixed = 0
    return _share_nothing(nest, a, nest, b, fixed, oracle) or _are_mirrored(nest, a, b, oracle)


def _keep_to_their_rows(first: Nest, a: Stream, second: Nest, b: Stream, oracle: Oracle) -> bool:
    if not oracle.holds(_move_together(a, b, [0])):
        return False
    a_first, a_end = _bytes_spanned(first, a, range(1, first.rank), oracle)
    b_first, b_end = _bytes_spanned(second, b, range(1, second.rank), oracle)
    row = oracle.magnitude(a.strides[0]) * a.size
    return oracle.holds(fn.all_of(fn.le(a_end - b_first, row), fn.le(b_end - a_first, row)))


def meet_only_within_rows(first: Nest, second: Nest, oracle: Oracle) -> bool:
    """Whether two nests share a written element only at the same index of their first axis."""
    return all(
        _share_nothing(first, a, second, b, 0, oracle)
        or _keep_to_their_rows(first, a, second, b, oracle)
        for a, b in product(first.in_memory, second.in_memory)
        if a.stores or b.stores
    )


def reads_nothing_from(reader: Nest, writer: Nest, oracle: Oracle) -> bool:
    pairs = product((stream for stream in reader.streams if stream.loads), writer.written)
    return all(_share_nothing(reader, a, writer, b, 0, oracle) for a, b in pairs)


def is_used_by_rows(pointer: Symbol, nests: Sequence[Nest], oracle: Oracle) -> bool:
    """Whether each index of the first axis has its own part of the buffer, in all the nests."""
    users = [(nest, s) for nest in nests for s in nest.in_memory if pointer in symbols_of(s.base)]
    pairs = combinations_with_replacement(users, 2)
    return all(_keep_to_their_rows(*first, *second, oracle) for first, second in pairs)


def _never_returns(
    nest: Nest, stream: Stream, fixed: int, oracle: Oracle, but_along: int | None = None
) -> bool:
    """Whether each step along an axis on which the stream moves leads to new elements."""
    axes = [axis for axis in range(fixed, nest.rank) if axis != but_along]
    for skew in () if nest.ragged else skews_of(stream, axes, oracle):
        if _never_returns(*enclosing_box(nest, stream, skew), fixed, oracle, but_along):
            return True
    walk = [(oracle.magnitude(stride), n) for stride, n in _walk(nest, stream, axes)]
    span: Num = stream.breadth
    if but_along is not None:
        span += oracle.magnitude(stream.strides[but_along]) * (nest.extents[but_along] - 1)
    for stride, extent in sorted(walk, key=lambda axis: oracle.value(axis[0])):
        if not oracle.holds(fn.le(span, stride)):
            return False
        span += stride * (extent - 1)
    return True


def _distance(nest: Nest, a: Stream, b: Stream, oracle: Oracle) -> int | None:
    """How many elements `b` is from `a`, if it is best to treat them as one stream."""
    if a.size != b.size or not a.offsets or not b.offsets or a.is_scratch or b.is_scratch:
        return None
    if a.within != b.within:
        return None
    gap = b.base - a.base
    near = fn.all_of(
        fn.in_range(gap + SHORT * a.size, 2 * SHORT * a.size),
        fn.eq(fn.mod(gap, a.size), 0),
        _move_together(a, b, range(nest.rank)),
    )
    if not a.stores and not b.stores:
        # Two inputs are right apart too, so they cost a test only if they are near in the example.
        is_one = oracle.value(near) and oracle.is_given(near)
    else:
        may_meet = not (
            a.is_hoisted or b.is_hoisted or _spans_are_apart(nest, a, nest, b, 0, oracle)
        )
        is_one = may_meet and oracle.allows(near)
    return oracle.pin(gap) // a.size if is_one else None


def join_streams(nest: Nest, oracle: Oracle) -> Nest:
    for other in reversed(range(len(nest.streams))):
        for kept in range(other):
            a, b = nest.streams[kept], nest.streams[other]
            if (distance := _distance(nest, a, b, oracle)) is None:
                continue
            joined = nest.joined(kept, other, distance)
            # As one stream, interleaved rows would seem to overlap.
            if (
                not (a.stores or b.stores)
                or _never_returns(joined, joined.streams[kept], 0, oracle)
                or not _are_interleaved(nest, a, nest, b, 0, oracle)
            ):
                nest = joined
                break
    return nest


def _clashing_pairs(nest: Nest) -> list[tuple[Stream, Stream]]:
    return [(a, b) for a, b in combinations(nest.in_memory, 2) if a.stores or b.stores]


def hoisted_loads_are_safe(nest: Nest, oracle: Oracle) -> bool:
    pairs = ((a, b) for a, b in _clashing_pairs(nest) if a.is_hoisted or b.is_hoisted)
    return all(_are_apart(nest, a, b, 0, oracle) for a, b in pairs)


def writes_once(nest: Nest, oracle: Oracle) -> bool:
    """Whether no written stream touches an element in two iterations."""
    return all(
        all(stride != 0 or n == 1 for stride, n in zip(stream.strides, nest.extents))
        and _never_returns(nest, stream, 0, oracle)
        for stream in nest.written
    )


def only_meets_itself(nest: Nest, fixed: int, oracle: Oracle) -> bool:
    """Whether it writes one stream, which no other reaches while `fixed` loops stand still."""
    pairs = _clashing_pairs(nest)
    return len(nest.written) == 1 and all(_are_apart(nest, *pair, fixed, oracle) for pair in pairs)


def may_interchange(nest: Nest, oracle: Oracle) -> bool:
    """Whether iterations that touch one written element differ along a single axis."""
    if nest.inner or nest.ragged or nest.is_copy or any(s.is_hoisted for s in nest.streams):
        return False
    reach = [0] * nest.rank
    for a, b in _clashing_pairs(nest):
        if _are_apart(nest, a, b, 0, oracle):
            continue
        gap, moves = b.base - a.base, [stride * a.size for stride in a.strides]
        steps = [
            (axis, k)
            for axis in range(nest.rank)
            for k in range(-SHORT, SHORT + 1)
            if k * oracle.value(moves[axis]) == oracle.value(gap)
        ]
        if not steps or a.size != b.size or a.offsets | b.offsets != {0}:
            return False
        axis, k = min(steps, key=lambda step: abs(step[1]))
        if not oracle.holds(
            fn.all_of(fn.eq(gap, k * moves[axis]), _move_together(a, b, range(nest.rank)))
        ):
            return False
        reach[axis] = max(reach[axis], abs(k))
    widened = replace(nest, extents=tuple(n + more for n, more in zip(nest.extents, reach)))
    return sum(map(bool, reach)) < 2 and writes_once(widened, oracle)


def loops_to_keep(nest: Nest, oracle: Oracle) -> int | None:
    """How many outer loops must stay as they are for the rest to be independent, if any will do.

    In an independent nest, two iterations touch the same written element only if they differ
    just along axes on which that stream stands still.
    """
    for fixed in range(1 if nest.is_copy else nest.rank - nest.inner):
        if all(_are_apart(nest, a, b, fixed, oracle) for a, b in _clashing_pairs(nest)) and all(
            _never_returns(nest, stream, fixed, oracle) for stream in nest.written
        ):
            return fixed
    return None


def recurrence_axis(nest: Nest, oracle: Oracle) -> int | None:
    """An axis along which results feed later ones, if the rows along it are independent."""
    axes = fastest_first(nest.written[0], range(nest.rank), oracle)
    if nest.is_copy or nest.is_fused or nest.ragged or len(axes) < 2:
        return None
    store = nest.written[0]
    stride = oracle.value(store.strides[axes[0]])
    gaps = (stored - loaded for stored in store.stores for loaded in store.loads)
    # LLVM vectorizes other loops along their rows. Small elements with gaps stay scalars anyway.
    if not stride or not any(gap % stride == 0 < gap // stride for gap in gaps):
        return None
    if store.size < 4 and abs(stride) > 1:
        return None
    # With an unknown stride, a tile could not tell that two of its accesses meet.
    if any(len(s.offsets) > 1 and not isinstance(s.strides[axes[0]], int) for s in nest.written):
        return None
    if not all(_are_apart(nest, a, b, 0, oracle) for a, b in _clashing_pairs(nest)):
        return None
    keep_to_rows = (_never_returns(nest, s, 0, oracle, but_along=axes[0]) for s in nest.written)
    return axes[0] if all(keep_to_rows) else None
