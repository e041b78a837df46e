"""A tiled memref becomes its storage, and each access applies the layout map."""

from collections.abc import Sequence
from typing import Any, cast

from xdsl.dialects import builtin
from xdsl.dialects.builtin import DYNAMIC_INDEX, DenseIntOrFPElementsAttr, MemRefType, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.affine_numbers import apply_map
from xdsl_memref_ext.dialects.memref_types import ranked_type, view_type
from xdsl_memref_ext.dialects.view_semantics import mixed, result_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.flat import size_at
from xdsl_memref_ext.layout.requirements import Requirement, has_sizes, in_bounds
from xdsl_memref_ext.layout.view import View
from xdsl_memref_ext.transforms.channels import OUT, Slot
from xdsl_memref_ext.transforms.checks.check_op import CHECKED, emit_check, subject_of
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import access_indices, accessed_memref
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols, has_body
from xdsl_memref_ext.transforms.nearby import Nearby
from xdsl_memref_ext.transforms.normalize import tiled_types
from xdsl_memref_ext.transforms.normalize.boundaries import (
    ALLOCATIONS,
    Boundaries,
    selects_to_branches,
)
from xdsl_memref_ext.transforms.normalize.obstacles import Obstacle, is_open, is_tiled
from xdsl_memref_ext.transforms.normalize.strided_obstacles import BUFFER_USERS
from xdsl_memref_ext.transforms.normalize.tiled_loops import (
    lower_whole_array_ops,
    separate_public_entries,
)
from xdsl_memref_ext.transforms.normalize.tiled_obstacles import CASTS, TiledObstacles
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.redirect import ELEMENT_ACCESSES
from xdsl_memref_ext.transforms.reinterpret import reinterpret


class _Untiler(Boundaries):
    """Until the end, a placeholder op makes each tiled value of its storage and its indices."""

    def __init__(self, module: ModuleOp, obstacles: TiledObstacles) -> None:
        super().__init__()
        self.blocked = obstacles.blocked
        self.symbols = ModuleSymbols(module)
        self.has_checks = CHECKED in module.attributes
        self.packs: dict[SSAValue, Operation] = {}
        self.fitting: set[Operation] = set()
        self.unvisited: list[SSAValue] = []

    def index_count(self, slot: Slot, kind: Attribute) -> int | None:
        if not is_tiled(kind) or slot in self.blocked:
            return None
        (owner, side), _ = slot
        if is_open(owner):
            goes_out = has_body(cast(Operation, owner)) == (side == OUT)
            if goes_out or tiled_types.tiles_of_dynamic_axes(kind) is not None:
                return 0
        return tiled_types.index_count(cast(MemRefType, kind))

    def storage_type(self, kind: MemRefType) -> MemRefType:
        return tiled_types.storage_type(kind)

    def allocation(
        self, kind: MemRefType, sizes: Sequence[Num], symbols: Sequence[Num]
    ) -> tuple[Sequence[Num], Sequence[Num]]:
        return tiled_types.storage_sizes(kind, sizes, symbols), [*_dynamic(kind, sizes), *symbols]

    def pack(
        self, emitter: Emitter, storage: SSAValue, indices: Values, kind: MemRefType
    ) -> SSAValue:
        if len(indices) < tiled_types.index_count(kind):  # from outside: all its tiles are full
            counts = emitter.symbolic.own_view(storage).sizes
            tiles = tiled_types.tiles_of_dynamic_axes(kind) or ()
            indices = [emitter.index(counts[axis] * length) for axis, length in tiles]
        op = emitter.create(builtin.UnrealizedConversionCastOp, [storage, *indices], [kind])
        self.packs[op.results[0]] = op
        self.unvisited.append(op.results[0])
        return op.results[0]

    def unpack(self, user: Operation, memref: SSAValue) -> Values:
        return self.packs[memref].operands

    def convert_definitions(self, op: Operation) -> None:
        if op.name == "memref.global" and is_tiled(op.properties["type"]):
            if op not in self.blocked:
                _convert_global(op)
        elif op.name in (*ALLOCATIONS, "memref.get_global"):
            if is_tiled(op.results[0].type) and op.results[0] not in self.blocked:
                if op.name in ALLOCATIONS:
                    self.convert_allocation(op)
                else:
                    self.retype(op.results[0], ())
        else:
            self.convert_received(op)

    def convert_uses(self) -> None:
        """All uses but those by accesses and channels."""
        while self.unvisited:
            memref = self.unvisited.pop()
            for use in list(memref.uses):
                self._convert_use(use.operation, use.index)

    def _convert_use(self, op: Operation, position: int) -> None:
        emitter, memref = Emitter(op, Nearby()), op.operands[position]
        kind, (storage, *indices) = ranked_type(memref), self.packs[memref].operands
        number, rest = emitter.symbolic.number, iter(indices)
        sizes = mixed(kind.get_shape(), rest, number)
        if op.name in ("memref.dim", "memref.rank"):
            answer = (
                size_at(sizes, number(op.operands[1])) if op.name == "memref.dim" else len(sizes)
            )
            op.results[0].replace_all_uses_with(emitter.index(answer))
            self.redirector.release(op.operands[1:])
            Rewriter.erase_op(op)
        elif op.name == "memref.prefetch":
            Rewriter.erase_op(op)
        elif op.name in BUFFER_USERS:
            op.operands[0] = storage
        elif op.name in CASTS and is_tiled(wanted := result_type(op)):
            if self.has_checks:
                claimed = [
                    n if k == DYNAMIC_INDEX else k for n, k in zip(sizes, wanted.get_shape())
                ]
                for need in has_sizes(sizes, claimed):
                    emit_check(emitter, self.symbols, subject_of(op), need)
            op.operands[0] = storage
            self.retype(op.results[0], [*map(emitter.index, _dynamic(wanted, sizes)), *rest])
        elif op.name in ("memref.cast", "memref.copy"):
            view = cast(View, tiled_types.as_strided(kind, list(map(number, indices))))
            op.operands[position] = reinterpret(emitter, storage, view, view_type(view, kind))

    def convert_access(self, op: Operation) -> None:
        if (pack := self.packs.get(memref := accessed_memref(op))) is None:
            return
        kind, storage = ranked_type(memref), pack.operands[0]
        layout, number = tiled_types.layout_map(kind), self.redirector.symbolic.number
        symbols = pack.operands[len(pack.operands) - layout.num_symbols :]
        indices = apply_map(layout, [*access_indices(op, number), *map(number, symbols)])
        if self.has_checks and tiled_types.tiles_of_dynamic_axes(kind) is None:
            self._check_fit(op, pack, indices)
        self.redirector.access(op, storage, indices)

    def _check_fit(self, access: Operation, pack: Operation, indices: Sequence[Num]) -> None:
        """Nothing has checked that the symbols and sizes which came with the storage fit it."""
        kind, (storage, *given) = ranked_type(pack.results[0]), pack.operands
        symbolic, subject = self.redirector.symbolic, subject_of(access)
        bounds = symbolic.view(storage).sizes
        if tiled_types.layout_map(kind).num_symbols:
            for need in in_bounds(indices, bounds):
                emit_check(self.redirector.before(access), self.symbols, subject, need)
        elif pack not in self.fitting:
            # One check for all accesses leaves the loops free to be planned.
            self.fitting.add(pack)
            sizes = mixed(kind.get_shape(), iter(given), symbolic.number)
            is_empty = fn.any_of(*(fn.le(size, 0) for size in sizes))
            for axis, ends in enumerate(tiled_types.storage_ranges(kind, sizes, ())):
                fits = fn.all_of(*(fn.in_range(end, bounds[axis]) for end in ends))
                message = f"uses a memref that is too large for axis {axis} of its storage ({{}})"
                need = Requirement(fn.any_of(is_empty, fits), message, (bounds[axis],))
                emit_check(Emitter(pack, symbolic), self.symbols, subject, need)

    def finish(self) -> None:
        for pack in self.packs.values():
            self.redirector.replace(pack, ())
        self.redirector.finish()


def _dynamic(kind: MemRefType, sizes: Sequence[Num]) -> list[Num]:
    return [size for size, known in zip(sizes, kind.get_shape()) if known == DYNAMIC_INDEX]


def _convert_global(op: Operation) -> None:
    kind: Any = op.properties["type"]
    op.properties["type"] = tiled_types.storage_type(kind)
    if isinstance(value := op.properties.get("initial_value"), DenseIntOrFPElementsAttr):
        op.properties["initial_value"] = tiled_types.stored_elements(kind, value)


def store_tiled_layouts(module: ModuleOp) -> list[Obstacle]:
    """Returns why some tiled memrefs are still there."""
    selects_to_branches(list(module.walk()), is_tiled)
    separate_public_entries(module)
    obstacles = TiledObstacles(module)
    if lower_whole_array_ops(module, obstacles):
        obstacles = TiledObstacles(module)
    untiler = _Untiler(module, obstacles)
    for op in list(module.walk()):
        untiler.convert_definitions(op)
    untiler.convert_uses()
    for op in list(module.walk()):
        if op.name in ELEMENT_ACCESSES:
            untiler.convert_access(op)
        else:
            untiler.convert_sent(op)
    untiler.finish()
    return list(obstacles.found)
