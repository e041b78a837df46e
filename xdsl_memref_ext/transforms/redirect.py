"""Points loads and stores at other memrefs, and removes what that leaves unused."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import add
from typing import cast

from xdsl.dialects import affine, memref
from xdsl.dialects.builtin import AffineMapAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineConstantExpr, AffineDimExpr, AffineExpr, AffineMap

from xdsl_memref_ext.dialects.view_semantics import QUERIES, VIEW_OPS
from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Call, Num, Symbol, as_atom, from_terms, ordered_terms
from xdsl_memref_ext.transforms.emitter import Emitter
from xdsl_memref_ext.transforms.induction import LOADS, STORES, accessed_memref
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic

ELEMENT_ACCESSES = LOADS | STORES | {"memref.atomic_rmw"}

_PURE = {*VIEW_OPS, *QUERIES, "affine.apply"}


def emitter_after(value: SSAValue, symbolic: Symbolic | None = None) -> Emitter:
    """An emitter right where `value` comes into scope."""
    owner = value.owner
    if isinstance(owner, Block):
        position, maker = owner.first_op or owner, cast(Operation, owner.parent_op())
    else:
        position, maker = owner.next_op or cast(Block, owner.parent), owner
    emitter = Emitter(position, symbolic)
    emitter.location = maker.location
    return emitter


def _as_affine(number: Num, operands: dict[Num, int]) -> AffineExpr:
    """`number` over `operands`, to which each part that is not affine is added."""
    terms: list[AffineExpr] = []
    for atoms, factor in ordered_terms(number):
        part = from_terms({atoms: 1})
        if isinstance(part, int):
            terms.append(AffineConstantExpr(factor))
            continue
        if _is_affine_division(call := as_atom(part)):
            assert isinstance(call, Call)
            inner, divisor = _as_affine(call.args[0], operands), cast(int, call.args[1])
            term = inner % divisor if call.function is fn.mod else inner // divisor
        else:
            term = AffineDimExpr(operands.setdefault(part, len(operands)))
        terms.append(term if factor == 1 else term * factor)
    return reduce(add, terms)


def _is_affine_division(atom: object) -> bool:
    divides = isinstance(atom, Call) and atom.function in (fn.floordiv, fn.mod)
    return divides and isinstance(divisor := cast(Call, atom).args[1], int) and divisor > 0


def _affine_map(numbers: Sequence[Num]) -> tuple[AffineMapAttr, list[Num]]:
    operands: dict[Num, int] = {}
    results = tuple(_as_affine(number, operands) for number in numbers)
    return AffineMapAttr(AffineMap(len(operands), 0, results)), list(operands)


def _is_affine_operand(number: Num, access: Operation) -> bool:
    """Whether MLIR surely takes `number` for a dimension of the affine op `access`."""
    value = atom.origin if isinstance(atom := as_atom(number), Symbol) else None
    if not isinstance(value, SSAValue):
        return False
    scope = cast(Operation, value.owner.parent_op())
    is_induction = isinstance(value.owner, Block) and scope.name == "affine.for"
    return (
        value in access.operands[1 + (access.name in STORES) :]
        or scope.name == "func.func"
        or (is_induction and value is scope.regions[0].block.args[0])
    )


class Redirector:
    """Takes ops in the order of the text. Replacements wait for `finish`, so `symbolic` holds."""

    def __init__(self) -> None:
        self.symbolic = Symbolic()
        self._emitters: dict[Block | None, Emitter] = {}
        self._replaced: dict[Operation, Sequence[SSAValue]] = {}
        self._released: list[SSAValue] = []

    def before(self, op: Operation) -> Emitter:
        if op.parent not in self._emitters:
            self._emitters[op.parent] = Emitter(op, self.symbolic)
        self._emitters[op.parent].move_before(op)
        return self._emitters[op.parent]

    def set_operands(self, op: Operation, operands: Sequence[SSAValue]) -> None:
        self.release(op.operands)
        op.set_operands(operands)

    def replace(self, op: Operation, results: Sequence[SSAValue]) -> None:
        self._replaced[op] = results

    def release(self, values: Iterable[SSAValue]) -> None:
        """Have `finish` remove what computes `values`, if nothing needs them then."""
        self._released += values

    def access(self, op: Operation, target: SSAValue, indices: Sequence[Num]) -> None:
        """Make `op` touch `target[indices]`. An affine op stays one if it can."""
        emitter = self.before(op)
        stored = [] if op.operands[0] is accessed_memref(op) else [op.operands[0]]
        if op.name.startswith("affine."):
            affine_map, operands = _affine_map(indices)
            if all(_is_affine_operand(operand, op) for operand in operands):
                op.properties["map"] = affine_map
                self.set_operands(op, [*stored, target, *map(emitter.index, operands)])
                return
        operands = [*stored, target, *(_emit_index(emitter, index) for index in indices)]
        if op.name.startswith("affine."):
            plain = emitter.create(
                memref.StoreOp if stored else memref.LoadOp, operands, op.result_types
            )
            plain.attributes.update(op.attributes)
            self.replace(op, plain.results)
        else:
            self.set_operands(op, operands)

    def finish(self) -> None:
        new_values: dict[SSAValue, SSAValue] = {
            old: new
            for op, values in self._replaced.items()
            for old, new in zip(op.results, values)
        }
        for old, new in new_values.items():
            while new in new_values:
                new = new_values[new]
            new.name_hint = new.name_hint or old.name_hint
            old.replace_all_uses_with(new)
        for op in self._replaced:
            self._erase(op)
        self.release(new_values.values())
        while self._released:
            op = self._released.pop().owner
            if isinstance(op, Operation) and op.parent is not None and _is_removable(op):
                self._erase(op)

    def _erase(self, op: Operation) -> None:
        self.release(op.operands)
        cast(Block, op.parent).erase_op(op)


def _emit_index(emitter: Emitter, index: Num) -> SSAValue:
    """Division stays in `affine.apply`, where analyses can still read it."""
    if not any(_is_affine_division(atom) for atoms, _ in ordered_terms(index) for atom in atoms):
        return emitter.index(index)
    affine_map, operands = _affine_map([index])
    values = [emitter.index(operand) for operand in operands]
    return emitter.once(
        ("apply", index), lambda: emitter.value(affine.ApplyOp, values, INDEX, map=affine_map)
    )


def _is_removable(op: Operation) -> bool:
    is_pure = op.name in _PURE or op.name.startswith("arith.")
    return is_pure and all(result.first_use is None for result in op.results)
