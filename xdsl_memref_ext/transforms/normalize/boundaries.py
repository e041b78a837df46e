"""Changes the types at allocations and in channels.

There a memref with a layout becomes an identity memref, and indices for what its type leaves open.
These go at the end of the channel. Inside the boundaries, ops still see the old type for now.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, cast

from xdsl.dialects import scf
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    ArrayAttr,
    DenseArrayBase,
    DictionaryAttr,
    FunctionType,
    MemRefType,
    i32,
)
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue
from xdsl.rewriter import Rewriter

from xdsl_memref_ext.dialects.memref_types import ranked_type
from xdsl_memref_ext.dialects.structured_maps import integers
from xdsl_memref_ext.dialects.view_semantics import mixed, result_type
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.transforms.channels import IN, OUT, SEGMENTS, Slot, received_by, sent_by
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values
from xdsl_memref_ext.transforms.redirect import Redirector, emitter_after

ALLOCATIONS = ("memref.alloc", "memref.alloca")


class Boundaries(ABC):
    """A subclass says how one family of layouts is stored."""

    def __init__(self) -> None:
        self.redirector = Redirector()

    @abstractmethod
    def index_count(self, slot: Slot, kind: Attribute) -> int | None:
        """How many indices travel with a value of this type, or None if the slot stays as it is."""

    @abstractmethod
    def storage_type(self, kind: MemRefType) -> MemRefType: ...

    @abstractmethod
    def allocation(
        self, kind: MemRefType, sizes: Sequence[Num], symbols: Sequence[Num]
    ) -> tuple[Sequence[Num], Sequence[Num]]:
        """The sizes of the storage for a new memref, and its indices."""

    @abstractmethod
    def pack(
        self, emitter: Emitter, storage: SSAValue, indices: Values, kind: MemRefType
    ) -> SSAValue:
        """A value of the old type."""

    @abstractmethod
    def unpack(self, user: Operation, memref: SSAValue) -> Values:
        """The storage of an operand of `user`, and then its indices."""

    def retype(self, memref: SSAValue, indices: Values) -> None:
        """Make `memref` the storage, and give its users a packed value."""
        kind = ranked_type(memref)
        storage = Rewriter.replace_value_with_new_type(memref, self.storage_type(kind))
        uses = list(storage.uses)
        packed = self.pack(emitter_after(storage), storage, indices, kind)
        for use in uses:
            use.operation.operands[use.index] = packed

    def convert_allocation(self, op: Operation) -> None:
        emitter, kind, operands = Emitter(op), result_type(op), iter(op.operands)
        sizes = mixed(kind.get_shape(), operands, emitter.number)
        extents, indices = self.allocation(kind, sizes, list(map(emitter.number, operands)))
        shape = self.storage_type(kind).get_shape()
        op.set_operands(
            [emitter.index(n) for n, known in zip(extents, shape) if known == DYNAMIC_INDEX]
        )
        _set_segments(op, [len(op.operands), 0])
        self.retype(op.results[0], list(map(emitter.index, indices)))

    def convert_received(self, op: Operation) -> None:
        for channel, values in list(received_by(op)):
            for position, value in enumerate(values):
                if (count := self.index_count((channel, position), value.type)) is not None:
                    self.retype(value, [_append_index(value.owner) for _ in range(count)])
        if op.name == "func.func":
            self._convert_signature(op)

    def convert_sent(self, op: Operation) -> None:
        for sent in reversed(sent_by(op)):
            operands, indices = list(op.operands), []
            for position, operand in enumerate(sent.positions):
                count = self.index_count((sent.channel, position), operands[operand].type)
                if count is not None:
                    operands[operand], *known = self.unpack(op, operands[operand])
                    indices += known[:count]
            operands[sent.positions.stop : sent.positions.stop] = indices
            if operands != list(op.operands):
                self.redirector.set_operands(op, operands)
            if indices and sent.segment is not None:
                segments = list(integers(op, SEGMENTS))
                segments[sent.segment] += len(indices)
                _set_segments(op, segments)
        if op.name == "func.call":
            _pad_attributes(op, len(op.operands), len(op.results))

    def _convert_signature(self, function: Operation) -> None:
        sides: list[list[Attribute]] = []
        for side in (IN, OUT):
            types, total = list(getattr(function.properties["function_type"], side)), 0
            for position, kind in enumerate(types):
                if (count := self.index_count(((function, side), position), kind)) is not None:
                    types[position], total = self.storage_type(kind), total + count
            sides.append([*types, *[INDEX] * total])
        function.properties["function_type"] = FunctionType.from_lists(*sides)
        _pad_attributes(function, *map(len, sides))


def _append_index(owner: Operation | Block) -> SSAValue:
    if isinstance(owner, Block):
        return owner.insert_arg(INDEX, len(owner.args))
    owner.set_results((*owner.results, OpResult(INDEX, owner, len(owner.results))))
    return owner.results[-1]


def _set_segments(op: Operation, sizes: Sequence[int]) -> None:
    holder = op.properties if SEGMENTS in op.properties else op.attributes
    holder[SEGMENTS] = DenseArrayBase.from_list(i32, sizes)


def _pad_attributes(op: Operation, inputs: int, outputs: int) -> None:
    for name, count in (("arg_attrs", inputs), ("res_attrs", outputs)):
        if (given := cast(Any, op.properties.get(name))) is not None:
            op.properties[name] = ArrayAttr([*given, *[DictionaryAttr({})] * (count - len(given))])


def selects_to_branches(ops: Sequence[Operation], applies: Callable[[Attribute], bool]) -> None:
    """An `scf.if` can choose the indices along with the memref."""
    for op in ops:
        if op.name == "arith.select" and applies(op.results[0].type):
            emitter, (condition, *choices) = Emitter(op), op.operands
            regions = [emitter.region(lambda choice=choice: [choice]) for choice in choices]
            branch = emitter.create(scf.IfOp, [condition], op.result_types, regions)
            op.results[0].replace_all_uses_with(branch.results[0])
            Rewriter.erase_op(op)
