"""Which memref a view is made from, and how its indices map to that memref's."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import cast

from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import has_view
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import derive, reassociation, result_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, complexity, split_linear
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.symbolic import SIZED_ALLOCATIONS, Symbolic, view_source

# Longer index maps are given up, so that the work on a chain stays linear.
_MAX_COMPLEXITY = 128

_OTHER_BUFFER = ("memref.view", "memref.memory_space_cast")
_OWN_BUFFER = (*SIZED_ALLOCATIONS, "memref.get_global")


@dataclass(frozen=True)
class Lineage:
    root: SSAValue
    """The first ranked and strided memref of the chain. It has the view's base pointer."""
    within: SSAValue
    """The first memref of the chain that is known to contain the view."""
    axes: tuple[Symbol, ...]
    indexing: View | None
    """The view, were `axes` the strides of `root`. None once axes of `root` are merged."""

    def root_indices(self, indices: Sequence[Num]) -> list[Num] | None:
        if self.indexing is None:
            return None
        address = self.indexing.address(indices)
        return [cast(tuple[Num, Num], split_linear(address, axis))[0] for axis in self.axes]


class Lineages:
    """Each result of `trusted`, which are `reinterpret_cast`s, is known to stay in its source.

    Unless the module `has_checks`, so is each view of a whole buffer: it has nowhere else to be.
    """

    def __init__(
        self, symbolic: Symbolic, has_checks: bool, trusted: Collection[Operation] = ()
    ) -> None:
        self._symbolic, self._has_checks, self._trusted = symbolic, has_checks, trusted
        self._known: dict[SSAValue, Lineage] = {}

    def __getitem__(self, memref: SSAValue) -> Lineage:
        chain: list[SSAValue] = []
        while memref not in self._known:
            if source := _ranked_source(memref):
                chain.append(memref)
                memref = source
            else:
                sizes = self._symbolic.view(memref).sizes
                axes = tuple(Symbol() for _ in sizes)
                indexing = View(0, sizes, tuple(axis.expr for axis in axes))
                self._known[memref] = Lineage(memref, memref, axes, indexing)
        lineage = self._known[memref]
        for view in reversed(chain):
            lineage = self._known[view] = self._step(lineage, view)
        return lineage

    def _step(self, source: Lineage, memref: SSAValue) -> Lineage:
        op = cast(Operation, memref.owner)
        if op.name in ("memref.reinterpret_cast", "memref.extract_strided_metadata"):
            inside = op in self._trusted or self._contains(source.root, memref)
            return replace(source, within=source.root if inside else memref, indexing=None)
        if source.indexing is None or _merges_axes(op, source.indexing):
            return replace(source, indexing=None)
        derived = derive(op, source.indexing, self._symbolic.wrapping).view
        indexing = replace(derived, sizes=self._symbolic.view(memref).sizes)
        is_short = max(map(complexity, indexing.fields)) <= _MAX_COMPLEXITY
        return replace(source, indexing=indexing if is_short else None)

    def _contains(self, root: SSAValue, memref: SSAValue) -> bool:
        whole = self._symbolic.view(root)
        if not whole.is_row_major:
            return False
        if not self._has_checks and producer(root, *_OWN_BUFFER):
            return whole.offset == 0
        low, high = self._symbolic.view(memref).span()
        return fn.all_of(fn.le(whole.offset, low), fn.lt(high, whole.offset + whole.count)) == 1


def _ranked_source(memref: SSAValue) -> SSAValue | None:
    source = view_source(memref)
    if source is None or cast(Operation, memref.owner).name in _OTHER_BUFFER:
        return None
    return source if has_view(source) else None


def _merges_axes(op: Operation, source: View) -> bool:
    if op.name not in ("memref.collapse_shape", "linalg.reshape"):
        return op.name == "memref.reshape"
    if result_type(op).get_num_dims() > source.rank:
        return False
    return any(sum(source.sizes[axis] != 1 for axis in group) > 1 for group in reassociation(op))
