"""Stores only the lanes that have changed, since other threads may be writing the rest."""

from typing import Any, cast

from xdsl.dialects import arith, math
from xdsl.dialects.builtin import IntegerType, VectorType, i1, i64
from xdsl.ir import SSAValue

from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.loops.target import CACHE_LINE
from xdsl_memref_ext.syntax.gaps.defining import shaped_like
from xdsl_memref_ext.transforms.op_emitter import Values
from xdsl_memref_ext.transforms.pointer_emitter import WORD, PointerEmitter


def _differs(emit: PointerEmitter, bits: SSAValue, number: int) -> Num:
    return emit.number(emit.compare("ne", bits, emit.constant(number, bits.type)))


def _one_by_one(
    emit: PointerEmitter, value: SSAValue, pointer: SSAValue, changed: SSAValue
) -> None:
    """A loop over the bits of `changed` has one branch that is hard to predict, and not many."""
    kind = cast(Any, value.type)
    slot = emit.slot(1, CACHE_LINE, kind)
    emit.store(value, slot, 1)
    word, one = changed.type, emit.constant(1, changed.type)

    def store_lowest(bits: SSAValue) -> Values:
        lane = emit.number(emit.convert(emit.value(math.CountTrailingZerosOp, [bits], word), i64))
        source, target = (emit.at(start, lane, kind.element_type) for start in (slot, pointer))
        emit.store(emit.load(source, kind.element_type, 1), target, 1)
        return [emit.binary(arith.AndIOp, bits, emit.binary(arith.SubiOp, bits, one))]

    emit.loop_while(lambda bits: _differs(emit, bits, 0), store_lowest, [changed])


def changed_lanes(emit: PointerEmitter, value: SSAValue, old: SSAValue | None) -> SSAValue:
    """Marks that are not 0 in those lanes, and that can be shuffled like `value`."""
    return emit.binary(arith.XOrIOp, value, old) if old else emit.constant(1, value.type)


def store_marked(
    emit: PointerEmitter, value: SSAValue, marks: SSAValue, pointer: SSAValue, *, has_masks: bool
) -> None:
    kind = cast(Any, value.type)
    changed = emit.compare("ne", marks, emit.constant(0, kind), shaped_like(kind, i1))
    count = kind.element_count() if isinstance(kind, VectorType) else 1
    if count == 1:
        emit.store(value, emit.select(emit.bitcast(changed, i1), pointer, emit.slot(WORD)), 1)
        return

    def masked() -> None:
        emit.intrinsic("masked.store", value, pointer, changed)

    def whole() -> None:
        emit.store(value, pointer, 1)

    def partly() -> None:
        with emit.when(_differs(emit, bits, 0)):
            # AVX2 has masks for elements of 32 bits or more.
            if kind.element_type.bitwidth >= 32:
                return masked()
            _one_by_one(emit, value, pointer, bits)

    if has_masks:
        return masked()
    bits = emit.unsigned(emit.bitcast(changed, IntegerType(count)), IntegerType(max(count, 64)))
    emit.branch(_differs(emit, bits, 2**count - 1), partly, whole)
