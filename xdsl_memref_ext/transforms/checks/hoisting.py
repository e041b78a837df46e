"""Finds how far out of its loops a requirement can be tested."""

from collections.abc import Iterator

from xdsl.ir import Operation

from xdsl_memref_ext.layout import functions as fn
from xdsl_memref_ext.layout.expr import Num, Symbol, as_atom, atoms_of
from xdsl_memref_ext.layout.quantify import facts_in, for_all, given
from xdsl_memref_ext.transforms.checks.obligations import is_word
from xdsl_memref_ext.transforms.conditions import condition_of
from xdsl_memref_ext.transforms.induction import affine_condition, loop_bounds
from xdsl_memref_ext.transforms.op_emitter import INDEX
from xdsl_memref_ext.transforms.symbolic import Symbolic, is_narrow, varies_in


def branch_facts(branch: Operation, inner: Operation, symbolic: Symbolic) -> list[Num]:
    if branch.name == "scf.if":
        condition = condition_of(
            branch.operands[0], lambda v: symbolic.number(v) if is_word(v.type) else None
        )
    else:
        condition = affine_condition(branch, symbolic.number)
    taken = inner.parent_region() is branch.regions[0]
    return facts_in(condition if taken else fn.negation(condition))


def is_cheap(condition: Num) -> bool:
    parts = [arg for atom in atoms_of(condition) for arg in getattr(atom, "args", ())]
    return is_narrow(condition) and all(map(is_cheap, parts))


def guards(op: Operation, condition: Num, symbolic: Symbolic) -> Iterator[tuple[Operation, Num]]:
    """For the loops round `op`, from the inside out: a test before the loop that covers it all.

    A guard of 1 is a proof. Any other may be false of a correct program, which is then checked
    access by access.
    """
    while (outer := op.parent_op()) is not None and outer.name != "func.func":
        if outer.name in ("scf.if", "affine.if"):
            condition = given(condition, branch_facts(outer, op, symbolic))
            if condition == 1:
                yield outer, 1
        elif bounds := loop_bounds(outer, symbolic.number):
            for argument, bound in reversed(list(zip(outer.regions[0].block.args, bounds))):
                index = as_atom(symbolic.number(argument))
                if isinstance(index, Symbol) and argument.type == INDEX:
                    proof = for_all(condition, index, bound.lower, bound.upper - 1)
                    exact = proof == 1 or bound.step == 1
                    condition = (
                        proof if exact else for_all(condition, index, bound.lower, bound.last)
                    )
            condition = _known_outside(condition, outer)
            if condition == 0 or not is_cheap(condition):
                return
            yield outer, condition
        op = outer


def _known_outside(condition: Num, loop: Operation) -> Num:
    """`condition` without the alternatives that need a value from inside `loop`."""
    for join in (fn.all_of, fn.any_of):
        if parts := fn.args_of(condition, join):
            return join(*(_known_outside(part, loop) for part in parts))
    return 0 if varies_in(condition, loop) else condition
