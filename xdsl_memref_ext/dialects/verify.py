"""Verification of a whole module, with the position of the offending op in every error."""

from collections.abc import Callable

from xdsl.ir import Operation
from xdsl.traits import IsTerminator, NoTerminator

from xdsl_memref_ext.dialects.dominance import verify_dominance
from xdsl_memref_ext.dialects.symbols import expect_symbol, verify_call
from xdsl_memref_ext.dialects.values import declared_types
from xdsl_memref_ext.dialects.view_types import expect
from xdsl_memref_ext.dialects.view_verifiers import VERIFIERS, check_memref_type, verify_view_op
from xdsl_memref_ext.errors import CompileError, error_at


def _verify_get_global(op: Operation) -> None:
    op.verify_()
    found, used = expect_symbol(op, "name", "memref.global"), op.results[0].type
    message = "expected the type '{}' of @{}, but got '{}'"
    expect(found.type == used, message, found.type, found.sym_name.data, used)


# These stand in for the op's `verify_`. That of xDSL's `func.call` searches the whole module.
_OWN_VERIFIERS: dict[str, Callable[[Operation], None]] = {
    **dict.fromkeys(VERIFIERS, verify_view_op),
    "func.call": verify_call,
    "memref.get_global": _verify_get_global,
}


def _verify_types(op: Operation) -> None:
    for declared in declared_types(op):
        check_memref_type(declared)


def _ends_its_block_rightly(op: Operation) -> bool:
    if op.next_op is not None or not op.has_trait(IsTerminator):
        return False
    return all(block.parent is op.parent_region() for block in op.successors)


def _verify_op(op: Operation) -> None:
    if own := _OWN_VERIFIERS.get(op.name):
        own(op)
    if _ends_its_block_rightly(op):
        op.verify_()  # xDSL's `verify` would count the region's blocks for each terminator
    elif not own or op.next_op is None or op.successors:
        op.verify(verify_nested_ops=False)
    for region in op.regions:
        if any(block.is_empty for block in region.blocks):
            allowed = len(region.blocks) == 1 and op.has_trait(NoTerminator)
            expect(allowed, "has an empty block, which needs a terminator")


def _run(check: Callable[[Operation], None], op: Operation) -> None:
    try:
        check(op)
    except CompileError:
        raise
    except Exception as error:  # xDSL's verifiers also assert, and index out of range
        raise error_at(op, str(error) or "is malformed") from None


def is_valid(op: Operation) -> bool:
    """Whether `op` itself verifies, whatever is inside and round it."""
    try:
        _run(_verify_op, op)
    except CompileError:
        return False
    return True


def verify_module(module: Operation) -> None:
    """Raise `CompileError` unless `module` is valid.

    This is xDSL's verification, that of the view ops, symbol uses and dominance.
    """
    ops = list(module.walk(region_first=True))
    for check in (_verify_types, _verify_op):
        for op in ops:
            _run(check, op)
    verify_dominance(module, set())
