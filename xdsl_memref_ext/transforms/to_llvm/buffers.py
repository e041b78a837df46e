"""Buffer records, and the context of a call.

Where buffers are tracked, the `allocated` field of a descriptor is a handle: the address of a
record, with a generation in the top 16 bits. The top bit is set, which tells a handle from a
pointer that C made. A record is reused within a call, but only freed when the call ends.
"""

from enum import IntEnum

from xdsl.dialects import arith
from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import INT64_MIN, Num
from xdsl_memref_ext.transforms.pointer_emitter import WORD, Operand, PointerEmitter


class Kind(IntEnum):
    FOREIGN = 0
    HEAP = 1
    STACK = 2
    ARGUMENT = 3
    GLOBAL = 4
    CONSTANT = 5


# The words of a record. HANDLE is that of the live buffer. POINTER_FOR_C is what C may free. OWNER
# is a scope for the stack, the Python array for an argument, and a call for the heap.
HANDLE, KIND, FIRST, END, POINTER_FOR_C, OWNER, NEXT, NEXT_SPARE = range(8)
RECORD_BYTES = 8 * WORD

GENERATION = 1 << 48

# The words of a context. The text of a failed check follows them.
FAILED, RECORDS, SPARE_RECORDS, STACK_LIMIT, MESSAGE = range(5)
MESSAGE_BYTES = 8192
CONTEXT_BYTES = MESSAGE * WORD + MESSAGE_BYTES


def bitwise(emit: PointerEmitter, op_type: type, left: Num, right: Num) -> Num:
    return emit.number(emit.binary(op_type, emit.integer(left), emit.integer(right)))


def first_handle(emit: PointerEmitter, record: SSAValue) -> SSAValue:
    return emit.pointer(bitwise(emit, arith.OrIOp, emit.address(record), INT64_MIN))


def fill_record(
    emit: PointerEmitter,
    record: SSAValue,
    kind: Kind,
    first: SSAValue,
    size: Num,
    *,
    for_c: Operand = 0,
    owner: Operand = 0,
    handle: SSAValue | None = None,
) -> SSAValue:
    """Describe a buffer of `size` bytes. Returns its handle."""
    handle = handle or first_handle(emit, record)
    emit.set_words(record, HANDLE, handle, int(kind), first, emit.at(first, size), for_c, owner)
    return handle


class Buffer:
    """Reads the record behind an `allocated` field."""

    def __init__(self, emit: PointerEmitter, allocated: SSAValue) -> None:
        self.emit, self.allocated = emit, allocated
        self.is_tracked = fn.lt(emit.address(allocated), 0)
        self.record = emit.pointer(fn.mod(emit.address(allocated), GENERATION))

    def word(self, position: int, if_foreign: Num) -> Num:
        emit = self.emit
        (value,) = emit.branch(
            self.is_tracked,
            lambda: [emit.load(emit.at(self.record, position * WORD), i64)],
            lambda: [emit.integer(if_foreign)],
        )
        return emit.number(value)

    def kind(self) -> Num:
        return self.word(KIND, int(Kind.FOREIGN))

    def is_live(self) -> Num:
        handle = self.emit.address(self.allocated)
        return fn.eq(self.word(HANDLE, handle), handle)

    def pointer_for_c(self) -> SSAValue:
        return self.emit.pointer(self.word(POINTER_FOR_C, self.emit.address(self.allocated)))
