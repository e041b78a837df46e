"""The `memref-ext-fold-views` pass."""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from xdsl_memref_ext.collector import collector_paused
from xdsl_memref_ext.dialects.memref_types import has_view, ranked_type, view_type
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Call, Num, atoms_of
from xdsl_memref_ext.layout.flat import cover, recombined, unravel
from xdsl_memref_ext.transforms.checks.check_op import CHECKED
from xdsl_memref_ext.transforms.induction import access_indices, accessed_memref
from xdsl_memref_ext.transforms.lineage import Lineages
from xdsl_memref_ext.transforms.redirect import ELEMENT_ACCESSES, Redirector, emitter_after
from xdsl_memref_ext.transforms.reinterpret import reinterpret
from xdsl_memref_ext.transforms.symbolic import view_source


def _divisions(*numbers: Num) -> set[Call]:
    calls = (atom for number in numbers for atom in atoms_of(number) if isinstance(atom, Call))
    return {call for call in calls if call.function in (fn.floordiv, fn.mod)}


class _Folder:
    def __init__(self, has_checks: bool) -> None:
        self.redirector = Redirector()
        self.symbolic = self.redirector.symbolic
        self.lineages = Lineages(self.symbolic, has_checks)
        self.windows: dict[SSAValue, tuple[SSAValue, Num]] = {}

    def fold(self, op: Operation) -> None:
        memref = accessed_memref(op)
        lineage = self.lineages[memref]
        if lineage.root is memref:
            return
        indices = access_indices(op, self.symbolic.number)
        if (direct := lineage.root_indices(indices)) is not None:
            self.redirector.access(op, lineage.root, list(map(recombined, direct)))
            return
        address = recombined(self.symbolic.view(memref).address(indices))
        root = self.symbolic.view(lineage.root)
        if lineage.within is lineage.root and root.is_row_major:
            direct = unravel(address - root.offset, root.sizes)
            if _divisions(*direct) <= _divisions(address):
                self.redirector.access(op, lineage.root, direct)
                return
        if not self._is_window(memref):
            window, start = self._window(lineage.within)
            self.redirector.access(op, window, [address - start])

    def _is_window(self, memref: SSAValue) -> bool:
        is_cast = producer(memref, "memref.reinterpret_cast") is not None
        is_direct = is_cast and view_source(memref) is self.lineages[memref].root
        return is_direct and self.symbolic.view(memref).strides == (1,)

    def _window(self, memref: SSAValue) -> tuple[SSAValue, Num]:
        """A memref of rank 1 over all that `memref` spans, and the address of its start."""
        if memref not in self.windows:
            view, window = self.symbolic.view(memref), memref
            if not self._is_window(memref):
                view = cover(view)
                wanted = view_type(view, ranked_type(memref), identity=view.offset == 0)
                emitter = emitter_after(memref, self.symbolic)
                window = reinterpret(emitter, self.lineages[memref].root, view, wanted)
            self.windows[memref] = window, view.offset
        return self.windows[memref]


@dataclass(frozen=True)
class FoldViewsPass(ModulePass):
    """Points each load and store of a view at the memref that the view is made from.

    Where that would take a division, it goes through a view of rank 1 on the same buffer.
    """

    name = "memref-ext-fold-views"

    @collector_paused()
    def apply(self, ctx: Context, op: ModuleOp) -> None:
        folder = _Folder(CHECKED in op.attributes)
        for access in [inner for inner in op.walk() if inner.name in ELEMENT_ACCESSES]:
            if has_view(accessed_memref(access)):
                folder.fold(access)
        folder.redirector.finish()
