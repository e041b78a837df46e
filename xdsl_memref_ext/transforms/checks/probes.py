"""Checks that must run ops of their own first: loops over a rank, and loads of a shape."""

from collections.abc import Callable
from typing import Any, cast

from xdsl.dialects import arith, llvm, memref
from xdsl.dialects.builtin import IntegerType, MemRefType, VectorType, i1
from xdsl.ir import Operation, SSAValue

from xdsl_memref_ext.dialects.memref_types import bit_width, type_view, unknown_view, view_type
from xdsl_memref_ext.dialects.view_ops import RankOp
from xdsl_memref_ext.dialects.view_semantics import as_typed, derive, derive_reshape, result_type
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout import requirements as require
from xdsl_memref_ext.layout.expr import Num
from xdsl_memref_ext.layout.requirements import Requirement, Requirements
from xdsl_memref_ext.layout.view import dense
from xdsl_memref_ext.limits import MAX_EXTENT, MAX_RANK
from xdsl_memref_ext.transforms.checks.check_op import emit_check, subject_of
from xdsl_memref_ext.transforms.checks.obligations import DIVISIONS, SIGNED_QUOTIENTS, is_word
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.module_symbols import ModuleSymbols
from xdsl_memref_ext.transforms.op_emitter import INDEX, Values


def _is_unranked(value: SSAValue) -> bool:
    return not isinstance(value.type, MemRefType)


def needs_probe(op: Operation) -> bool:
    if op.name in ("memref.cast", "memref.dim"):
        return _is_unranked(op.operands[0])
    if op.name == "memref.copy":
        return any(map(_is_unranked, op.operands))
    return op.name == "memref.reshape" or (op.name in DIVISIONS and not is_word(op.results[0].type))


class Probe:
    """Emits the checks of one op, right before it."""

    def __init__(self, emitter: Emitter, symbols: ModuleSymbols, op: Operation) -> None:
        self.emit, self.symbols, self.op = emitter, symbols, op

    def run(self) -> None:
        op = self.op
        if op.name == "memref.dim":
            source, axis = op.operands
            self._check(require.has_axis(self.emit.symbolic.number(axis), self._rank(source)))
        elif op.name == "memref.cast":
            self._cast(op.operands[0], result_type(op))
        elif op.name == "memref.copy":
            self._copy(*op.operands)
        elif op.name == "memref.reshape":
            self._reshape(*op.operands)
        else:
            self._check(*self._lane_requirements(*op.operands))

    def _check(self, *requirements: Requirement) -> None:
        for requirement in requirements:
            emit_check(self.emit, self.symbols, subject_of(self.op), requirement)

    def _rank(self, value: SSAValue) -> Num:
        if isinstance(value.type, MemRefType):
            return value.type.get_num_dims()
        return self.emit.number(self.emit.value(RankOp, [value], INDEX), 0, MAX_RANK)

    def _dim(self, value: SSAValue, axis: Num) -> Num:
        size = self.emit.value(memref.DimOp, [value, self.emit.index(axis)], INDEX)
        return self.emit.number(size, 0, MAX_EXTENT)

    def _product(self, rank: Num, size_at: Callable[[Num], Num]) -> Num:
        def step(axis: Num, count: SSAValue) -> Values:
            product = fn.saturating_product(self.emit.number(count, 0), size_at(axis))
            return [self.emit.index(product)]

        return self.emit.number(self.emit.loop(0, rank, step, [self.emit.index(1)])[0], 0)

    def _cast(self, source: SSAValue, wanted: MemRefType) -> None:
        rank, actual = wanted.get_num_dims(), self._rank(source)
        message = "rank is {}, but the result type says {}"
        self._check(Requirement(fn.eq(actual, rank), message, (actual, rank)))
        loose = self.emit.value(memref.CastOp, [source], view_type(unknown_view(rank), wanted))
        symbolic = self.emit.symbolic
        derived = derive(self.op, symbolic.view(loose), symbolic.number)
        self._check(*as_typed(derived, wanted).requirements())

    def _copy(self, source: SSAValue, target: SSAValue) -> None:
        ranks = self._rank(source), self._rank(target)
        self._check(Requirement(fn.eq(*ranks), "source has rank {}, but target has rank {}", ranks))

        def check_axis(axis: Num) -> None:
            self._check(require.same_size(axis, self._dim(source, axis), self._dim(target, axis)))

        self.emit.loop(0, ranks[0], check_axis)

    def _reshape(self, source: SSAValue, shape: SSAValue) -> None:
        emit, result = self.emit, self.op.results[0].type
        if _is_unranked(source):
            count = self._product(self._rank(source), lambda axis: self._dim(source, axis))
        else:
            count = emit.symbolic.view(source).count

        def size_at(axis: Num) -> Num:
            return emit.number(emit.load_element(shape, [axis]))

        if isinstance(result, MemRefType):
            sizes = [size_at(axis) for axis in range(result.get_num_dims())]
            self._check(*derive_reshape(dense([count]), sizes).requirements())
            self._check(*require.has_sizes(sizes, type_view(result, dense(sizes)).sizes))
            return

        def checked_size_at(axis: Num) -> Num:
            size = size_at(axis)
            self._check(*require.valid_sizes([size]))
            return size

        (rank,) = emit.symbolic.view(shape).sizes
        self._check(
            Requirement(fn.le(rank, MAX_RANK), "rank {} is over the limit of {}", (rank, MAX_RANK))
        )
        new_count = self._product(rank, checked_size_at)
        message = "element counts differ: cannot reshape {} elements to a shape that has {}"
        self._check(Requirement(fn.eq(count, new_count), message, (count, new_count)))

    def _lane_requirements(self, left: SSAValue, right: SSAValue) -> Requirements:
        """For vectors and odd widths, which have no number to report."""
        emit, whole = self.emit, cast(Any, left.type)
        vector = whole if isinstance(whole, VectorType) else None
        scalar = cast(Any, vector.element_type if vector else whole)
        mask = VectorType(i1, vector.get_shape()) if vector else i1

        def equals(value: SSAValue, number: int) -> SSAValue:
            return emit.compare("eq", value, emit.constant(number, whole), mask)

        def nowhere(lanes: SSAValue) -> Num:
            bits = IntegerType(vector.element_count() if vector else 1)
            packed = emit.value(llvm.BitcastOp, [lanes], bits) if vector else lanes
            return emit.number(emit.compare("eq", packed, emit.integer(0, bits)))

        yield Requirement(nowhere(equals(right, 0)), "division by zero")
        if self.op.name in SIGNED_QUOTIENTS:
            lowest = equals(left, -(2 ** (bit_width(scalar) - 1)))
            overflows = emit.binary(arith.AndIOp, lowest, equals(right, -1))
            yield Requirement(nowhere(overflows), "division overflows")
