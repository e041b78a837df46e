"""A strided memref becomes a memref of rank 1 that starts at its base pointer."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import cast

from xdsl.dialects.builtin import MemRefType, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import (
    allocated_view,
    has_identity_layout,
    ranked_type,
    type_view,
    view_type,
)
from xdsl_memref_ext.dialects.values import producer
from xdsl_memref_ext.dialects.view_semantics import QUERIES, result_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, symbols_of
from xdsl_memref_ext.layout.flat import cover, recombined, size_at
from xdsl_memref_ext.layout.requirements import Requirement
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.channels import Slot
from xdsl_memref_ext.transforms.checks.check_op import CHECKED, emit_check, subject_of
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import access_indices, accessed_memref
from xdsl_memref_ext.transforms.lineage import Lineages
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols
from xdsl_memref_ext.transforms.normalize.boundaries import (
    ALLOCATIONS,
    Boundaries,
    selects_to_branches,
)
from xdsl_memref_ext.transforms.normalize.obstacles import has_strides
from xdsl_memref_ext.transforms.normalize.strided_obstacles import (
    BUFFER_USERS,
    RETYPING,
    StridedObstacles,
)
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.redirect import ELEMENT_ACCESSES, emitter_after
from xdsl_memref_ext.transforms.reinterpret import reinterpret
from xdsl_memref_ext.transforms.symbolic import defining_value


@lru_cache(maxsize=256)
def _open_fields(kind: MemRefType) -> list[int]:
    return [k for k, field in enumerate(type_view(kind).fields) if not isinstance(field, int)]


def _flat(view: View) -> View:
    flat = cover(view, 0)
    (size,) = flat.sizes
    return replace(flat, sizes=(max(size, 0),)) if isinstance(size, int) else flat


@lru_cache(maxsize=256)
def _storage_type(kind: MemRefType) -> MemRefType:
    return view_type(_flat(type_view(kind)), kind, identity=True)


class _Flattener(Boundaries):
    def __init__(self, module: ModuleOp) -> None:
        super().__init__()
        self.obstacles = StridedObstacles(module)
        self.symbols = ModuleSymbols(module)
        self.has_checks = CHECKED in module.attributes
        self.symbolic = self.redirector.symbolic
        self.packs: set[Operation] = set()
        self.lineages = Lineages(self.symbolic, self.has_checks, self.packs)
        self.buffers: dict[SSAValue, SSAValue] = {}

    def index_count(self, slot: Slot, kind: Attribute) -> int | None:
        if has_strides(kind) and self.obstacles.may_change(slot):
            return len(_open_fields(kind))
        return None

    def storage_type(self, kind: MemRefType) -> MemRefType:
        return _storage_type(kind)

    def allocation(
        self, kind: MemRefType, sizes: Sequence[Num], symbols: Sequence[Num]
    ) -> tuple[Sequence[Num], Sequence[Num]]:
        view = allocated_view(kind, sizes, symbols)
        return _flat(view).sizes, [view.fields[k] for k in _open_fields(kind)]

    def pack(
        self, emitter: Emitter, storage: SSAValue, indices: Values, kind: MemRefType
    ) -> SSAValue:
        fields = list(type_view(kind).fields)
        for position, index in zip(_open_fields(kind), indices):
            fields[position] = emitter.number(index)
        packed = reinterpret(emitter, storage, View.from_fields(fields), kind)
        self.packs.add(cast(Operation, packed.owner))
        self.redirector.release([packed])
        return packed

    def unpack(self, user: Operation, memref: SSAValue) -> Values:
        kind, view = ranked_type(memref), self.symbolic.view(memref)
        storage, wanted = self._buffer(memref), _storage_type(kind)
        emitter = self.redirector.before(user)
        if storage.type != wanted:
            extent = self.symbolic.view(storage) if _open_fields(kind) else _flat(view)
            storage = reinterpret(emitter, storage, extent, wanted)
        return [storage, *(emitter.index(view.fields[k]) for k in _open_fields(kind))]

    def applies(self, memref: SSAValue) -> bool:
        return has_strides(memref.type) and memref not in self.obstacles.blocked

    def _buffer(self, memref: SSAValue) -> SSAValue:
        """An identity memref of rank 1 that `memref` lies in, indexed by address."""
        root, within = self.lineages[memref].root, self.lineages[memref].within
        kind = ranked_type(within)
        if within is root and has_identity_layout(kind) and kind.get_num_dims() == 1:
            return root
        if within not in self.buffers:
            emitter, view = emitter_after(within, self.symbolic), self.symbolic.view(within)
            if maker := producer(within, "memref.reinterpret_cast"):
                root = maker.operands[0] if within is root else root
                if self.has_checks:
                    self._check_start(emitter, maker, view)
            flat = _flat(view)
            wanted = view_type(flat, kind, identity=True)
            self.buffers[within] = reinterpret(emitter, root, flat, wanted)
            self.redirector.release([self.buffers[within]])
        return self.buffers[within]

    def _check_start(self, emitter: Emitter, op: Operation, view: View) -> None:
        """The check of the flat view covers only the far end of the one that it replaces."""
        low, _ = view.span()
        message = "view is outside its buffer: it reaches element {}"
        need = Requirement(fn.any_of(fn.le(0, low), view.is_empty), message, (low,))
        emit_check(emitter, self.symbols, subject_of(op), need)

    def rewrite(self, op: Operation) -> None:
        if op.name in ELEMENT_ACCESSES:
            if self.applies(memref := accessed_memref(op)):
                indices = access_indices(op, self.symbolic.number)
                address = recombined(self.symbolic.view(memref).address(indices))
                self.redirector.access(op, self._buffer(memref), [address])
        elif op.name in (*BUFFER_USERS, *QUERIES, *RETYPING):
            source = op.operands[0]
            if self.applies(source) and (root := self.lineages[source].root) is not source:
                self._bypass(op, root)
        else:
            self.convert_sent(op)

    def _bypass(self, op: Operation, root: SSAValue) -> None:
        """Have `op`, whose first operand is a view of `root`, do without that view."""
        source, emitter = op.operands[0], self.redirector.before(op)
        if op.name in BUFFER_USERS:
            self.redirector.set_operands(op, [root, *op.operands[1:]])
            return
        view = self.symbolic.view(source)
        if any(defining_value(s) is source for field in view.fields for s in symbols_of(field)):
            return
        if op.name == "memref.dim":
            size = size_at(view.sizes, self.symbolic.number(op.operands[1]))
            self.redirector.replace(op, [emitter.index(size)])
        elif op.name == "memref.rank":
            self.redirector.replace(op, [emitter.index(view.rank)])
        elif op.name == "memref.extract_strided_metadata":
            buffer = emitter.metadata(root).results[0]
            self.redirector.replace(op, [buffer, *map(emitter.index, view.fields)])
        elif isinstance(kind := result_type(op), MemRefType) and has_identity_layout(kind):
            view = self.symbolic.view(op.results[0])
            self.redirector.replace(op, [reinterpret(emitter, root, view, kind)])


def flatten_strided_layouts(module: ModuleOp) -> None:
    selects_to_branches(list(module.walk()), has_strides)
    flattener, ops = _Flattener(module), list(module.walk())
    for op in ops:
        if op.name in ALLOCATIONS and flattener.applies(op.results[0]):
            flattener.convert_allocation(op)
        flattener.convert_received(op)
    for op in ops:
        flattener.rewrite(op)
    flattener.redirector.finish()
