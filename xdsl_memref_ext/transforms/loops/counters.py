"""Finds the values that are simple functions of the loops. They need no lanes of 64 bits."""

from typing import NamedTuple

from xdsl.dialects.builtin import i8, i16, i32
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import (
    Atom,
    Num,
    Symbol,
    fits_int64,
    interval,
    terms_of,
)
from xdsl_memref_ext.transforms.induction import loop_bounds
from xdsl_memref_ext.transforms.op_emitter import INDEX, predicate_of
from xdsl_memref_ext.transforms.symbolic import Symbolic, varies_in

NUMBERS = ("affine.apply", "linalg.index", "memref.dim")
_CASTS = ("arith.index_cast", "arith.index_castui")


class Counter(NamedTuple):
    """`number`, or `offset + factor * (number mod period)`, wrapped to `kind`.

    With a `predicate`, it is whether that holds of the value and 0.
    """

    number: Num
    kind: Attribute = INDEX
    predicate: str = ""
    period: int = 0
    factor: int = 1
    offset: int = 0
    # Another test, which alone decides where its number is negative.
    sign: Counter | None = None


class Counters:
    def __init__(self, root: Operation, symbolic: Symbolic) -> None:
        self.root, self.symbolic = root, symbolic

    def _moves(self, atom: Atom) -> bool:
        return varies_in(atom.expr, self.root)

    def _is_index(self, atom: Atom) -> bool:
        origin = atom.origin if isinstance(atom, Symbol) else None
        if isinstance(origin, BlockArgument) and (loop := origin.block.parent_op()):
            return origin.index < len(loop_bounds(loop, self.symbolic.number) or ())
        return isinstance(origin, SSAValue) and getattr(origin.owner, "name", "") == "linalg.index"

    def _is_affine(self, number: Num) -> bool:
        moving = (list(filter(self._moves, atoms)) for atoms in terms_of(number))
        return all(len(atoms) < 2 and all(map(self._is_index, atoms)) for atoms in moving)

    def _periodic(self, number: Num, kind: Attribute, predicate: str = "") -> Counter | None:
        terms = dict(terms_of(number))
        offset = terms.pop((), 0)
        if len(terms) != 1:
            return None
        ((atoms, factor),) = terms.items()
        inner, period = (len(atoms) == 1 and fn.args_of(atoms[0].expr, fn.mod)) or (0, 0)
        if isinstance(period, int) and period.bit_count() == 1 and self._is_affine(inner):
            return Counter(inner, kind, predicate, period, factor, offset)
        return None

    def _compared(self, predicate: str, difference: Num) -> Counter | None:
        if self._is_affine(difference):
            return Counter(difference, predicate=predicate) if fits_int64(difference) else None
        is_small = max(map(abs, interval(difference))) < 128
        return self._periodic(difference, i8, predicate) if is_small else None

    def _comparison(self, op: Operation) -> Counter | None:
        left, right = map(self.symbolic.number, op.operands)
        predicate = predicate_of(op.name, op.properties)
        made = self._compared(predicate.replace("u", "s"), left - right)
        signed = [number for number in (left, right) if interval(number)[0] < 0]
        if predicate[0] != "u" or not signed:
            return made
        # Without a sign, a negative number is larger than the other side.
        is_true_then = (predicate[1] == "g") == (signed[0] is left)
        sign = self._compared("slt" if is_true_then else "sge", signed[0])
        return made._replace(sign=sign) if made and sign and len(signed) == 1 else None

    def of(self, op: Operation) -> Counter | None:
        """Its result is then traced in one step, and not op by op."""
        if op.name in NUMBERS:
            return Counter(self.symbolic.wrapping(op.results[0]))
        if op.name == "arith.cmpi" and op.operands[0].type == INDEX:
            return self._comparison(op)
        if op.name in _CASTS and (kind := op.results[0].type) in (i8, i16, i32):
            number = self.symbolic.wrapping(op.operands[0])
            return (
                Counter(number, kind) if self._is_affine(number) else self._periodic(number, kind)
            )
        return None
