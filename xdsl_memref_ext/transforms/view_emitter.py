"""Writes view ops from numbers of the algebra, with the casts that their types call for."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from math import prod

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from xdsl_memref_ext.dialects import view_ops as ops
from xdsl_memref_ext.dialects.memref_types import ranked_type, unknown_view, view_type
from xdsl_memref_ext.dialects.view_types import (
    Index,
    collapse_type,
    expandable_type,
    expect,
    mlir_can_drop,
    subview_type,
)
from xdsl_memref_ext.dialects.view_verifiers import verify_view_op
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.reassociation import matching_groups
from xdsl_memref_ext.layout.view import Groups, View
from xdsl_memref_ext.transforms.emitter import Emitter


class ViewEmitter(Emitter):
    """Each method raises `VerifyException` if the types prove that there is no such view."""

    def view(self, op: Operation) -> SSAValue:
        verify_view_op(self.insert(op))
        return op.results[0]

    def sizes(self, memref: SSAValue) -> tuple[Num, ...]:
        return self.symbolic.view(memref).sizes

    def operands(self, numbers: Sequence[Num]) -> list[Index]:
        return [n if isinstance(n, int) and n != DYNAMIC_INDEX else self.index(n) for n in numbers]

    def cast(self, source: SSAValue, wanted: Attribute) -> SSAValue:
        return source if source.type == wanted else self.view(ops.CastOp(source, wanted))

    def forget_layout(self, source: SSAValue) -> SSAValue:
        """`source` with a dynamic offset and strides."""
        unknown = unknown_view(ranked_type(source).get_num_dims())
        view = View(unknown.offset, self.symbolic.own_view(source).sizes, unknown.strides)
        return self.cast(source, view_type(view, ranked_type(source)))

    def subview(
        self,
        source: SSAValue,
        starts: Sequence[Num],
        sizes: Sequence[Num],
        steps: Sequence[Num],
        dropped: Collection[int] = (),
    ) -> SSAValue:
        # An empty slice may start at the end of its axis, but only with a dynamic offset.
        offsets = [
            self.index(start) if isinstance(start, int) and start == bound else start
            for start, bound in zip(self.operands(starts), ranked_type(source).get_shape())
        ]
        counts, strides = self.operands(sizes), self.operands(steps)
        whole = subview_type(ranked_type(source), offsets, counts, strides)
        if dropped and not mlir_can_drop(whole, dropped):
            view = self.view(ops.SubviewOp(source, offsets, counts, strides))
            return self.collapse(view, _groups_round([a in dropped for a in range(len(sizes))]))
        return self.view(ops.SubviewOp(source, offsets, counts, strides, dropped))

    def collapse(self, source: SSAValue, groups: Groups) -> SSAValue:
        if all(groups) and len(groups) == ranked_type(source).get_num_dims():
            return source
        if 0 in ranked_type(source).get_shape() and not _is_collapsible(source, groups):
            source = self.forget_layout(source)
        return self.view(ops.CollapseShapeOp(source, groups))

    def expand(self, source: SSAValue, groups: Groups, sizes: Sequence[Num]) -> SSAValue:
        counts = self.operands(sizes)
        source = self.cast(source, expandable_type(ranked_type(source), groups, counts))
        if len(sizes) == len(groups) and tuple(sizes) == self.sizes(source):
            return source
        return self.view(ops.ExpandShapeOp(source, groups, counts))

    def reshape(self, source: SSAValue, sizes: Sequence[Num]) -> SSAValue:
        """As NumPy does without a copy: only axes that merge have to be contiguous."""
        old = self.sizes(source)
        if isinstance(count := prod(old), int) and isinstance(wanted := prod(sizes), int):
            expect(count == wanted, "cannot reshape {} elements to {}", count, list(sizes))
        if not sizes:
            units = self.expand(source, [[axis] for axis in range(len(old))], [1] * len(old))
            return self.collapse(units, [])
        if not old:
            units = self.expand(source, [], [1] * len(sizes))
            return self.expand(units, [[axis] for axis in range(len(sizes))], sizes)
        merged, split = matching_groups(old, sizes)
        return self.expand(self.collapse(source, merged), split, sizes)

    def insert_unit_axes(self, source: SSAValue, is_new: Sequence[bool]) -> SSAValue:
        """`is_new` has an entry for each axis of the result."""
        old = iter(self.sizes(source))
        sizes = [1 if new else next(old) for new in is_new]
        return self.expand(source, _groups_round(is_new), sizes)


def _groups_round(is_unit: Sequence[bool]) -> Groups:
    """A group for each other axis, which takes in the unit axes next to it."""
    starts = [axis for axis, unit in enumerate(is_unit) if not unit]
    cuts = [0, *starts[1:], len(is_unit)] if starts else []
    return [list(range(*ends)) for ends in pairwise(cuts)]


def _is_collapsible(source: SSAValue, groups: Groups) -> bool:
    try:
        collapse_type(ranked_type(source), groups)
    except VerifyException:
        return False
    return True
